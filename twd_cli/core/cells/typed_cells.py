"""Cells that arrive typed, from Parquet, a DataFrame or a workbook: their numbers and text."""

from typing import cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from twd_cli.core.arrays import Floats, Texts
from twd_cli.core.cells.digits import float_texts

# A column that holds both numbers and text, as a workbook's may. Each cell has a text; some have a number.
MIXED = pa.struct({"text": pa.string(), "number": pa.float64()})
CODED = pa.dictionary(pa.int32(), pa.string())  # a Parquet file's words


def is_number_type(kind: pa.DataType) -> bool:
    return bool(pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind))


def is_date_type(kind: pa.DataType) -> bool:
    return bool(pa.types.is_date(kind) or pa.types.is_timestamp(kind))


def typed_numbers(cells: pa.Array) -> Floats | None:
    """NaN for a cell that is no number; None if the array's type holds none."""
    if cells.type == MIXED:
        cells = cells.field("number")
    elif not is_number_type(cells.type):
        return None
    elif cells.type == pa.float32():
        # A single-precision 0.1 is a little more than the double 0.1. Its shortest digits are what was meant.
        single = cells.to_numpy(zero_copy_only=False)
        cells = pc.coalesce(float_texts(single).cast(pa.float64()), cells.cast(pa.float64()))
    elif pa.types.is_decimal(cells.type):  # Arrow's own cast may miss the nearest double
        cells = cells.cast(pa.string())
    return np.asarray(cells.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False))


def typed_days(cells: pa.Array) -> Floats:
    """Dates and times as days since 1970, in UTC where they have a zone."""
    microseconds = cells.cast(pa.timestamp("us"), safe=False).cast(pa.int64())
    return np.asarray(microseconds.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False) / 86_400e6)


def as_written(cells: pa.Array) -> Texts:
    """Each cell as a person would write it, and "" for a null."""
    if cells.type == pa.string() and not cells.null_count:
        return cells
    if isinstance(cells, pa.DictionaryArray):
        return cells.dictionary_decode()
    if cells.type == MIXED:
        return cells.field("text")
    if pa.types.is_floating(cells.type):
        numbers = cast(Floats, typed_numbers(cells))
        texts = float_texts(numbers, plain_wholes=True)
        if np.isinf(numbers).any():
            texts = pc.if_else(np.isinf(numbers), cells.cast(pa.string()), texts)
        return texts.fill_null("") if texts.null_count else texts
    texts = cells.cast(pa.string())
    if pa.types.is_timestamp(cells.type):
        texts = pc.replace_substring_regex(texts, r"\.0+(Z|[+-]\d+)?$", r"\1")
        texts = pc.replace_substring_regex(texts, " 00:00:00$", "")
    return texts.fill_null("") if texts.null_count else texts
