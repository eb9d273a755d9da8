"""The small files that go with a table, such as costs and prices, whose numbers are read exactly."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from twd_cli.amounts import as_fraction
from twd_cli.core.counts import Column
from twd_cli.errors import InputError
from twd_cli.files.cells import Batch
from twd_cli.files.numbers import ANY_NUMBER, matches
from twd_cli.files.source import Undecodable
from twd_cli.files.spec import Content, TableSpec
from twd_cli.files.table import FilePath, Table
from twd_cli.files.values import narrow_digits
from twd_cli.words import quoted


@dataclass(frozen=True, eq=False)
class SideFile:
    table: Table
    batch: Batch

    @property
    def name(self) -> str:
        return self.table.name

    @property
    def notes(self) -> tuple[str, ...]:
        return tuple(self.table.notes)


def open_side_file(
    source: FilePath | pd.DataFrame, spec: TableSpec, content: Content = "list", is_main_input: bool = False
) -> SideFile:
    """The table's own layout flags do not apply: the two files seldom come from one program."""
    own = (
        replace(spec, encoding=spec.cost_encoding or spec.encoding)
        if is_main_input
        else TableSpec(encoding=spec.cost_encoding)
    )
    try:
        table = Table(source, own, content)
        batch = table.whole()
    except Undecodable as error:
        raise Undecodable(
            error.args[0],
            "Name its encoding with --cost-encoding (--encoding is the table's), or save it as UTF-8.",
        ) from error
    return SideFile(table, batch)


def exact_numbers(file: SideFile, positions: Iterable[int], noun: str) -> list[list[Fraction]]:
    """[column][row] for the columns at these positions. Cells may be 2.5, 2,5, 1/3 or 1e3."""
    columns = list(positions)
    cells = Column.of("", pa.concat_arrays([file.batch.arrays[at].cast(pa.string()) for at in columns]))
    cells = replace(cells, values=narrow_digits(cells.values))
    numeric = matches(cells.values, ANY_NUMBER)
    numbers = pc.if_else(numeric, cells.values, None)
    marks = file.table.marks()
    try:
        marks.study([("", numbers)])
    except InputError as error:
        raise InputError(
            error.args[0].replace(", column ''", ""),
            f"Write each {noun} with a decimal point, and with no mark between thousands, "
            f"as in 1000 or 1.2500.",
        ) from error
    values = [
        as_fraction(text) for text in pc.if_else(numeric, marks.plain(numbers), cells.values).to_pylist()
    ]
    if None in values:
        column, row = divmod(int((cells.codes == values.index(None)).argmax()), len(file.batch))
        text = cells.values[values.index(None)].as_py()
        raise InputError(
            f"{file.batch.place(row)}, column {quoted(file.batch.names[columns[column]])}: "
            + (f"{quoted(text)} is not a {noun}." if text else f"the {noun} is empty."),
            "Write a finite number, such as 0, 2.5, 1/3 or 1e3.",
        )
    return list(np.array(values, dtype=object)[cells.codes].reshape(len(columns), -1).tolist())
