"""CSV: one section, every row, full precision."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain

import pyarrow as pa
import pyarrow.compute as pc

from twd_cli.core.arrays import Texts, text_bytes
from twd_cli.errors import UsageError
from twd_cli.render.document import Document, Field, Table
from twd_cli.render.lines import LineFormat, is_text, number_texts
from twd_cli.words import FORMULA


def render_csv(document: Document, show: Sequence[str], jobs: int | None) -> Iterator[bytes | memoryview]:
    if len(show) > 1:
        raise UsageError("CSV holds one section at a time.", "Give --show one name, or use --format json.")
    name = show[0] if show else document.for_csv
    return csv_chunks(document.data_section(name).parts(), name, jobs)


def csv_chunks(parts: Iterator[Table], name: str, jobs: int | None) -> Iterator[bytes | memoryview]:
    first = next(parts, None)
    if first is None or not first.csv_fields():
        raise UsageError(f"The section '{name}' has no table to write as CSV.")
    header = escape(pa.array(list(first.csv_fields()), pa.string()))
    yield (",".join(header.to_pylist()) + "\n").encode()
    yield from LineFormat(_line, _cells, ",").lines(chain([first], parts), jobs)


def _line(table: Table) -> list[Field]:
    return [f if f.written is None else replace(f, values=f.written) for f in table.csv_fields().values()]


def _cells(values: pa.Array, field: Field) -> Texts:
    if pa.types.is_list(values.type):
        values = pc.binary_join(values.cast(pa.list_(pa.string())), ",")
    if field.written is not None:
        return values
    texts = escape(values) if is_text(values) else number_texts(values, field)
    return texts.fill_null("") if texts.null_count else texts


def escape(cells: Texts) -> Texts:
    """Quote what needs it, and keep a spreadsheet from running a cell."""
    data = text_bytes(cells)
    may_run = any(mark in data for mark in b"=@(|!")
    if may_run:
        cells = pc.replace_substring_regex(cells, f"^({FORMULA})", r"'\1")
    # A spreadsheet that splits on semicolons would start a cell in the middle of x;=1+1.
    if any(mark in data for mark in b',"\r\n') or (may_run and b";" in data):
        doubled = pc.replace_substring(cells, '"', '""') if b'"' in data else cells
        quote = pa.scalar('"', cells.type)
        wrapped = pc.binary_join_element_wise(quote, doubled, quote, pa.scalar("", cells.type))
        cells = pc.if_else(pc.match_substring_regex(cells, f'[,"\r\n]|; *(?:{FORMULA})'), wrapped, cells)
    return cells
