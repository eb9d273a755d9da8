"""Any rule as one action for each row, so that it can be priced."""

from dataclasses import replace
from fractions import Fraction

import numpy as np

from twd_cli.core.arrays import Ints
from twd_cli.core.costs import STATEMENTS, CostMatrix, Stance, error_costs
from twd_cli.errors import UsageError
from twd_cli.words import exact


def as_actions(answers: Ints, rule: CostMatrix, prices: CostMatrix) -> Ints:
    """Each row's answers as one action of `prices`: exactly one POS accepts, anything else defers."""
    if rule is prices:
        return answers[:, 0]
    counterparts = np.array(counterpart_actions(rule, prices))
    if not rule.per_class:
        return np.asarray(counterparts[answers[:, 0]])
    accepted = rule.stances[answers] == Stance.ACCEPT
    only = np.take_along_axis(answers, accepted.argmax(axis=1)[:, None], axis=1)[:, 0]
    return np.where(accepted.sum(axis=1) == 1, counterparts[only], prices.defers.argmax())


def counterpart_actions(rule: CostMatrix, prices: CostMatrix) -> list[int]:
    """[action of `rule`] the one of `prices` that does the same, or -1. Both list the same classes."""
    named = {name.lower(): index for index, name in enumerate(prices.actions)}
    deferral = int(prices.defers.argmax()) if prices.defers.any() else -1
    found = []
    for choice in rule.choices:
        if choice.stance is not Stance.ACCEPT:
            found.append(named.get(choice.name.lower(), deferral))
        elif choice.target is not None:
            found.append(prices.accepting.get(choice.target, -1))
        else:
            found.append(named.get(choice.name.lower(), -1))
    return found


def priced_by(rule: CostMatrix, prices: CostMatrix) -> CostMatrix:
    """The prices, with the actions that the rule takes. Both list the same classes."""
    if prices.per_class or -1 in counterpart_actions(rule, prices):
        raise UsageError(
            f"{prices.name} cannot price the decisions of {rule.name}.",
            "It needs one action for each class, and one that defers.",
        )
    return replace(prices, decider=rule)


def own_prices(rule: CostMatrix) -> CostMatrix:
    """For a rule that asks about each class: what accepting one class, or deferring, costs by its own losses.

    Accepting a class is POS for it and NEG for the others, and deferring is BND for all. Bare thresholds have
    no losses, so a mistake costs 1, and deferring the 1 − α at which that threshold is the best.
    """
    prices = error_costs(rule.classes, 1, 1)
    if not rule.priced:
        deferring = 1 - Fraction(int(rule.units[:, 0].max()), rule.scale)
        name = f"a mistake at 1 and deferring at {exact(deferring)}"
        return replace(error_costs(rule.classes, 1, deferring), name=name)
    pos, bnd, neg = (rule.units[:, word :: len(STATEMENTS)].astype(object) for word in range(len(STATEMENTS)))
    if rule.questions < len(rule.classes):
        accepting = np.hstack([neg, pos] if rule.choices[0].target else [pos, neg])
    else:
        accepting = pos + neg.sum(axis=1, keepdims=True) - neg
    rows = [
        [Fraction(unit, rule.scale) for unit in row]
        for row in np.column_stack([accepting, bnd.sum(axis=1)]).tolist()
    ]
    return replace(CostMatrix.of("deferment", rule.classes, prices.choices, rows), name=rule.name)


def with_one_action(rule: CostMatrix) -> CostMatrix:
    return priced_by(rule, own_prices(rule)) if rule.per_class else rule
