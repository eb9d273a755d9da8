"""What a model's decisions cost on rows that it did not learn from."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields
from fractions import Fraction
from functools import cached_property
from typing import Self

import numpy as np

from twd_cli.analysis.capacity import CURVE_POINTS, best_other_actions, savings
from twd_cli.core.arrays import Floats, Ints
from twd_cli.core.costs import CostMatrix
from twd_cli.core.counts import Counts
from twd_cli.core.risk import Beliefs, confusion_table, decide, total_cost
from twd_cli.learn.folds import held_out_weights, part_of
from twd_cli.learn.model import Learner, Predictor

Z_95 = 1.959964
RELIABILITY_BINS = 10
CELLS_AT_ONCE = 1 << 21


@dataclass(frozen=True, eq=False)
class Bill:
    """What some rows cost, from their [true class, action] table."""

    confusion: Ints
    costs: CostMatrix

    @classmethod
    def always(cls, action: int, class_sizes: Ints, costs: CostMatrix) -> Self:
        return cls(np.outer(class_sizes, np.arange(len(costs.actions)) == action), costs)

    @property
    def rows(self) -> int:
        return int(self.confusion.sum())

    @property
    def mean(self) -> Fraction:
        return total_cost(self.confusion, self.costs) / self.rows

    @property
    def deferred(self) -> int:
        return int(self.confusion[:, self.costs.defers].sum())

    @property
    def standard_error(self) -> float:
        return mean_and_error(self.costs.floats.ravel(), self.confusion.ravel())[1]

    @property
    def interval(self) -> tuple[float, float]:
        """For the mean cost, at 95%."""
        met = np.outer(self.confusion.any(axis=1), self.confusion.any(axis=0))
        return cost_interval(self.costs.floats[met], self.confusion[met])


def cost_interval(prices: Floats, rows: Ints) -> tuple[float, float]:
    """A normal interval for the mean price, each end with one more row at that extreme.

    Without those rows, a sample that happens to hold no mistake would claim certainty.
    """
    least, most = float(prices.min()), float(prices.max())
    low, below = mean_and_error(np.append(prices, least), np.append(rows, 1))
    high, above = mean_and_error(np.append(prices, most), np.append(rows, 1))
    return max(least, low - Z_95 * below), min(most, high + Z_95 * above)


def mean_and_error(prices: Floats, rows: Ints) -> tuple[float, float]:
    mean = np.average(prices, weights=rows)
    return float(mean), float(
        np.sqrt(np.average((prices - mean) ** 2, weights=rows) / max(rows.sum() - 1, 1))
    )


@dataclass(frozen=True, eq=False)
class Outcomes:
    """[entry] what became of labelled rows. Nothing here grows with the number of classes."""

    truth: Ints
    weights: Ints
    action: Ints
    risk: Floats
    fallback: Ints  # the action if it may not be deferred
    saving: Floats  # what deferring it is expected to save
    claimed: Ints  # the class whose probability is checked: the second of two, or else the likeliest
    chance: Floats  # of that class

    @classmethod
    def of(cls, beliefs: Beliefs, truth: Ints, weights: Ints, costs: CostMatrix) -> Self:
        decisions, every = decide(beliefs, costs), np.arange(len(truth))
        chances = decisions.membership
        claimed = np.ones_like(every) if len(costs.classes) == 2 else chances.argmax(axis=1)
        choices = (
            decisions.action,
            decisions.least_risk,
            best_other_actions(decisions, every),
            savings(decisions),
        )
        return cls(truth, weights, *choices, claimed, chances[every, claimed])

    @classmethod
    def joined(cls, parts: Iterable[Self]) -> Self:
        every = list(parts)
        return cls(*(np.concatenate([getattr(part, field.name) for part in every]) for field in fields(cls)))


@dataclass(frozen=True, eq=False)
class Assessment:
    outcomes: Outcomes
    costs: CostMatrix
    places: int | None = None  # the most rows that may be deferred

    @cached_property
    def bill(self) -> Bill:
        return self.bill_refusing(self._refused)

    @property
    def never_deferring(self) -> Bill:
        return self.bill_refusing(self.outcomes.weights)

    @property
    def expected_cost(self) -> float:
        """Per row, if the probabilities were right."""
        rows = self.outcomes
        return float(
            ((rows.risk * rows.weights).sum() + (rows.saving * self._refused).sum()) / self.bill.rows
        )

    def reliability(self) -> tuple[Ints, Floats, Floats]:
        """By tenth of probability: the rows, their mean probability, and how often that class was true."""
        rows = self.outcomes
        tenth = np.minimum(rows.chance * RELIABILITY_BINS, RELIABILITY_BINS - 1).astype(np.int64)
        sizes, claimed, true = (
            np.bincount(tenth, rows.weights * x) for x in (1, rows.chance, rows.claimed == rows.truth)
        )
        used = sizes > 0
        return sizes[used].astype(np.int64), claimed[used] / sizes[used], true[used] / sizes[used]

    def deferral_curve(self) -> tuple[Floats, Floats]:
        """Shares of rows deferred, those that save most first, and the real cost per row at each."""
        rows, prices = self.outcomes, self.costs.floats
        order = np.argsort(-rows.saving, kind="stable")[: np.count_nonzero(rows.saving)]
        change = (prices[rows.truth, rows.action] - prices[rows.truth, rows.fallback]) * rows.weights
        places, changed = (np.append(0, np.cumsum(x[order])) / self.bill.rows for x in (rows.weights, change))
        shares = np.linspace(0, places[-1], CURVE_POINTS)
        return shares, float(self.never_deferring.mean) + np.interp(shares, places, changed)

    @cached_property
    def _refused(self) -> Ints:
        """[entry] rows that would be deferred but get no place. Entries that save the same share alike."""
        saving, wanting = self.outcomes.saving, self.outcomes.weights * (self.outcomes.saving > 0)
        if self.places is None or self.places >= wanting.sum():
            return np.zeros_like(wanting)
        order = np.argsort(-saving, kind="stable")
        last = saving[order[np.searchsorted(np.cumsum(wanting[order]), self.places, side="right")]]
        admitted = np.where(saving > last, wanting, 0)
        tied = np.cumsum(wanting[saving == last]).astype(object)
        admitted[saving == last] = np.diff(tied * (self.places - int(admitted.sum())) // tied[-1], prepend=0)
        return np.asarray(wanting - admitted)

    def bill_refusing(self, refused: Ints) -> Bill:
        rows = self.outcomes
        kept = confusion_table(rows.truth, rows.action, rows.weights - refused, self.costs)
        return Bill(kept + confusion_table(rows.truth, rows.fallback, refused, self.costs), self.costs)


def outcomes_on(counts: Counts, predictor: Predictor, costs: CostMatrix) -> Outcomes:
    entries, step = len(counts.weights), max(1, CELLS_AT_ONCE // len(costs.actions))
    parts = (counts.take(np.arange(start, min(start + step, entries))) for start in range(0, entries, step))
    return Outcomes.joined(
        Outcomes.of(
            predictor.beliefs(part.attributes, len(part.weights)), part.decision.codes, part.weights, costs
        )
        for part in parts
    )


def splits(counts: Counts, folds: int, seed: int) -> Iterator[tuple[Counts, Counts]]:
    """Each fold's training rows and held-out rows. The table needs two rows or more."""
    counts = counts.compact()
    for held in held_out_weights(counts, min(folds, counts.rows), np.random.default_rng(seed)):
        yield part_of(counts, counts.weights - held), part_of(counts, held)


def cross_validate(folds: Iterable[tuple[Counts, Counts]], learner: Learner, costs: CostMatrix) -> Outcomes:
    """The learner gets only the training rows, so none of its choices can rest on a held-out label."""
    return Outcomes.joined(outcomes_on(held, learner(training), costs) for training, held in folds)
