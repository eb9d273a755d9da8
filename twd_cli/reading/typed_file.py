"""Parquet files and DataFrames as batches of text, so that their values follow the same rules."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import pandas as pd
import pyarrow as pa

from twd_cli.core.arrays import CELLS_AT_ONCE
from twd_cli.core.batch import Batch, Place
from twd_cli.errors import InputError
from twd_cli.limits import HEAD_ROWS
from twd_cli.options import TableOptions
from twd_cli.progress import watcher
from twd_cli.reading.cells.tidy import BLANKS, tidy
from twd_cli.reading.layout.find import check_names
from twd_cli.reading.layout.header import Content
from twd_cli.reading.text.source import BLOCK_BYTES, reading
from twd_cli.threads import ordered_map
from twd_cli.words import quoted

PARQUET = (".parquet", ".pq")


class TypedFile:
    def __init__(self, source: str | pd.DataFrame, options: TableOptions, content: Content) -> None:
        self.notes: list[str] = []
        self.options = options
        self.index_names: list[str] = []
        # A copy, so that later changes to a DataFrame, or of the working folder, do not change the result.
        self._source = os.path.abspath(source) if isinstance(source, str) else source.copy()
        self.path = self._source if isinstance(self._source, str) else None
        if isinstance(source, str):
            import pyarrow.parquet as parquet

            self.name = source
            with reading(source), open(source, "rb") as file:
                schema = parquet.read_schema(file)
            # pandas writes its index last, where it would be taken for the decision.
            with suppress(ValueError):  # damaged metadata
                self.index_names = [
                    n for n in (schema.pandas_metadata or {}).get("index_columns", []) if n in schema.names
                ]
            fields = sorted(schema, key=lambda field: field.name not in self.index_names)
            self._fields = [field.name for field in fields if not field.name.startswith("__index_level_")]
            self._texts = [field.name for field in fields if field.type in (pa.string(), pa.large_string())]
        else:
            self.name, self._fields = "the DataFrame", [str(name) for name in source.columns]
        self.names = tuple(name.strip(BLANKS) for name in self._fields)
        if not self.names:
            raise InputError(f"{self.name} has no columns.")
        check_names(self.name, self.names, content)

    def head(self) -> Iterator[Batch]:
        return map(self._as_text, self._parts(HEAD_ROWS))

    def batches(self) -> Iterator[Batch]:
        rows = max(min(CELLS_AT_ONCE, self.options.get("block_bytes") or BLOCK_BYTES) // len(self.names), 1)
        return ordered_map(self._as_text, self._parts(rows), self.options.get("jobs"))

    def _parts(self, rows: int) -> Iterator[tuple[int, pd.DataFrame | list[pa.Array]]]:
        """Each part's first row, and its columns."""
        if isinstance(self._source, pd.DataFrame):
            for start in range(0, len(self._source), rows):
                yield start, self._source.iloc[start : start + rows]
            return
        import pyarrow.parquet as parquet

        with reading(self.name):
            file = parquet.ParquetFile(self._source, read_dictionary=self._texts, pre_buffer=False)
            start, size = 0, Path(self._source).stat().st_size
            for part in file.iter_batches(rows, columns=self._fields):
                watcher.get()(self.name, size * start // max(file.metadata.num_rows, 1), size)
                yield start, [part[name] for name in self._fields]
                start += len(part)

    def _as_text(self, part: tuple[int, pd.DataFrame | list[pa.Array]]) -> Batch:
        start, given = part
        frame = given if isinstance(given, pd.DataFrame) else None
        columns = given if frame is None else (_as_arrow(cells) for _, cells in frame.items())
        arrays = [self._coded_text(name, cells) for name, cells in zip(self.names, columns, strict=True)]
        return Batch(
            self.names, arrays, lambda record: Place(self.name, start + record + 1, "row"), frame=frame
        )

    def _coded_text(self, name: str, cells: pa.Array) -> pa.Array:
        try:
            cells.validate(full=True)
            if pa.types.is_nested(cells.type) or isinstance(cells.type, pa.BaseExtensionType):
                cells = pa.array(
                    [None if cell is None else str(cell) for cell in cells.to_pylist()], pa.string()
                )
            plain = pa.types.is_null(cells.type) or pa.types.is_float16(cells.type)
            coded = (cells.cast(pa.string()) if plain else cells).dictionary_encode()
            values = tidy(coded.dictionary.cast(pa.string()).fill_null(""))
        except pa.ArrowException as error:
            raise InputError(
                f"{self.name}: the column {quoted(name)} ({cells.type}) cannot be read as text or numbers.",
                "Convert it, or drop it from the file.",
            ) from error
        if not coded.null_count:
            return pa.DictionaryArray.from_arrays(coded.indices, values, safe=False)
        codes = coded.indices.cast(pa.int32()).fill_null(len(values))
        return pa.DictionaryArray.from_arrays(codes, pa.concat_arrays([values, pa.array([""])]), safe=False)


def _as_arrow(cells: pd.Series) -> pa.Array:
    if isinstance(cells.dtype, pd.SparseDtype):
        cells = pd.Series(cells.to_numpy())
    if cells.dtype.kind not in "biuf":
        cells = cells.astype("string")
    array = pa.array(cells, from_pandas=True)
    return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array
