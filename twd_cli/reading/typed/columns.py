"""Typed columns in the forms that a Batch holds."""

import datetime
from collections.abc import Callable, Sequence
from decimal import Decimal
from fractions import Fraction
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from twd_cli.core.arrays import as_texts, one_array
from twd_cli.core.cells.typed_cells import MIXED, is_date_type, is_number_type
from twd_cli.errors import InputError
from twd_cli.reading.cells.tidy import tidy
from twd_cli.words import number_text, quoted

if TYPE_CHECKING:
    from pandas import Series

MOST_TEXT_BYTES = 1 << 30  # past this, only the distinct texts are sure to fit one array


def batch_array(source: str, name: str, cells: pa.Array) -> pa.Array:
    """Numbers, dates and booleans stay as they are.

    Anything else is text.
    """
    try:
        (cells.dictionary if isinstance(cells, pa.DictionaryArray) else cells).validate(full=True)
        if isinstance(cells, pa.DictionaryArray) and not pa.types.is_string(cells.type.value_type):
            cells = cells.dictionary_decode()
        if pa.types.is_decimal(cells.type) and cells.type.bit_width < 128:  # few functions take these
            return cells.cast(pa.decimal128(cells.type.precision, cells.type.scale))
        if pa.types.is_float16(cells.type):
            return cells.cast(pa.float32())
        if (
            cells.type == MIXED
            or is_number_type(cells.type)
            or is_date_type(cells.type)
            or cells.type == pa.bool_()
        ):
            return cells
        if cells.type in (pa.string(), pa.large_string()) and cells.nbytes < MOST_TEXT_BYTES:
            return tidy(cells.cast(pa.string()).fill_null(""))
        if pa.types.is_nested(cells.type) or isinstance(cells.type, pa.BaseExtensionType):
            cells = as_texts(None if cell is None else str(cell) for cell in cells.to_pylist())
        coded = (cells.cast(pa.string()) if pa.types.is_null(cells.type) else cells).dictionary_encode()
        values = tidy(coded.dictionary.cast(pa.string()).fill_null(""))
    except pa.ArrowException as error:
        raise InputError(
            f"{source}: the column {quoted(name)} ({cells.type}) cannot be read as text or numbers.",
            "Convert it, or drop it from the file.",
        ) from error
    if not coded.null_count:
        return pa.DictionaryArray.from_arrays(coded.indices, values, safe=False)
    codes = coded.indices.cast(pa.int32()).fill_null(len(values))
    return pa.DictionaryArray.from_arrays(codes, pa.concat_arrays([values, pa.array([""])]), safe=False)


def series_array(cells: "Series[Any]") -> pa.Array:
    import pandas as pd

    if isinstance(cells.dtype, pd.SparseDtype | pd.CategoricalDtype):
        cells = pd.Series(np.asarray(cells))
    if cells.dtype == object and pd.api.types.infer_dtype(cells) != "string":
        return mixed_cells(cells.mask(cells.isna(), "").tolist(), cell_text)
    if cells.dtype.kind not in "biufM":
        cells = cells.astype("string")
    return one_array(pa.array(cells, from_pandas=True))


def mixed_cells(cells: Sequence[object], text: Callable[[object], str]) -> pa.Array:
    """A column in which each cell has a type of its own."""
    texts = tidy(as_texts(map(text, cells)))
    is_number = np.array(
        [isinstance(cell, Real | Decimal) and not isinstance(cell, bool) for cell in cells], bool
    )
    if not is_number.any():
        return texts
    # The shortest digits are the number itself, and the same in single and double precision.
    numbers = [
        float(own) if typed else np.nan for own, typed in zip(texts.to_pylist(), is_number, strict=True)
    ]
    return pa.StructArray.from_arrays([texts, np.array(numbers)], fields=list(MIXED))


def cell_text(cell: object) -> str:
    if isinstance(cell, bool | np.bool_):
        return str(cell).lower()
    if isinstance(cell, float | np.floating | Fraction):
        return number_text(float(cell if isinstance(cell, Fraction) else str(cell)))
    return str(cell).removesuffix(" 00:00:00") if isinstance(cell, datetime.datetime) else str(cell)
