"""The outcome of `twd evaluate`: what one way of deciding costs, beside the others."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from twd_cli.core.bill import Bill
from twd_cli.core.kernel import best_constant
from twd_cli.core.roles import TableFacts
from twd_cli.decisions.outcome import Gated
from twd_cli.evaluation.assessment import Assessment
from twd_cli.evaluation.validation import Validation


@dataclass(frozen=True, eq=False)
class Policy:
    key: str  # for programs
    name: str
    bill: Bill


@dataclass(frozen=True, eq=False)
class Evaluation(Gated):
    table: TableFacts
    subject: Policy
    assessment: Assessment | None = None  # where the actions came from probabilities
    rivals: Sequence[Policy] = ()
    validation: Validation | None = None  # where it was cross-validated
    model: str | None = None  # where it is a saved one: its name and kind
    prices: str | None = None  # where tests are paid for: the name of their prices

    @cached_property
    def constant(self) -> Policy:
        sizes = self.subject.bill.class_sizes
        action = best_constant(sizes, self.costs)[0]
        name = f"Best constant action ({self.costs.actions[action]})"
        return Policy("best_constant", name, Bill.always(action, sizes, self.costs))

    @cached_property
    def policies(self) -> list[Policy]:
        if self.prices:
            return [self.subject, *(self.rivals or [Policy("no_tests", "No tests", self.constant.bill)])]
        costs, policies = self.costs, [self.subject, *self.rivals]
        if costs.defers.any():
            if self.assessment is not None:
                policies.append(Policy("never_defer", "Never deferring", self.assessment.never_deferring))
            bills = (
                Bill.always(int(a), self.subject.bill.class_sizes, costs)
                for a in np.flatnonzero(costs.defers)
            )
            policies.append(
                Policy("always_defer", "Always deferring", min(bills, key=lambda bill: bill.mean))
            )
        return [*policies, self.constant]

    @property
    def summary(self) -> dict[str, Any]:
        bill = self.subject.bill
        figures = {
            "rows": bill.rows,
            "mean_cost": bill.mean,
            "mean_cost_low": bill.interval[0],
            "mean_cost_high": bill.interval[1],
            "expected_cost": self.assessment and self.assessment.expected_cost,
            "baseline_cost": self.constant.bill.mean,
            "deferred": bill.deferred,
            "deferral_rate": bill.deferred / bill.rows,
            "capacity": self.assessment and self.assessment.places,
            **(self.validation.summary if self.validation else {}),
        }
        with_tests = {
            "mean_test_cost": bill.tests,
            "mean_decision_cost": bill.mean - bill.tests,
            "standard_error": bill.standard_error,
            **{f"{policy.key}_cost": policy.bill.mean for policy in self.policies[1:]},
        }
        return figures | with_tests if self.prices else figures

    @property
    def gated_cost(self) -> tuple[str, Fraction | float]:
        return "the held-out cost per row" if self.assessment else "the cost per row", self.subject.bill.mean
