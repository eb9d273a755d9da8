"""A table decided by one rule, and the figures that sum it up."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np

from twd_cli.core.arrays import Bools, Ints, sum_by
from twd_cli.core.costs import CostMatrix, Stance
from twd_cli.core.counts import Counts, Groups
from twd_cli.core.pricing import in_sample_cost, leave_one_out_cost
from twd_cli.core.risk import Decisions, best_constant, decide


@dataclass(frozen=True, eq=False)
class Classification:
    """The costs are None under `zhou` and `yao`, whose risks add up over a question for each class."""

    counts: Counts
    costs: CostMatrix

    @property
    def groups(self) -> Groups:
        return self.counts.groups

    @cached_property
    def decisions(self) -> Decisions:
        """One row for each pattern of counts."""
        return decide(self.groups.patterns, self.costs)

    @cached_property
    def pattern_rows(self) -> Ints:
        return np.asarray(self.groups.pooled.sum(axis=1))

    def rows_where(self, patterns: Bools) -> int:
        return int(self.pattern_rows[patterns].sum())

    @property
    def deferred(self) -> int:
        return self.rows_where(self.decisions.deferred)

    @property
    def conflicts(self) -> int:
        return self.rows_where(self.decisions.conflict)

    @property
    def ties(self) -> int:
        return self.rows_where(self.decisions.tie)

    @property
    def alone(self) -> int:
        return self.rows_where(self.groups.patterns.sum(axis=1) == 1)

    @property
    def redundant(self) -> int:
        return int(self.decisions.said(Stance.REJECT) @ self.groups.repeats)

    @cached_property
    def mean_cost(self) -> Fraction | None:
        return None if self.costs.per_class else in_sample_cost(self.groups, self.costs)

    @cached_property
    def loo_mean_cost(self) -> Fraction | None:
        return None if self.costs.per_class else leave_one_out_cost(self.groups, self.costs)

    @cached_property
    def baseline(self) -> tuple[int, Fraction] | None:
        return None if self.costs.per_class else best_constant(self.counts.class_sizes, self.costs)

    def by_region(self, of_pattern: Ints) -> Ints:
        """[action] a figure for each pattern, added up over the patterns given that action."""
        answers = self.decisions.answers
        return sum_by(answers.ravel(), np.repeat(of_pattern, answers.shape[1]), len(self.costs.choices))

    def region_costs(self) -> list[Fraction]:
        """[action] the total cost of the rows given it."""
        confusion = np.column_stack([self.by_region(rows) for rows in self.groups.pooled.T])
        totals = (confusion.astype(object) * self.costs.units.T.astype(object)).sum(axis=1)
        return [Fraction(total, self.costs.scale) for total in totals]
