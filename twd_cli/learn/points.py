"""The scorecard as a value: points that add up to each class's log-odds."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from twd_cli.core.arrays import Floats, Ints
from twd_cli.core.counts import Column
from twd_cli.learn.levels import Condition, Levels, holds, levels_in

DIGITS = 3  # of points, so that the printed card is the whole model
CELLS_AT_ONCE = 1 << 20


@dataclass(frozen=True, eq=False)
class Effect:
    """What one attribute adds by itself."""

    points: Floats  # [level, class]
    support: Ints  # [level] training rows


@dataclass(frozen=True, eq=False)
class Conjunction:
    """What a row gets for meeting several conditions at once."""

    conditions: tuple[Condition, ...]
    points: Floats  # [class]
    support: int


@dataclass(frozen=True, eq=False)
class Scorecard:
    """Two classes' totals differ by their log-odds. A class with no training rows has probability 0."""

    attributes: tuple[Levels, ...]
    class_sizes: Ints
    base: Floats  # [class]
    effects: tuple[Effect, ...]  # [attribute]
    conjunctions: tuple[Conjunction, ...] = ()

    @cached_property
    def conjunction_points(self) -> Floats:
        """[conjunction, class]."""
        return np.array([term.points for term in self.conjunctions]).reshape(-1, len(self.base))

    def totals(self, levels: Sequence[Ints], entries: int) -> Floats:
        """[entry, class] the sum of its points."""
        totals = np.tile(self.base, (entries, 1))
        step = max(1024, CELLS_AT_ONCE // max(len(self.base), len(self.conjunctions)))
        for start in range(0, entries, step):
            part, total = [level[start : start + step] for level in levels], totals[start : start + step]
            for effect, level in zip(self.effects, part, strict=True):
                total += effect.points.take(level, axis=0)
            if self.conjunctions:
                met = np.array([holds(term.conditions, part) for term in self.conjunctions], dtype=np.float64)
                total += met.T @ self.conjunction_points
        # Rounding removes the trace of the order of summing, which depends on the batch.
        return totals.round(3 * DIGITS)

    def beliefs(self, columns: Sequence[Column], entries: int) -> Floats:
        """[entry, class] probabilities."""
        totals = self.totals(levels_in(columns, self.attributes), entries)
        by_class = np.ascontiguousarray(totals.T)
        by_class[self.class_sizes == 0] = -np.inf
        odds = np.exp(by_class - by_class.max(axis=0))
        return np.asarray((odds / sum(odds)).T)
