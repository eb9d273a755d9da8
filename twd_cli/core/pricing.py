"""What a rule's decisions on a table cost: on the rows given, and leaving each row out."""

from fractions import Fraction

import numpy as np

from twd_cli.core.arrays import Ints, exact_product, slices
from twd_cli.core.bill import Bill
from twd_cli.core.costs import CostMatrix, Stance
from twd_cli.core.counts import Groups
from twd_cli.core.kernel import best_constant, cheapest, cheapest_without


def in_sample_cost(groups: Groups, rule: CostMatrix, prices: CostMatrix | None = None) -> Fraction:
    """Mean cost when each group is decided by `rule` and charged by `prices` (the rule's own by default)."""
    prices = prices or rule
    answers, _ = cheapest(exact_product(groups.patterns, rule.units), rule)
    pattern, truth = np.nonzero(groups.patterns)
    return _mean_cost(groups, pattern, truth, as_actions(answers, rule, prices)[pattern], prices)


def leave_one_out_cost(groups: Groups, rule: CostMatrix, prices: CostMatrix | None = None) -> Fraction:
    """Mean cost when each row is decided without its own label.

    A row alone in its group has nothing left to go on, so it gets the best constant action.
    """
    prices = prices or rule
    weighed = exact_product(groups.patterns, rule.units)
    pattern, truth = np.nonzero(groups.patterns)
    actions = np.empty(len(pattern), dtype=np.int64)
    for part in slices(len(pattern), len(rule.choices)):
        answers, _ = cheapest_without(weighed[pattern[part]], truth[part], rule)
        actions[part] = as_actions(answers, rule, prices)
    alone = groups.patterns.sum(axis=1) == 1
    actions[alone[pattern]] = best_constant(groups.pooled.sum(axis=0), prices)[0]
    return _mean_cost(groups, pattern, truth, actions, prices)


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


def _mean_cost(groups: Groups, pattern: Ints, truth: Ints, actions: Ints, prices: CostMatrix) -> Fraction:
    return Bill.of(truth, actions, groups.pooled[pattern, truth], prices).mean
