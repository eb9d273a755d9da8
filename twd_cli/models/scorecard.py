"""The scorecard as a value: points that add up to each class's log-odds."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
import pyarrow as pa

from twd_cli.core.arrays import Floats, Ints, Texts, slices
from twd_cli.core.bayes import softmax
from twd_cli.core.counts import Column
from twd_cli.models.answers import Answers, Predictor, Reasons, strongest
from twd_cli.models.levels import Condition, Levels, levels_in
from twd_cli.models.wording import conjunction_words, interval_words, level_words

DIGITS = 3  # of points, so that the printed card is the whole model


@dataclass(frozen=True, eq=False)
class Effect:
    """What one attribute adds by itself."""

    points: Floats  # [level, class]
    support: Ints  # [level] training rows

    def starts(self, attribute: Levels) -> Ints:
        """The first level of each of its terms. Neighbouring intervals with equal points are one."""
        starts = np.ones(attribute.size, dtype=bool)
        if attribute.is_binned:
            starts[1 : attribute.intervals] = np.diff(self.points[: attribute.intervals], axis=0).any(axis=1)
        return np.flatnonzero(starts)

    def words(self, attribute: Levels) -> list[str]:
        """[level] the term that it belongs to."""
        words = level_words(attribute)
        if attribute.is_binned:
            for start, stop in pairwise(at for at in self.starts(attribute) if at <= attribute.intervals):
                words[start:stop] = [interval_words(attribute, start, stop)] * (stop - start)
        return words


@dataclass(frozen=True, eq=False)
class Conjunction:
    """What a row gets for meeting several conditions at once."""

    conditions: tuple[Condition, ...]
    points: Floats  # [class]
    support: int


@dataclass(frozen=True, eq=False)
class Scorecard(Predictor):
    """Two classes' totals differ by their log-odds. A class with no training rows has probability 0."""

    method = "scorecard"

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

    def _totals(self, level_points: Sequence[Floats], levels: Sequence[Ints], entries: int) -> Floats:
        totals = np.tile(self.base, (entries, 1))
        for some in slices(entries, max(len(self.base), len(self.conjunctions))):
            part, total = [level[some].astype(np.intp) for level in levels], totals[some]
            for points, level in zip(level_points, part, strict=True):
                total += points.take(level, axis=0)
            total += self.met(part, len(total)).T @ self.conjunction_points
        # Rounding removes the trace of the order of summing, which depends on the batch.
        return totals.round(3 * DIGITS)

    def answer(self, columns: Sequence[Column], entries: int, wait: bool = False) -> Answers:
        levels, unseen = levels_in(columns, self.attributes), np.zeros(entries, dtype=bool)
        for effect, level in zip(self.effects, levels, strict=True):
            # The last level can have rows, where a large table's rarest values were not sampled.
            unseen |= np.append(effect.support[:-1] == 0, True).take(level)
        totals = self._totals(self.level_points, levels, entries)
        return Answers(softmax(np.where(self.class_sizes > 0, totals, -np.inf)), unseen, levels)

    def reasons(self, answers: Answers, favoured: Ints, rival: Ints, shown: int) -> Reasons:
        found = (
            self._main_terms([level[part] for level in answers.levels], favoured[part], rival[part], shown)
            for part in slices(len(favoured), 2 * (len(self.effects) + len(self.conjunctions) + shown))
        )
        terms, points, log_odds = map(np.concatenate, zip(*found, strict=True))
        words = [
            self._term_words.take(pa.array(t, mask=p == 0)) for t, p in zip(terms.T, points.T, strict=True)
        ]
        return Reasons(words, points, log_odds)

    @cached_property
    def _term_words(self) -> Texts:
        """Each level of each attribute, each conjunction, and each again for an unknown value in it."""
        own = (
            words
            for a, effect in zip(self.attributes, self.effects, strict=True)
            for words in effect.words(a)
        )
        joint = [conjunction_words(self.attributes, term.conditions) for term in self.conjunctions]
        return pa.array([*own, *joint, *(f"in part, {words}" for words in joint)], pa.string())

    def _main_terms(
        self, levels: Sequence[Ints], favoured: Ints, rival: Ints, shown: int
    ) -> tuple[Ints, Floats, Floats]:
        """[entry, reason] places in `_term_words`, and their points; and [entry] the log-odds."""
        entries, own, joint = len(favoured), len(levels), len(self.conjunctions)
        starts = np.cumsum([0, *(attribute.size for attribute in self.attributes)])
        # Spare terms worth nothing fill the places of a model that has too few.
        points = np.zeros((own + joint + shown, entries))
        terms = np.zeros(points.shape, dtype=np.int32)
        for index, (by_level, level) in enumerate(zip(self.level_points, levels, strict=True)):
            points[index] = by_level[level, favoured] - by_level[level, rival]
            terms[index] = starts[index] + level
        met, both = self.met(levels, entries), slice(own, own + joint)
        points[both] = met * (self.conjunction_points[:, favoured] - self.conjunction_points[:, rival])
        terms[both] = starts[-1] + np.arange(joint)[:, None] + joint * (met < 1)
        log_odds = (points.sum(axis=0) + self.base[favoured] - self.base[rival]).round(3 * DIGITS)
        chosen = strongest(points, shown)
        return terms[chosen], points[chosen].round(3 * DIGITS) + 0.0, log_odds
