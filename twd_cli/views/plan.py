"""What each step of a plan knows, answers and costs, under the costs in use."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from twd_cli.analysis.price_list import require_cost_per_row
from twd_cli.core.arrays import Bools, Floats, Ints
from twd_cli.core.risk import Decisions, decide
from twd_cli.files.model_use import ModelUse
from twd_cli.learn.plan import STOP, Plan
from twd_cli.render.document import Section, Table, own
from twd_cli.views.conditions import condition_words
from twd_cli.views.decisions import membership_fields
from twd_cli.words import counted


@dataclass(frozen=True)
class Place:
    """Where a step stands in the tree."""

    earlier: int | None
    known: dict[int, Bools]  # for each attribute tested on the way, the levels that lead here


@dataclass(frozen=True, eq=False)
class PlanView:
    plan: Plan
    use: ModelUse

    def __post_init__(self) -> None:
        require_cost_per_row(self.use.costs)

    @cached_property
    def decisions(self) -> Decisions:
        """[step] what stopping there would lead to."""
        return decide(self.use.reordered(self.plan.chances), self.use.costs)

    @cached_property
    def paid(self) -> Floats:
        return np.array(self.plan.paid, dtype=np.float64)

    @cached_property
    def risks(self) -> Floats:
        """[step] what a row there is still expected to cost: further tests, and the decision."""
        ahead = self.plan.expected(self.paid + self.decisions.least_risk) - self.paid
        return np.where(self.plan.asks == STOP, self.decisions.least_risk, ahead)

    @cached_property
    def answers(self) -> list[str]:
        """The actions, and then TEST for each attribute."""
        return [*self.use.costs.actions, *(f"TEST({attribute.name})" for attribute in self.plan.attributes)]

    @cached_property
    def answer(self) -> Ints:
        """[step] → `answers`."""
        return np.where(
            self.plan.asks == STOP, self.decisions.action, len(self.use.costs.actions) + self.plan.asks
        )

    @cached_property
    def places(self) -> list[Place]:
        places = [Place(None, {})] * len(self.plan.steps)
        for number, step in enumerate(self.plan.steps):
            here = places[number]
            for later in step.branches:
                levels = (np.array(step.onward) == later) & here.known.get(step.attribute, True)
                places[later] = Place(number, here.known | {step.attribute: levels})
        return places

    def condition(self, step: int, attribute: int) -> str:
        levels, allows = self.plan.attributes[attribute], self.places[step].known[attribute]
        if not allows[: levels.missing].any():
            return f"{levels.name} has {'no result' if allows[levels.missing] else 'a new value'}"
        return condition_words(levels, allows & (np.arange(levels.size) < levels.missing))

    @cached_property
    def paths(self) -> list[str]:
        """[step] the results that lead there."""
        return [
            " and ".join(self.condition(n, a) for a in place.known) for n, place in enumerate(self.places)
        ]

    def size(self) -> str:
        stops = int((self.plan.asks == STOP).sum())
        return (
            f"A plan with {counted(stops, 'way')} through it" if stops > 1 else "A plan that orders no test"
        )

    def figures(self) -> dict[str, Any]:
        tests = [len(place.known) for place in self.places]
        return {
            "steps": len(self.plan.steps),
            "expected_tests": self.plan.expected(np.array(tests))[0],
            "expected_test_cost": self.plan.expected(self.paid)[0],
            "expected_cost": self.risks[0],
        }

    def steps_section(self) -> Section:
        plan, numbers = self.plan, range(len(self.plan.steps))
        earlier = [None if place.earlier is None else place.earlier + 1 for place in self.places]
        fields = [
            own("Step", "step", [number + 1 for number in numbers]),
            own(None, "after", pa.array(earlier, pa.int64())),
            own("If", "if", self.paths, prose=True),
            own("Then", "action", self.answers, index=self.answer),
            own(None, "price", [plan.price(number) for number in numbers]),
            own("Rows", "support", [step.support for step in plan.steps]),
            own("Paid", "test_cost", self.paid),
            own("Risk", "risk", self.risks),
            *membership_fields(self.decisions),
        ]
        return Section("Steps", Table(fields, "steps"))

    def tests_section(self) -> Section:
        plan = self.plan
        tests = range(len(plan.attributes))
        taken = [plan.expected(np.array([test in place.known for place in self.places]))[0] for test in tests]
        prices, grouped = plan.prices.prices, bool(plan.prices.groups)
        fields = [
            own("Test", "attribute", pa.array([price.test for price in prices], pa.string())),
            own("Price", "price", [price.full for price in prices]),
            own(
                "Group" if grouped else None,
                "group",
                pa.array([price.group for price in prices], pa.string()),
            ),
            own(
                "In group" if grouped else None,
                "price_in_group",
                [p.in_group if p.group else None for p in prices],
            ),
            own("Ordered for", "share", taken, share=True),
        ]
        return Section("Tests" if prices else "", Table(fields))
