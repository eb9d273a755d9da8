"""Deciding rows one batch at a time, whatever gave their probabilities, and keeping the totals."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Generic, TypeVar

import numpy as np

from twd_cli.analysis.capacity import Capacity, Rationing, ration, savings
from twd_cli.core.arrays import Ints
from twd_cli.core.costs import CostMatrix, error_costs
from twd_cli.core.pricing import as_actions
from twd_cli.core.risk import Beliefs, Decisions, best_constant, confusion_table, decide, total_cost
from twd_cli.threads import ordered_map

Rows = TypeVar("Rows")  # whatever a batch carries through to the output


@dataclass(frozen=True, eq=False)
class Scored(Generic[Rows]):
    rows: Rows
    beliefs: Beliefs
    truth: Ints | None = None  # [row] its class, or -1 where that is not known


class Totals:
    """Under `zhou` and `yao`, exactly one POS accepts that class, and anything else defers."""

    def __init__(self, costs: CostMatrix) -> None:
        self.costs = costs
        self.outcomes = error_costs(costs.classes, 1, 1) if costs.per_class else costs
        self.actions = np.zeros(len(self.outcomes.actions), dtype=np.int64)
        self.confusion = np.zeros(self.outcomes.units.shape, dtype=np.int64)
        self.deferred = self.conflicts = self.ties = 0
        self._risk = np.longdouble(0)  # wide, so that where batches end does not show in the last digit

    def add(self, decisions: Decisions, truth: Ints | None) -> None:
        action = as_actions(decisions.answers, self.costs, self.outcomes)
        taken = np.bincount(action, minlength=len(self.actions))
        self.actions += taken
        self.ties += int(np.count_nonzero(decisions.tie))
        conflicts = int(np.count_nonzero(decisions.conflict)) if self.costs.per_class else 0
        self.conflicts += conflicts
        self.deferred += int(taken[self.outcomes.defers].sum()) - conflicts
        self._risk += decisions.least_risk.sum(dtype=np.longdouble)
        if truth is not None:
            self.confusion += confusion_table(truth[truth >= 0], action[truth >= 0], 1, self.outcomes)

    @property
    def rows(self) -> int:
        return int(self.actions.sum())

    @property
    def labelled(self) -> int:
        return int(self.confusion.sum())

    @property
    def expected_cost(self) -> float | None:
        return None if self.costs.per_class else float(self._risk / self.rows)

    @property
    def mean_cost(self) -> Fraction | None:
        """What the rows with a known class really cost."""
        priced = self.labelled and not self.costs.per_class
        return total_cost(self.confusion, self.costs) / self.labelled if priced else None

    @property
    def baseline(self) -> tuple[int, Fraction] | None:
        return None if self.mean_cost is None else best_constant(self.confusion.sum(axis=1), self.costs)


class Triage(Generic[Rows]):
    """`scored` starts a pass over the rows. One pass serves, or two where there is a capacity."""

    def __init__(
        self,
        scored: Callable[[], Iterable[Scored[Rows]]],
        costs: CostMatrix,
        capacity: Capacity | None = None,
        jobs: int | None = None,
    ) -> None:
        self.costs = costs
        self._scored, self._capacity, self._jobs = scored, capacity, jobs
        self._totals: Totals | None = None

    @cached_property
    def rationing(self) -> Rationing | None:
        if self._capacity is None:
            return None
        saved = np.concatenate([savings(decisions) for _, decisions in self._unlimited()])
        return ration(saved, self._capacity)

    def batches(self) -> Iterator[tuple[Rows, Decisions]]:
        rationing, totals = self.rationing, Totals(self.costs)
        for scored, decisions in self._unlimited():
            if rationing is not None:
                decisions = rationing.applied(decisions, totals.rows)
            totals.add(decisions, scored.truth)
            yield scored.rows, decisions
        self._totals = totals

    @property
    def totals(self) -> Totals:
        """From the pass that has been made, or else from one made now."""
        if self._totals is None:
            for _ in self.batches():
                pass
        assert self._totals is not None
        return self._totals

    def _unlimited(self) -> Iterator[tuple[Scored[Rows], Decisions]]:
        return ordered_map(
            lambda scored: (scored, decide(scored.beliefs, self.costs)), self._scored(), self._jobs
        )
