"""What the decisions on some labelled rows cost, and how sure that figure is."""

from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Self

import numpy as np

from twd_cli.core.arrays import Floats, Ints, exact_product
from twd_cli.core.costs import CostMatrix

Z_95 = 1.959964  # the normal distribution's 97.5% point


@dataclass(frozen=True, eq=False)
class Bill:
    confusion: Ints  # [true class, action] rows
    costs: CostMatrix
    tests: Fraction = Fraction(0)  # what a row paid for its tests, on average
    totals: tuple[Floats, Ints] | None = None  # where tests are paid for: what rows cost in all, and how many

    @classmethod
    def of(cls, truth: Ints, actions: Ints, weights: Ints | int, costs: CostMatrix) -> Self:
        table = np.zeros(costs.units.size, dtype=np.int64)
        np.add.at(table, truth.astype(np.int64) * len(costs.choices) + actions, weights)
        return cls(table.reshape(costs.units.shape), costs)

    @classmethod
    def always(cls, action: int, class_sizes: Ints, costs: CostMatrix) -> Self:
        return cls(np.outer(class_sizes, np.arange(len(costs.actions)) == action), costs)

    def __add__(self, other: Self) -> Self:
        return replace(self, confusion=self.confusion + other.confusion)

    @property
    def class_sizes(self) -> Ints:
        return np.asarray(self.confusion.sum(axis=1))

    @property
    def rows(self) -> int:
        return int(self.confusion.sum())

    @property
    def deferred(self) -> int:
        return int(self.confusion[:, self.costs.defers].sum())

    @property
    def decision_cost(self) -> Fraction:
        """Of all the rows, exactly."""
        units = exact_product(self.confusion.reshape(1, -1), self.costs.units.reshape(-1))
        return Fraction(int(units[0]), self.costs.scale)

    @property
    def mean(self) -> Fraction:
        return self.decision_cost / self.rows + self.tests

    @property
    def standard_error(self) -> float:
        return mean_and_error(*self.totals or (self.costs.floats.ravel(), self.confusion.ravel()))[1]

    @property
    def interval(self) -> tuple[float, float]:
        """For the mean cost, at 95%. Each class met could have had each action taken."""
        possible = np.outer(self.confusion.any(axis=1), self.confusion.any(axis=0))
        prices, rows = self.costs.floats[possible] + float(self.tests), self.confusion[possible]
        if self.totals:
            prices, rows = np.append(self.totals[0], prices), np.append(self.totals[1], np.zeros_like(rows))
        return cost_interval(prices, rows)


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
