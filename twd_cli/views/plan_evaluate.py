"""What tests and decisions cost together, beside the baselines."""

from dataclasses import replace
from functools import cached_property

from twd_cli.learn.plan_assessment import PaidBill
from twd_cli.render.document import Document, Section, Table, now, own
from twd_cli.views.evaluate import EvaluateView, Policy

POLICIES = {
    "model": "The plan",
    "no_tests": "No tests",
    "all_tests": "All tests",
    "fixed_set": "Best fixed set",
}


class PlanEvaluateView(EvaluateView):
    @cached_property
    def policies(self) -> list[Policy]:
        return [
            self.subject,
            *(self.rivals or [replace(self.constant, key="no_tests", name=POLICIES["no_tests"])]),
        ]

    def document(self, table_name: str) -> Document:
        plain, bills = super().document(table_name), [policy.bill for policy in self.policies]
        tests = [bill.tests if isinstance(bill, PaidBill) else 0.0 for bill in bills]
        decisions = [bill.mean - paid for bill, paid in zip(bills, tests, strict=True)]
        baselines: Section = now(plain.sections["baselines"])
        assert isinstance(baselines.table, Table)
        key, name, total, *others = baselines.table.fields
        fields = [
            key,
            name,
            own("Tests", "mean_test_cost", tests, band="Cost per row"),
            own("Decisions", "mean_decision_cost", decisions, band="Cost per row"),
            replace(total, label="Total", band="Cost per row"),
            *others,
            own(None, "standard_error", [bill.standard_error for bill in bills]),
        ]
        figures = {
            "mean_test_cost": tests[0],
            "mean_decision_cost": decisions[0],
            "standard_error": bills[0].standard_error,
            **{f"{policy.key}_cost": policy.bill.mean for policy in self.policies[1:]},
        }
        return replace(
            plain,
            summary={**now(plain.summary), **figures},
            sections={**plain.sections, "baselines": replace(baselines, table=Table(fields))},
        )
