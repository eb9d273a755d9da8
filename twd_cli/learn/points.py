"""The scorecard as a value: points that add up to each class's log-odds."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from twd_cli.core.arrays import Bools, Floats, Ints
from twd_cli.core.bayes import softmax
from twd_cli.core.counts import Column
from twd_cli.learn.levels import Condition, Levels, levels_in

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

    method = "scorecard"

    attributes: tuple[Levels, ...]
    class_sizes: Ints
    base: Floats  # [class]
    effects: tuple[Effect, ...]  # [attribute]
    conjunctions: tuple[Conjunction, ...] = ()

    @cached_property
    def conjunction_points(self) -> Floats:
        """[conjunction, class]."""
        return np.array([term.points for term in self.conjunctions]).reshape(-1, len(self.base))

    @cached_property
    def _degrees(self) -> list[list[tuple[int, Floats]]]:
        """A value that training never met meets a condition as far as the training rows did."""

        def degree(condition: Condition) -> Floats:
            rows = self.effects[condition.attribute].support
            return np.where(rows > 0, condition.allows, rows[condition.allows].sum() / rows.sum())

        return [[(c.attribute, degree(c)) for c in term.conditions] for term in self.conjunctions]

    def met(self, levels: Sequence[Ints], entries: int) -> Floats:
        """[conjunction, entry] 1 where it holds, 0 where it does not, and between for an unknown value."""
        met = np.ones((len(self.conjunctions), entries))
        for row, conditions in zip(met, self._degrees, strict=True):
            for attribute, degree in conditions:
                row *= degree.take(levels[attribute])
        return met

    @cached_property
    def level_points(self) -> list[Floats]:
        """[attribute][level, class], with points for the levels that training never met.

        Average points would make an unknown row look like a typical one, which is surer than the base rate.
        So each attribute gives back its share of that gap, and a row with nothing known gets the base rate.
        """
        plain = [effect.points for effect in self.effects]
        blank = self._totals(plain, [np.array([attribute.unseen]) for attribute in self.attributes], 1)[0]
        gap = np.log(np.maximum(self.class_sizes, 1)) - blank
        gap = np.where(self.class_sizes > 0, gap - gap[self.class_sizes > 0].mean(), 0)
        weights = np.array([effect.support @ effect.points.var(axis=1) + 1e-9 for effect in self.effects])
        return [
            effect.points + np.outer(effect.support == 0, (gap * share).round(DIGITS))
            for effect, share in zip(self.effects, weights / weights.sum(), strict=True)
        ]

    def totals(self, levels: Sequence[Ints], entries: int) -> Floats:
        """[entry, class] the sum of its points."""
        return self._totals(self.level_points, levels, entries)

    def _totals(self, level_points: Sequence[Floats], levels: Sequence[Ints], entries: int) -> Floats:
        totals = np.tile(self.base, (entries, 1))
        step = max(1024, CELLS_AT_ONCE // max(len(self.base), len(self.conjunctions)))
        for start in range(0, entries, step):
            part = [level[start : start + step].astype(np.intp) for level in levels]
            total = totals[start : start + step]
            for points, level in zip(level_points, part, strict=True):
                total += points.take(level, axis=0)
            total += self.met(part, len(total)).T @ self.conjunction_points
        # Rounding removes the trace of the order of summing, which depends on the batch.
        return totals.round(3 * DIGITS)

    def beliefs(self, columns: Sequence[Column], entries: int) -> Floats:
        """[entry, class] probabilities."""
        totals = self.totals(levels_in(columns, self.attributes), entries)
        return softmax(np.where(self.class_sizes > 0, totals, -np.inf))

    def unseen(self, columns: Sequence[Column], entries: int) -> Bools:
        """[entry] whether it has a value, or lacks one, as no training row did."""
        unseen = np.zeros(entries, dtype=bool)
        for effect, level in zip(self.effects, levels_in(columns, self.attributes), strict=True):
            # The last level can have rows, where a large table's rarest values were not sampled.
            unseen |= np.append(effect.support[:-1] == 0, True).take(level)
        return unseen
