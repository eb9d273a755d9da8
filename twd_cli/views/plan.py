"""A plan as a tree that a person could follow."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from twd_cli.analysis.price_list import require_cost_per_row
from twd_cli.core.arrays import Bools, Floats, Ints, sum_by
from twd_cli.core.costs import Stance
from twd_cli.core.risk import Decisions, decide
from twd_cli.files.model_use import ModelUse
from twd_cli.learn.plan import STOP, Plan
from twd_cli.render.chart_data import Flow
from twd_cli.render.document import Field, Section, Table, own
from twd_cli.views.conditions import condition_words
from twd_cli.views.decisions import membership_fields
from twd_cli.words import counted, figure

BLANK = "\u00a0"  # an indent that Markdown and HTML do not swallow
MOST_OUTCOMES = 6  # in the chart


@dataclass(frozen=True)
class Place:
    """Where a step stands in the tree."""

    earlier: int | None
    known: dict[int, Bools]  # for each attribute tested on the way, the levels that lead here
    indent: str = ""  # of its own branches
    twig: str = ""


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
                below, twig = (BLANK * 2, "└ ") if later == step.branches[-1] else (f"│{BLANK}", "├ ")
                known = here.known | {step.attribute: levels}
                places[later] = Place(number, known, here.indent + below, here.indent + twig)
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

    def _line(self, number: int) -> str:
        step, place, costs = self.plan.steps[number], self.places[number], self.use.costs
        if step.attribute == STOP:
            choice = costs.choices[self.answer[number]]
            then = choice.name if choice.stance is Stance.DEFER else f"decide {choice.name}"
        else:
            name = self.plan.attributes[step.attribute].name
            price = figure(self.plan.price(number), 6)
            then = f"test {name} ({price})" if self.plan.is_new_test(number) else f"look again at {name}"
        if place.earlier is None:
            return then
        attribute = self.plan.steps[place.earlier].attribute
        levels, allows = self.plan.attributes[attribute], place.known[attribute]
        mark = "*" * bool(allows[levels.missing] and allows[: levels.missing].any())
        return f"{place.twig}{self.condition(number, attribute)}{mark}: {then}"

    def section(self) -> Section:
        plan, figures, numbers = self.plan, self.figures(), range(len(self.plan.steps))
        earlier = [None if place.earlier is None else place.earlier + 1 for place in self.places]
        chances = membership_fields(self.decisions)
        fields = [
            Field("Result: what to do (price)", [self._line(number) for number in numbers]),
            own(None, "step", [number + 1 for number in numbers]),
            own(None, "after", pa.array(earlier, pa.int64())),
            own(None, "if", self.paths),
            own(None, "action", self.answers, index=self.answer),
            own(None, "price", [plan.price(number) for number in numbers]),
            own("Rows", "support", [step.support for step in plan.steps]),
            own(None, "test_cost", self.paid),
            own(None, "risk", self.risks),
            *(replace(field, label=None) for field in chances),
            *self._chance_fields(),
        ]
        text = (
            f"The mean row takes {figure(figures['expected_tests'], 2)} tests for "
            f"{figure(figures['expected_test_cost'])}, and costs {figure(figures['expected_cost'])} "
            "with its decision. That flatters the plan: twd evaluate --test-costs gives the cost to expect."
        )
        remarks = ["* also if the test gives no result. Rows: the training rows that came there."]
        remarks *= len(plan.steps) > 1
        return Section("The plan", Table(fields), text=[text], remarks=remarks, charts=self._flow)

    def _chance_fields(self) -> list[Field]:
        """One figure to a line keeps a deep tree within the screen."""
        classes, chances = self.use.costs.classes, self.decisions.membership
        if len(classes) == 2:
            return [Field(f"P({classes[1]})", chances[:, 1], share=True)]
        return [
            Field("Likeliest", classes, index=chances.argmax(axis=1)),
            Field("P", chances.max(axis=1), share=True),
        ]

    def _flow(self) -> list[Flow]:
        stops = np.flatnonzero(self.plan.asks == STOP)
        tests = np.array([len(self.places[stop].known) for stop in stops])
        rows = np.array([self.plan.steps[stop].support for stop in stops])
        outcomes, outcome = self.use.costs.actions, self.decisions.action[stops]
        if len(outcomes) > MOST_OUTCOMES:
            outcomes, outcome = ("decided", "deferred"), self.decisions.deferred[stops].astype(np.int32)
        counts = range(tests.min(), tests.max() + 1)
        leaving = np.array([sum_by(outcome[tests == n], rows[tests == n], len(outcomes)) for n in counts])
        stages = [f"after {counted(count, 'test')}" for count in counts]
        return [Flow("Training rows through the plan", stages, outcomes, leaving)]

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
