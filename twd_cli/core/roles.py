"""What each column of a decision table is for, and what a summary tells of the table."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from twd_cli.core.arrays import Floats
from twd_cli.core.kinds import Kind


@dataclass(frozen=True)
class Roles:
    decision: str
    attributes: tuple[str, ...]
    row_names: tuple[str, ...]
    guessed: tuple[str, ...]  # row names known by their values alone
    ignored: tuple[str, ...]
    count: str | None
    carried: tuple[str, ...]  # kept beside the attributes, and not decided by
    rising: tuple[str, ...]  # attributes that may be a numbering of the rows, or a sorted measurement
    nearly_unique: tuple[str, ...]  # attributes that leave most rows alone in their groups

    def uses(self, name: str) -> bool:
        """Whether counting needs this column."""
        return name in (self.decision, self.count, *self.attributes, *self.carried)


@dataclass(frozen=True)
class TableFacts:
    """It holds none of the rows, so a model can keep it."""

    name: str
    roles: Roles
    class_sizes: Mapping[str, int]
    kinds: Mapping[str, Kind]  # by attribute
    cuts: Mapping[str, Floats] | None  # None unless numbers were binned

    @property
    def data(self) -> dict[str, Any]:
        """What JSON tells of it."""
        kinds = {name: kind.name for name, kind in self.kinds.items()}
        return {"decision": self.roles.decision, "attributes": self.roles.attributes, "kinds": kinds}

    @property
    def cut_data(self) -> dict[str, Any]:
        return {} if self.cuts is None else {"cuts": self.cuts}
