"""Columns with a role: times, groups, weights, amounts and segments."""

from dataclasses import replace

import numpy as np

from twd_cli.core.arrays import Bools, Floats, Ints
from twd_cli.core.counts import Column
from twd_cli.core.kinds import NUMBER
from twd_cli.core.roles import Role
from twd_cli.errors import UsageError
from twd_cli.reading.cells.guess import read_columns
from twd_cli.reading.cells.read import CellReader
from twd_cli.reading.cells.spelling import Spelling
from twd_cli.reading.faults import refuse_cells
from twd_cli.words import quoted

LARGEST = 1e100  # so that sums of squares stay finite
# What is said of a cell that will not do, and the fix.
NUMBERS = {
    Role.WEIGHT: ("is not a weight", "--weight takes a number above 0 in every row."),
    Role.AMOUNT: ("is not an amount", "The costs follow this column, so every row needs a number in it."),
}


def read_carried(raw: Column, role: Role, rows: Ints, reader: CellReader, mode: str | None) -> Column:
    """`rows` is [entry]."""
    if role is Role.ACTIONS:
        return replace(raw, role=role)
    given = {raw.name: NUMBER} if role in NUMBERS else {}
    (column,), _ = read_columns([raw], rows, reader, given, mode)
    if role is Role.TIME and column.kind.is_code:
        (column,), _ = read_columns([raw], rows, reader, {raw.name: NUMBER}, mode)
    numbers = np.ones(len(raw.values))
    numbers[raw.codes] = column.entry_numbers if column.kind.is_ordered else np.nan
    if role is Role.TIME:
        fix = "--time takes a date or a number in every row. --date-format says how dates are written."
        refuse_cells(raw, np.isnan(numbers), "is not a time", fix)
    if role in NUMBERS:
        refuse_cells(raw, are_unfit(numbers, role), *NUMBERS[role])
    return replace(column, role=role)


def are_unfit(numbers: Floats, role: Role) -> Bools:
    return np.asarray(~(np.abs(numbers) < LARGEST) | (numbers <= 0) & (role is Role.WEIGHT))


def read_time(text: str, times: Column, table_spelling: Spelling) -> float:
    """The value of --test-from, written as the column writes it or as an ISO date."""
    spelling = Spelling("--test-from", ",", None, table_spelling.date_format)
    (time,) = CellReader(spelling).read(Column.of(times.name, [text]), times.kind).entry_numbers
    if np.isnan(time):
        example = times.kind.text(float(times.entry_numbers.max()))
        raise UsageError(f"--test-from takes a {times.kind.name} such as {example}, not {quoted(text)}.")
    return float(time)
