"""The parts of a model file, as docs/learning.md describes them. msgspec checks their types and ranges.

Each part is made `of` a model's value, and `read` back into one. Reading raises ValueError if it is unsound.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Annotated, Any, Literal, Self

import numpy as np
from msgspec import Meta, Struct
from numpy.typing import NDArray

from twd_cli.core.arrays import Ints
from twd_cli.core.kinds import CODE, Kind
from twd_cli.limits import MAX_ROWS
from twd_cli.models.levels import Levels

Count = Annotated[int, Meta(ge=0, le=MAX_ROWS)]
Points = Annotated[float, Meta(ge=-1e12, le=1e12)]  # so that sums of them stay finite
Ratio = Annotated[str, Meta(pattern=r"^-?[0-9]+(/[1-9][0-9]*)?\Z")]


class FilePart(Struct, omit_defaults=True):
    pass


def require(true: object, problem: str) -> None:
    if not true:
        raise ValueError(problem)


def distinct(texts: Sequence[str], name: str) -> tuple[str, ...]:
    require(len(set(texts)) == len(texts), f"'{name}' has a repeat")
    return tuple(texts)


def shaped(values: Sequence[Any], name: str, *shape: int, below: float = np.inf) -> NDArray[Any]:
    full = len(values) == shape[0] and all(len(row) == width for width in shape[1:] for row in values)
    require(full, f"'{name}' has the wrong length")
    array = np.array(values)
    require((array < below).all(), f"'{name}' holds a number that is out of range")
    return array


class AttributePart(FilePart):
    name: str
    kind: Literal["number", "date", "flag", "category", "code"]
    unit: str = ""
    takes_flags: bool = False
    date_format: str = ""
    cuts: list[float] | None = None
    labels: list[str] = []
    values: list[str] = []
    support: list[Count] | None = None

    @classmethod
    def of(cls, attribute: Levels) -> Self:
        kind = attribute.kind
        cuts, support = (None if own is None else own.tolist() for own in (attribute.cuts, attribute.support))
        spelling = kind.unit, kind.takes_flags, kind.date_format
        return cls(
            attribute.name,
            "code" if kind.is_code else kind.name,
            *spelling,
            cuts,
            [*attribute.labels],
            [*attribute.values],
            support,
        )

    def read(self) -> Levels:
        kind = (
            CODE
            if self.kind == "code"
            else Kind(self.kind, self.unit, takes_flags=self.takes_flags, date_format=self.date_format)
        )
        require(
            kind.is_ordered == (self.cuts is not None), "numbers and dates have 'cuts', and nothing else has"
        )
        require(all(low < high for low, high in pairwise(self.cuts or [])), "'cuts' are out of order")
        require(
            kind.name != "date" or all(-7e5 < cut < 2.9e6 for cut in self.cuts or []),
            "a date is out of range",
        )
        cuts = None if self.cuts is None else np.array(self.cuts)
        levels = Levels(self.name, kind, distinct(self.values, "values"), cuts, tuple(self.labels))
        require(len(self.labels) in (0, levels.intervals), "'labels' has the wrong length")
        require(self.support is None or any(self.support), "'support' has no rows")
        return replace(
            levels, support=None if self.support is None else shaped(self.support, "support", levels.size)
        )


def require_support(attributes: Sequence[Levels], class_sizes: Ints) -> None:
    sums = (None if attribute.support is None else attribute.support.sum() for attribute in attributes)
    require(all(rows == class_sizes.sum() for rows in sums), "'support' does not add up to the training rows")
