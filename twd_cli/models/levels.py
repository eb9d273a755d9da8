"""How a model sees an attribute: each cell falls in one of a few numbered levels."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from twd_cli.core.arrays import Bools, Floats, Ints, Texts, code_type
from twd_cli.core.counts import Column


@dataclass(frozen=True, eq=False)
class Levels:
    """The known values, or the intervals between cuts; then missing; then never seen."""

    name: str
    values: tuple[str, ...] = ()
    cuts: Floats | None = None
    numeric: bool = False  # whether cells are read as numbers, so that 1.0 is 1

    @classmethod
    def seen_in(cls, column: Column, cuts: Floats | None = None) -> Self:
        """The intervals, or else the values that occur: numbers by size, text in code point order."""
        if cuts is not None:
            return cls(column.name, cuts=cuts, numeric=True)
        used = np.flatnonzero(np.bincount(column.codes))
        found = zip(
            np.nan_to_num(column.value_numbers[used]), column.values.take(used).to_pylist(), strict=True
        )
        values = tuple(text for _, text in sorted(pair for pair in found if pair[1] is not None))
        return cls(column.name, values, numeric=column.numbers is not None)

    @property
    def missing(self) -> int:
        """The level of a missing cell, and so also the number of known levels."""
        return len(self.values) if self.cuts is None else len(self.cuts) + 1

    @property
    def unseen(self) -> int:
        return self.missing + 1

    @property
    def size(self) -> int:
        return self.missing + 2

    @cached_property
    def texts(self) -> Texts:
        return pa.array(self.values, pa.string())

    def of(self, column: Column) -> Ints:
        """[entry] its level. Text where a number belongs was never seen."""
        if self.cuts is None:
            level = pc.index_in(column.values, value_set=self.texts).fill_null(self.unseen).to_numpy()
        else:
            numbers = column.value_numbers
            level = np.where(np.isnan(numbers), self.unseen, np.searchsorted(self.cuts, numbers))
        absent = column.values.is_null().to_numpy(zero_copy_only=False)
        return np.where(absent, self.missing, level).astype(code_type(self.size)).take(column.codes)


def levels_in(columns: Iterable[Column], attributes: Sequence[Levels]) -> list[Ints]:
    """[attribute][entry] levels, with columns matched by name."""
    by_name = {column.name: column for column in columns}
    return [attribute.of(by_name[attribute.name]) for attribute in attributes]


@dataclass(frozen=True, eq=False)
class Condition:
    """That an attribute is at one of some levels."""

    attribute: int
    allows: Bools  # [level]


def holds(conditions: Sequence[Condition], levels: Sequence[Ints]) -> Bools:
    """[entry] whether it meets all the conditions."""
    met = conditions[0].allows.take(levels[conditions[0].attribute])
    for condition in conditions[1:]:
        met &= condition.allows.take(levels[condition.attribute])
    return met
