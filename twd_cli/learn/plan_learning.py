"""Learning a plan: which test to order next, and when to stop."""

from dataclasses import replace

import numpy as np

from twd_cli.analysis.price_list import PriceList
from twd_cli.core.arrays import Bools, sum_by
from twd_cli.core.costs import CostMatrix
from twd_cli.core.counts import Counts
from twd_cli.learn.plan import STOP, Plan, Step
from twd_cli.learn.plan_population import Population
from twd_cli.learn.plan_search import PlanSearch, Tree

DIGITS = 6  # of the probabilities


def learn_plan(counts: Counts, population: Population, costs: CostMatrix, prices: PriceList) -> Plan:
    """`population` was made from `counts`."""
    steps: list[Step] = []
    _lay_out(PlanSearch(population, costs.floats, prices).best(), population, {}, steps)
    used = sorted({step.attribute for step in steps} - {STOP})
    attributes = tuple(population.attributes[attribute] for attribute in used)
    plan = Plan(
        attributes,
        counts.class_sizes,
        prices.project([attribute.name for attribute in attributes]),
        tuple(replace(s, attribute=used.index(s.attribute)) if s.onward else s for s in steps),
    )
    return _with_support(plan, counts)


def _lay_out(tree: Tree, population: Population, possible: dict[int, Bools], steps: list[Step]) -> int:
    """Add the tree's steps, each before those that follow it, and give the number of its first."""
    number = len(steps)
    steps.append(Step(0, (tree.mass / tree.mass.sum()).round(DIGITS)))
    if tree.cut:
        attribute = tree.cut.attribute
        slot_of = population.slot_of[attribute]
        onward = np.full(len(slot_of), STOP)
        reaching = possible.get(attribute, np.ones(len(slot_of), dtype=bool))
        branches = _branches(tree, attribute, reaching, population)
        for levels, branch in sorted(branches, key=lambda pair: int(pair[0].argmax())):
            onward[levels] = _lay_out(branch, population, possible | {attribute: levels}, steps)
        # Levels that an earlier look has ruled out never come here.
        onward[~reaching] = number + 1
        steps[number] = replace(steps[number], attribute=attribute, onward=tuple(onward.tolist()))
    return number


def _branches(tree: Tree, attribute: int, levels: Bools, population: Population) -> list[tuple[Bools, Tree]]:
    """Cuts of one attribute that follow each other are one step with several branches."""
    if not tree.cut or tree.cut.attribute != attribute:
        return [(levels, tree)]
    first = tree.cut.first_side[population.slot_of[attribute]]
    return [
        branch
        for side, subtree in zip((first, ~first), tree.sides, strict=True)
        for branch in _branches(subtree, attribute, levels & side, population)
    ]


def _with_support(plan: Plan, counts: Counts) -> Plan:
    support = sum_by(plan.follow(counts.attributes, len(counts.weights)), counts.weights, len(plan.steps))
    for number in reversed(range(len(plan.steps))):
        support[number] += support[list(set(plan.steps[number].onward))].sum()
    steps = (replace(step, support=rows) for step, rows in zip(plan.steps, support.tolist(), strict=True))
    return replace(plan, steps=tuple(steps))
