"""From the flags that give columns a role, or name a class, to those columns and that class."""

from collections.abc import Mapping, Sequence
from typing import Any

from twd_cli.core.arrays import Ints
from twd_cli.core.counts import rarer_of_two
from twd_cli.core.roles import Carried, Role
from twd_cli.errors import UsageError
from twd_cli.models.model import Model
from twd_cli.options import Name
from twd_cli.reading.cells.values import match_labels
from twd_cli.reading.table import TableReader
from twd_cli.words import flag_name, listed, quoted


def carried_by(table: TableReader, options: Mapping[str, Any]) -> Carried:
    carried: list[tuple[Role, str]] = []
    for role, names in ((role, options.get(role)) for role in Role):
        if role in (Role.BY, Role.PROTECTED):
            carried += [(role, name) for name in table.columns(names, flag_name(role))]
        elif names is not None:
            carried.append((role, table.column(names, flag_name(role))))
    return tuple(carried)


def with_remembered(carried: Carried, model: Model, table: TableReader) -> Carried:
    """A role that the user does not give again is the model's, where the table has that column."""
    given = {role for role, _ in carried}
    remembered = ((role, table.find(name)) for role, name in model.carried if role not in given)
    return (*carried, *((role, name) for role, name in remembered if name is not None))


def positive_class(name: Name, classes: Sequence[str], sizes: Ints, exact: bool) -> int | None:
    """The class that --positive names, if it is given."""
    if name is None:
        return None
    found = match_labels([str(name)], classes, exact)[0]
    if found is None and name == "rarer":
        found = rarer_of_two(sizes)
    if found is None:
        raise UsageError(
            f"--positive names {quoted(str(name))}, which is not a class.", f"Classes: {listed(classes)}"
        )
    return found
