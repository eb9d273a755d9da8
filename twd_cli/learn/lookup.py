"""The paper's method as a model: the class counts of each group, unsmoothed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from twd_cli.core.arrays import Ints, code_type
from twd_cli.core.counts import Column, Counts
from twd_cli.learn.bins import learn_cuts
from twd_cli.learn.levels import FEW_NUMBERS, Bins, Levels, levels_in

UNSEEN = -1


@dataclass(frozen=True, eq=False)
class Lookup:
    """Groups in order of first appearance. As in `Groups`, those with the same counts may share a pattern."""

    attributes: tuple[Levels, ...]
    keys: tuple[Ints, ...]  # [attribute][group] level
    pattern: Ints  # [group] → row of `patterns`
    patterns: Ints  # [pattern, class] rows

    @cached_property
    def class_sizes(self) -> Ints:
        return np.asarray(np.bincount(self.pattern, minlength=len(self.patterns)) @ self.patterns)

    def groups_of(self, columns: Sequence[Column], entries: int) -> Ints:
        """[entry] its group, or UNSEEN."""
        known, order = self._index
        wanted = self._packed(levels_in(columns, self.attributes), entries)
        place = np.minimum(np.searchsorted(known, wanted), len(known) - 1)
        return np.where(known[place] == wanted, order[place], UNSEEN)

    def counts_of(self, groups: Ints) -> Ints:
        """[entry, class]. An unseen row gets the whole table's counts, and so the best constant action."""
        return np.where((groups == UNSEEN)[:, None], self.class_sizes, self.patterns[self.pattern[groups]])

    def beliefs(self, columns: Sequence[Column], entries: int) -> Ints:
        return self.counts_of(self.groups_of(columns, entries))

    @cached_property
    def _index(self) -> tuple[NDArray[Any], Ints]:
        packed = self._packed(self.keys, len(self.pattern))
        order = np.argsort(packed)
        return packed[order], order

    def _packed(self, levels: Sequence[Ints], entries: int) -> NDArray[Any]:
        """[entry] its levels as one byte string, which sorts and cannot overflow."""
        kind = code_type(max((attribute.size for attribute in self.attributes), default=1))
        table = np.zeros((entries, len(levels) + 1), dtype=kind)
        for index, level in enumerate(levels):
            table[:, index] = level
        return table.view(f"S{table.shape[1] * kind.itemsize}")[:, 0]


def fit_lookup(counts: Counts, bins: Bins = "auto") -> Lookup:
    cuts = {} if bins == "none" else learn_cuts(counts, bins, FEW_NUMBERS)
    attributes = tuple(Levels.seen_in(column, cuts.get(column.name)) for column in counts.attributes)
    levels = levels_in(counts.attributes, attributes)
    columns = (Column(a.name, pa.nulls(a.size), level) for a, level in zip(attributes, levels, strict=True))
    groups = replace(counts, attributes=tuple(columns)).groups
    return Lookup(attributes, tuple(level[groups.first] for level in levels), groups.pattern, groups.patterns)
