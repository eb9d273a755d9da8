"""What decisions cost, beside the baselines."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from twd_cli.core.costs import CostMatrix
from twd_cli.core.risk import best_constant
from twd_cli.learn.assessment import Assessment, Bill
from twd_cli.render.chart_data import Bars, Chart, Curves, Line
from twd_cli.render.document import Document, Section, Table, own
from twd_cli.views.triage import confusion_section
from twd_cli.words import counted, figure, percent


@dataclass(frozen=True, eq=False)
class Policy:
    key: str  # for programs
    name: str
    bill: Bill


@dataclass(frozen=True, eq=False)
class EvaluateView:
    subject: Policy
    facts: Sequence[tuple[str, str]]
    notes: Sequence[str]
    assessment: Assessment | None = None  # where the actions came from probabilities
    rivals: Sequence[Policy] = ()
    figures: dict[str, Any] = field(default_factory=dict)

    @property
    def costs(self) -> CostMatrix:
        return self.subject.bill.costs

    @cached_property
    def constant(self) -> Policy:
        sizes = self.subject.bill.confusion.sum(axis=1)
        action = best_constant(sizes, self.costs)[0]
        return Policy(
            "best_constant",
            f"Best constant action ({self.costs.actions[action]})",
            Bill.always(action, sizes, self.costs),
        )

    @cached_property
    def policies(self) -> list[Policy]:
        costs, sizes = self.costs, self.subject.bill.confusion.sum(axis=1)
        policies = [self.subject, *self.rivals]
        if costs.defers.any():
            if self.assessment is not None:
                policies.append(Policy("never_defer", "Never deferring", self.assessment.never_deferring))
            bills = (Bill.always(int(action), sizes, costs) for action in np.flatnonzero(costs.defers))
            policies.append(
                Policy("always_defer", "Always deferring", min(bills, key=lambda bill: bill.mean))
            )
        return [*policies, self.constant]

    def document(self, table_name: str) -> Document:
        costs, bill = self.costs, self.subject.bill
        sections = {
            "summary": Section(
                "Summary", None, self.facts, [self._finding(), *self._honesty()], charts=self._curve
            ),
            "baselines": self._baselines(),
            "confusion": confusion_section(bill.confusion, costs),
            "reliability": self._reliability(),
        }
        shown = ["baselines", "confusion", *["reliability"] * (self.assessment is not None)]
        return Document(
            f"The cost of decisions on {table_name}",
            self._finding(),
            self._summary(),
            sections,
            for_people=("summary", *shown),
            for_json=shown,
            for_csv="baselines",
            data={"rule": costs.rule, "classes": costs.classes, "actions": costs.actions},
            notes=self.notes,
        )

    def _summary(self) -> dict[str, Any]:
        bill = self.subject.bill
        return {
            "rows": bill.rows,
            "mean_cost": bill.mean,
            "mean_cost_low": bill.interval[0],
            "mean_cost_high": bill.interval[1],
            "expected_cost": self.assessment and self.assessment.expected_cost,
            "baseline_cost": self.constant.bill.mean,
            "deferred": bill.deferred,
            "deferral_rate": bill.deferred / bill.rows,
            "capacity": self.assessment and self.assessment.places,
            **self.figures,
        }

    def _finding(self) -> str:
        bill = self.subject.bill
        low, high = (figure(end, 3) for end in bill.interval)
        deferred = f", with {percent(bill.deferred / bill.rows)} deferred" * bool(self.costs.defers.any())
        places = self.assessment.places if self.assessment else None
        barred = ", which is to defer past the limit" * (
            places is not None and self.constant.bill.deferred > places
        )
        return (
            f"Over {counted(bill.rows, 'row')}, a row costs {figure(bill.mean)} "
            f"(95% interval {low} to {high})"
            f"{deferred}, against {figure(self.constant.bill.mean)} for the best constant action{barred}."
        )

    def _honesty(self) -> list[str]:
        if self.assessment is None:
            return []
        expected, (low, high) = self.assessment.expected_cost, self.subject.bill.interval
        verdict = (
            "too hopeful"
            if expected < low
            else "too cautious"
            if expected > high
            else "in line with the real cost"
        )
        return [f"The model's own probabilities expected {figure(expected)}, which is {verdict}."]

    def _baselines(self) -> Section:
        names, bills = [policy.name for policy in self.policies], [policy.bill for policy in self.policies]
        means, (lows, highs) = (
            [float(bill.mean) for bill in bills],
            np.array([bill.interval for bill in bills]).T,
        )
        fields = [
            own(None, "policy", [policy.key for policy in self.policies]),
            own("Deciding by", "name", names),
            own("Cost per row", "mean_cost", means),
            own("From", "mean_cost_low", lows, band="95% interval"),
            own("To", "mean_cost_high", highs, band="95% interval"),
            own("Deferred", "deferral_rate", [bill.deferred / bill.rows for bill in bills], share=True),
        ]
        bars = Bars(
            "Cost beside the baselines", "cost per row, with its 95% interval", names, means, lows, highs, 0
        )
        return Section("Cost beside the baselines", Table(fields), charts=[bars])

    def _reliability(self) -> Section:
        if self.assessment is None:
            return Section("Reliability", text=["Actions alone give no probabilities to check."])
        rows, claimed, true = self.assessment.reliability()
        what = self.costs.classes[1] if len(self.costs.classes) == 2 else "the likeliest class"
        fields = [
            own("Probability", "probability", claimed, share=True),
            own("Was true", "observed", true, share=True),
            own("Rows", "rows", rows),
        ]
        curve = Curves(
            "Reliability",
            f"probability given to {what}",
            "how often it was true",
            [Line("model", claimed, true)],
            True,
            diagonal=True,
        )
        return Section(f"Reliability of the probability of {what}", Table(fields), charts=[curve])

    def _curve(self) -> list[Chart]:
        if self.assessment is None or not self.assessment.outcomes.saving.any():
            return []
        bill = self.subject.bill
        point = ("as evaluated", bill.deferred / bill.rows, float(bill.mean))
        line = Line("real cost", *self.assessment.deferral_curve())
        return [
            Curves(
                "Cost against deferral", "share of rows deferred", "cost per row", [line], True, point=point
            )
        ]
