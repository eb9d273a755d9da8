"""What the user says about how a table and its costs are to be read."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypedDict

from twd_cli.errors import InputError

Bins = Literal["none", "auto"] | int
# What a file holds. A missing header shows only in "cases", whose rows have classes. In "new rows", a row
# of bare separators has every value missing. The corner of a "matrix" is not a column name.
Content = Literal["cases", "new rows", "list", "matrix"]
Names = str | Sequence[str]  # a list, or one text with commas


@dataclass(frozen=True)
class TableSpec:
    """One field for each shared flag of the same name."""

    decision: str | None = None
    attributes: Names | None = None
    ignore: Names = ()
    id: Names | None = None  # None: find row names; "none": there are none
    count: str | None = None
    delimiter: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    header: bool | None = None  # None: there is one, unless the first row is plainly data
    skip: int | None = None
    sheet: str | None = None
    values: Literal["fold", "exact"] | None = None
    text: Names = ()
    skip_unlabelled: bool = False
    cost_rows: Literal["true", "action"] | None = None
    cost_encoding: str | None = None
    defer: str | None = None
    reread: bool = True  # whether to keep a copy of stdin, for a second pass
    jobs: int | None = None
    scheduler: str | None = None
    block_bytes: int = 2 << 20  # about a core's cache; results never depend on it


class TableOptions(TypedDict, total=False):
    """TableSpec's fields as keyword arguments."""

    decision: str | None
    attributes: Names | None
    ignore: Names
    id: Names | None
    count: str | None
    delimiter: str | None
    decimal: str | None
    encoding: str | None
    header: bool | None
    skip: int | None
    sheet: str | None
    values: Literal["fold", "exact"] | None
    text: Names
    skip_unlabelled: bool
    cost_rows: Literal["true", "action"] | None
    cost_encoding: str | None
    defer: str | None
    reread: bool
    jobs: int | None
    scheduler: str | None
    block_bytes: int


MAX_RECORD_BYTES = 16 << 20
MAX_COLUMNS = 10_000
MAX_CLASSES = 1_000
MAX_ROWS = 2**53
HEAD_ROWS = 10_000  # the rows on which row names are judged


def too_wide(place: str, columns: int) -> InputError:
    return InputError(f"{place}: {columns:,} columns are more than the limit of {MAX_COLUMNS:,}.")
