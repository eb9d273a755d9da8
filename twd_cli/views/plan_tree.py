"""A plan as a tree that a person could follow."""

from textwrap import wrap

import numpy as np

from twd_cli.core.arrays import Ints, sum_by
from twd_cli.core.costs import Stance
from twd_cli.learn.plan import STOP
from twd_cli.render.chart_data import Flow
from twd_cli.render.document import Field, Section, Table, own
from twd_cli.views.plan import PlanView
from twd_cli.words import counted, figure, printable

PAGE_WIDTH = 80
NARROWEST_WORDS = 24
BLANK = "\u00a0"  # an indent that Markdown and HTML do not swallow
STEM, NO_STEM = f"│{BLANK}", BLANK * 2
MOST_OUTCOMES = 6  # in the chart


def tree_section(view: PlanView) -> Section:
    figures, classes, chances = view.figures(), view.use.costs.classes, view.decisions.membership
    support = [step.support for step in view.plan.steps]
    # One probability to a line keeps a deep tree within the screen.
    heading, chance = (
        (f"P({classes[1]})", chances[:, 1]) if len(classes) == 2 else ("P(top)", chances.max(axis=1))
    )
    beside = len(f"  {support[0]:>4,}  {heading:6}")
    lines, steps = _drawn(view, PAGE_WIDTH - beside)
    fields = [
        own("Result: what to do (price)", "line", lines),
        Field("Rows", [*support, None], index=steps, missing=""),
        Field(heading, np.append(chance, np.nan), index=steps, share=True, missing=""),
    ]
    text = (
        f"The mean row takes {figure(figures['expected_tests'], 2)} tests for "
        f"{figure(figures['expected_test_cost'])}, and costs {figure(figures['expected_cost'])} "
        "with its decision. That may flatter the plan: twd evaluate --test-costs gives the cost to expect."
    )
    remarks = [
        *["* also if the test gives no result. Rows: the training rows that came there."]
        * (len(support) > 1),
        *["P(top): the probability of the likeliest class. --show plan gives each class's."]
        * (len(classes) != 2),
    ]
    return Section("The plan", Table(fields), text=[text], remarks=remarks, charts=lambda: [_flow(view)])


def _drawn(view: PlanView, width: int) -> tuple[list[str], Ints]:
    """The lines, and each one's step. A long step is wrapped, and its further lines point past the last."""
    steps, lines, owners = view.plan.steps, list[str](), list[int]()
    indents = [""] * len(steps)  # [step] of its branches
    for number, place in enumerate(view.places):
        lead = ""
        if place.earlier is not None:
            above, last = indents[place.earlier], number == steps[place.earlier].branches[-1]
            lead, indents[number] = above + ("└ " if last else "├ "), above + (NO_STEM if last else STEM)
        room = max(width - len(lead) - len(STEM), NARROWEST_WORDS)
        first, *rest = wrap(_words(view, number), room, break_long_words=False, break_on_hyphens=False)
        hanging = indents[number] + (STEM if steps[number].onward else NO_STEM)
        lines += [lead + first, *(hanging + words for words in rest)]
        owners += [number, *[len(steps)] * len(rest)]
    return lines, np.array(owners)


def _words(view: PlanView, number: int) -> str:
    plan, step, place = view.plan, view.plan.steps[number], view.places[number]
    if step.attribute == STOP:
        choice = view.use.costs.choices[view.answer[number]]
        then = choice.name if choice.stance is Stance.DEFER else f"decide {choice.name}"
    else:
        name, price = plan.attributes[step.attribute].name, figure(plan.price(number), 6)
        then = f"test {name} ({price})" if plan.is_new_test(number) else f"look again at {name}"
    if place.earlier is None:
        return printable(then)
    attribute = plan.steps[place.earlier].attribute
    missing, allows = plan.attributes[attribute].missing, place.known[attribute]
    mark = "*" * bool(allows[missing] and allows[:missing].any())
    return printable(f"{view.condition(number, attribute)}{mark}: {then}")


def _flow(view: PlanView) -> Flow:
    stops = np.flatnonzero(view.plan.asks == STOP)
    tests = np.array([len(view.places[stop].known) for stop in stops])
    rows = np.array([view.plan.steps[stop].support for stop in stops])
    outcomes, outcome = view.use.costs.actions, view.decisions.action[stops]
    if len(outcomes) > MOST_OUTCOMES:
        outcomes, outcome = ("decided", "deferred"), view.decisions.deferred[stops].astype(np.int32)
    counts = range(tests.min(), tests.max() + 1)
    leaving = np.array([sum_by(outcome[tests == n], rows[tests == n], len(outcomes)) for n in counts])
    return Flow(
        "Training rows through the plan", [f"after {counted(n, 'test')}" for n in counts], outcomes, leaving
    )
