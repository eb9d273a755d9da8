"""What tests and decisions cost together, on rows that the model did not learn from."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Self

import numpy as np

from twd_cli.analysis.price_list import PriceList
from twd_cli.analysis.subsets import first_attributes
from twd_cli.core.arrays import Floats, Ints, sum_by
from twd_cli.core.costs import CostMatrix
from twd_cli.core.counts import Counts
from twd_cli.learn.assessment import Assessment, Bill, Outcomes, cost_interval, mean_and_error, outcomes_on
from twd_cli.learn.model import Predictor
from twd_cli.learn.plan import Plan


@dataclass(frozen=True, eq=False)
class PaidBill(Bill):
    """A bill with the tests on it."""

    tests: Fraction  # per row
    totals: Floats  # what rows cost in all
    rows_at: Ints  # beside `totals`

    @property
    def mean(self) -> Fraction:
        return super().mean + self.tests

    @property
    def standard_error(self) -> float:
        return mean_and_error(self.totals, self.rows_at)[1]

    @property
    def interval(self) -> tuple[float, float]:
        # As on any bill, a mistake is allowed for even if none was made.
        met = self.costs.floats[np.outer(self.confusion.any(axis=1), self.confusion.any(axis=0))]
        possible = met + float(self.tests)
        return cost_interval(
            np.append(self.totals, possible), np.append(self.rows_at, np.zeros(len(met), int))
        )


@dataclass(frozen=True, eq=False)
class Tested:
    """Some held-out rows: what became of them, and what their tests cost."""

    outcomes: Outcomes
    paid: Floats  # [entry]
    total: Fraction

    @classmethod
    def by_plan(cls, held: Counts, plan: Plan, beliefs: Predictor, costs: CostMatrix) -> Self:
        """`beliefs` is the plan, on the classes of the costs. A test that gives no result is paid for too."""
        ends = plan.follow(held.attributes, len(held.weights))
        rows = sum_by(ends, held.weights, len(plan.steps)).tolist()
        total = sum((paid * count for paid, count in zip(plan.paid, rows, strict=True)), Fraction())
        return cls(outcomes_on(held, beliefs, costs), np.array(plan.paid, dtype=np.float64)[ends], total)

    @classmethod
    def alike(cls, held: Counts, predictor: Predictor, costs: CostMatrix, prices: PriceList) -> Self:
        """Every row has all these tests."""
        price = prices.of(first_attributes(len(prices.prices)))
        return cls(
            outcomes_on(held, predictor, costs), np.full(len(held.weights), float(price)), price * held.rows
        )


@dataclass(frozen=True, eq=False)
class PaidAssessment(Assessment):
    paid: Floats = field(kw_only=True)  # [entry]
    tests: Fraction = field(kw_only=True)  # per row

    @classmethod
    def of(cls, parts: Sequence[Tested], costs: CostMatrix, places: int | None) -> Self:
        outcomes = Outcomes.joined(part.outcomes for part in parts)
        tests = sum((part.total for part in parts), Fraction()) / int(outcomes.weights.sum())
        return cls(outcomes, costs, places, paid=np.concatenate([part.paid for part in parts]), tests=tests)

    @property
    def expected_cost(self) -> float:
        return super().expected_cost + float(self.tests)

    def bill_refusing(self, refused: Ints) -> PaidBill:
        rows = self.outcomes
        totals = np.ravel(
            [self.costs.floats[rows.truth, a] + self.paid for a in (rows.action, rows.fallback)]
        )
        rows_at = np.append(rows.weights - refused, refused)
        confusion = super().bill_refusing(refused).confusion
        return PaidBill(confusion, self.costs, self.tests, totals[rows_at > 0], rows_at[rows_at > 0])
