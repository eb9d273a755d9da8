"""A Parquet file or a DataFrame as batches of rows."""

import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from urllib.parse import unquote

import pandas as pd
import pyarrow as pa

from twd_cli.core.arrays import CELLS_AT_ONCE
from twd_cli.core.batch import Batch, Place
from twd_cli.errors import InputError
from twd_cli.limits import HEAD_ROWS
from twd_cli.options import TableOptions
from twd_cli.progress import watcher
from twd_cli.reading.cells.tidy import BLANKS
from twd_cli.reading.layout.find import check_names
from twd_cli.reading.layout.header import Content
from twd_cli.reading.stamp import Stamp
from twd_cli.reading.text.source import BLOCK_BYTES, reading
from twd_cli.reading.typed.columns import batch_array, series_array
from twd_cli.threads import ordered_map

PARQUET = (".parquet", ".pq")
NO_PARTITION_VALUE = "__HIVE_DEFAULT_PARTITION__"


class TypedFile:
    def __init__(self, source: str | pd.DataFrame, options: TableOptions, content: Content) -> None:
        self.notes: list[str] = []
        self.options = options
        self.index_names: list[str] = []
        self._partition: dict[str, str] = {}
        self._source: Stamp | pd.DataFrame
        if isinstance(source, str):
            self.name, self.path = source, os.path.abspath(source)
            with reading(source):
                self._source, self._fields = Stamp.of(self.path), self._parquet_fields()
            self._partition = {
                key: value for key, value in _partition_of(source).items() if key not in self._fields
            }
        else:
            # A copy, so that editing the DataFrame later does not change the result.
            self.name, self.path, self._source = "the DataFrame", "", source.copy()
            self._fields = [str(name) for name in source.columns]
        self.names = tuple(name.strip(BLANKS) for name in [*self._partition, *self._fields])
        if not self.names:
            raise InputError(f"{self.name} has no columns.")
        check_names(self.name, self.names, content)

    def head(self) -> Iterator[Batch]:
        return map(self._batch, self._parts(HEAD_ROWS))

    def batches(self) -> Iterator[Batch]:
        rows = max(min(CELLS_AT_ONCE, self.options.get("block_bytes") or BLOCK_BYTES) // len(self.names), 1)
        return ordered_map(self._batch, self._parts(rows), self.options.get("jobs"))

    def send_to_worker(self) -> None:
        if isinstance(self._source, Stamp):
            self._source = self._source._replace(modified=None)

    def _parquet_fields(self) -> list[str]:
        import pyarrow.parquet as parquet

        with open(self.path, "rb") as file:
            schema = parquet.read_schema(file)
        # pandas writes its index last, where it would be taken for the decision.
        with suppress(ValueError):  # damaged metadata
            self.index_names = [
                n for n in (schema.pandas_metadata or {}).get("index_columns", []) if n in schema.names
            ]
        self._texts = [field.name for field in schema if field.type in (pa.string(), pa.large_string())]
        names = sorted(schema.names, key=lambda name: name not in self.index_names)
        return [name for name in names if not name.startswith("__index_level_")]

    def _parts(self, rows: int) -> Iterator[tuple[int, pd.DataFrame | list[pa.Array]]]:
        """Each part's first row, and its columns."""
        if isinstance(self._source, pd.DataFrame):
            for start in range(0, len(self._source), rows):
                yield start, self._source.iloc[start : start + rows]
            return
        import pyarrow.parquet as parquet

        with reading(self.name):
            self._source.check(self.name)
            file = parquet.ParquetFile(self.path, read_dictionary=self._texts, pre_buffer=False)
            start, size = 0, self._source.size
            for part in file.iter_batches(rows, columns=self._fields):
                self._source.check(self.name)
                watcher.get()(self.name, size * start // max(file.metadata.num_rows, 1), size)
                constants = [pa.repeat(value, len(part)) for value in self._partition.values()]
                yield start, [*constants, *(part[name] for name in self._fields)]
                start += len(part)

    def _batch(self, part: tuple[int, pd.DataFrame | list[pa.Array]]) -> Batch:
        start, given = part
        frame = given if isinstance(given, pd.DataFrame) else None
        columns = given if frame is None else (series_array(cells) for _, cells in frame.items())
        arrays = [
            batch_array(self.name, name, cells) for name, cells in zip(self.names, columns, strict=True)
        ]
        return Batch(self.names, arrays, lambda record: Place(self.name, start + record + 1, "row"), frame)


def parquet_files(folder: str) -> list[str]:
    """In order of name. Spark and Hive keep their own records under names that start with _ or a point."""
    found = (
        path for path in Path(folder).rglob("*") if path.is_file() and path.suffix.lower() in (*PARQUET, "")
    )
    files = sorted(str(p) for p in found if not any(part[0] in "._" for part in p.relative_to(folder).parts))
    if not files:
        raise InputError(f"{folder} is a folder with no Parquet file in it.", "Name the files themselves.")
    return files


def _partition_of(path: str) -> dict[str, str]:
    """The columns that the folders around a file stand for, as in year=2024/part-0.parquet."""
    folders = list(takewhile(lambda name: "=" in name, reversed(Path(path).parent.parts)))
    pairs = (map(unquote, name.split("=", 1)) for name in reversed(folders))
    return {key: "" if value == NO_PARTITION_VALUE else value for key, value in pairs}
