"""The paper's method as a model: the class counts of each group, unsmoothed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa

from twd_cli.core.arrays import Bools, Ints
from twd_cli.core.counts import Column, Counts, Groups, partition
from twd_cli.core.lookup import GroupIndex
from twd_cli.learn.bins import learn_cuts
from twd_cli.learn.levels import FEW_NUMBERS, Bins, Levels, levels_in

UNSEEN = -1


@dataclass(frozen=True, eq=False)
class Lookup:
    """Groups in order of first appearance. As in `Groups`, those with the same counts may share a pattern."""

    method = "table"

    attributes: tuple[Levels, ...]
    keys: tuple[Ints, ...]  # [attribute][group] level
    pattern: Ints  # [group] → row of `patterns`
    patterns: Ints  # [pattern, class] rows

    @cached_property
    def class_sizes(self) -> Ints:
        return np.asarray(self.groups.pooled.sum(axis=0))

    @property
    def groups(self) -> Groups:
        """With one entry for each group."""
        every = np.arange(len(self.pattern))
        return Groups(every, every, self.pattern, self.patterns)

    def has_distinct_keys(self) -> bool:
        return bool(
            partition(_as_columns(self.attributes, self.keys), len(self.pattern)).max() + 1
            == len(self.pattern)
        )

    def groups_of(self, columns: Sequence[Column], entries: int) -> Ints:
        """[entry] its group, or UNSEEN."""
        return self._index.find(levels_in(columns, self.attributes), entries)

    def counts_of(self, groups: Ints) -> Ints:
        """[entry, class]. An unseen row gets the whole table's counts, and so the best constant action."""
        return np.where((groups == UNSEEN)[:, None], self.class_sizes, self.patterns[self.pattern[groups]])

    def beliefs(self, columns: Sequence[Column], entries: int) -> Ints:
        return self.counts_of(self.groups_of(columns, entries))

    def unseen(self, columns: Sequence[Column], entries: int) -> Bools:
        return np.asarray(self.groups_of(columns, entries) == UNSEEN)

    @cached_property
    def _index(self) -> GroupIndex:
        return GroupIndex(_as_columns(self.attributes, self.keys), len(self.pattern))


def _as_columns(attributes: Sequence[Levels], levels: Sequence[Ints]) -> tuple[Column, ...]:
    return tuple(Column(a.name, pa.nulls(a.size), level) for a, level in zip(attributes, levels, strict=True))


def fit_lookup(counts: Counts, bins: Bins = "auto") -> Lookup:
    cuts = {} if bins == "none" else learn_cuts(counts, bins, FEW_NUMBERS)
    attributes = tuple(Levels.seen_in(column, cuts.get(column.name)) for column in counts.attributes)
    levels = levels_in(counts.attributes, attributes)
    groups = replace(counts, attributes=_as_columns(attributes, levels)).groups
    return Lookup(attributes, tuple(level[groups.first] for level in levels), groups.pattern, groups.patterns)
