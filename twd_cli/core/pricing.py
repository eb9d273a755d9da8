"""What a rule's decisions on a table cost: on the rows given, and leaving each row out."""

from fractions import Fraction
from typing import NamedTuple

import numpy as np

from twd_cli.core.arrays import Ints, exact_product, slices
from twd_cli.core.bill import Bill
from twd_cli.core.costs import CostMatrix, Stance
from twd_cli.core.counts import Groups
from twd_cli.core.kernel import cheapest


def in_sample_cost(groups: Groups, rule: CostMatrix, prices: CostMatrix | None = None) -> Fraction:
    """Mean cost when each group is decided by `rule` and charged by `prices` (the rule's own by default)."""
    prices = prices or rule
    answers, _ = cheapest(exact_product(groups.patterns, rule.units), rule)
    pattern, truth = np.nonzero(groups.patterns)
    return Bill.of(
        truth, as_actions(answers, rule, prices)[pattern], groups.pooled[pattern, truth], prices
    ).mean


class LeftOut(NamedTuple):
    """[case] rows to price, each decided without its own label."""

    pattern: Ints  # of its group
    truth: Ints
    rows: Ints
    together: Ints  # how many rows leave the counts with one of them: itself and its copies

    @classmethod
    def every_row(cls, groups: Groups) -> "LeftOut":
        pattern, truth = np.nonzero(groups.patterns)
        return cls(pattern, truth, groups.pooled[pattern, truth], np.ones(len(pattern), dtype=np.int64))


def leave_one_out_bill(
    groups: Groups, rule: CostMatrix, prices: CostMatrix | None = None, cases: LeftOut | None = None
) -> Bill:
    """A row alone in its group has nothing left to go on, so it gets the rule's best constant action."""
    prices, cases = prices or rule, cases or LeftOut.every_row(groups)
    actions, sizes = np.empty(len(cases.rows), dtype=np.int64), groups.pooled.sum(axis=0)
    for part in slices(len(actions), max(rule.units.shape)):
        rest = groups.patterns[cases.pattern[part]]
        rest[np.arange(len(rest)), cases.truth[part]] -= cases.together[part]
        rest[~rest.any(axis=1)] = sizes
        actions[part] = as_actions(cheapest(exact_product(rest, rule.units), rule)[0], rule, prices)
    return Bill.of(cases.truth, actions, cases.rows, prices)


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
