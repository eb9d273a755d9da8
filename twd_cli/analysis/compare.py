"""Several rules on one table, priced on one matrix; and one action's cost swept over a range."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from twd_cli.analysis.classification import Classification
from twd_cli.core.arrays import Bools, exact_product
from twd_cli.core.costs import CostMatrix, Stance
from twd_cli.core.counts import Counts
from twd_cli.core.pricing import counterpart_actions, in_sample_cost, leave_one_out_cost
from twd_cli.core.risk import decide


@dataclass(frozen=True)
class Contender:
    name: str
    outcome: Classification
    parameters: int
    mean_cost: Fraction | None  # on the common matrix; None if that has no price for one of its actions
    loo_mean_cost: Fraction | None

    @property
    def deferred(self) -> int:
        """A conflict needs a person too."""
        return self.outcome.deferred + self.outcome.conflicts


def contend(
    name: str, counts: Counts, given: CostMatrix, places: Sequence[int | None], common: CostMatrix | None
) -> Contender:
    """`places` says where each of the given costs' classes stands among those of `counts`."""
    parameters = (6 if given.priced else 2) if given.rule == "yao" else given.units.size
    rule = given.on(counts.classes, places)
    outcome = Classification(counts, rule)
    if common is None or -1 in counterpart_actions(rule, common):
        return Contender(name, outcome, parameters, None, None)
    groups = counts.groups
    return Contender(
        name,
        outcome,
        parameters,
        in_sample_cost(groups, rule, common),
        leave_one_out_cost(groups, rule, common),
    )


def swept_classes(costs: CostMatrix, action: int) -> Bools:
    """[class] whether a sweep sets this cost: every class for a deferral, else those it is wrong for."""
    choice = costs.choices[action]
    if choice.stance is Stance.DEFER:
        return np.ones(len(costs.classes), dtype=bool)
    if choice.target is not None:
        return np.asarray(np.arange(len(costs.classes)) != choice.target)
    return np.asarray(costs.units[:, action] > costs.units.min(axis=1))


def with_cost(costs: CostMatrix, action: int, value: Fraction) -> CostMatrix:
    rows = costs.fractions()
    for truth in np.flatnonzero(swept_classes(costs, action)):
        rows[truth][action] = value
    return CostMatrix.of(costs.rule, costs.classes, costs.choices, rows)


def sweep(counts: Counts, costs: CostMatrix, action: int, values: Sequence[Fraction]) -> list[Classification]:
    return [Classification(counts, with_cost(costs, action, value)) for value in values]


@dataclass(frozen=True)
class Flip:
    """Below `value` these groups take the swept action, and above it `other`."""

    value: Fraction
    other: int
    groups: int
    rows: int
    first_group: int


def flips(counts: Counts, costs: CostMatrix, action: int, low: Fraction, high: Fraction) -> list[Flip]:
    """The exact costs, within the range, at which some group changes its action."""
    groups, swept = counts.groups, swept_classes(costs, action)
    others = [other for other in range(len(costs.choices)) if other != action]
    best = decide(groups.patterns, costs.only(others))
    least = np.take_along_axis(best.weighed, best.answers, axis=1)[:, 0].tolist()
    fixed = exact_product(groups.patterns * ~swept, costs.units[:, action]).tolist()
    moving = groups.patterns[:, swept].sum(axis=1).tolist()
    sizes, first = groups.pooled.sum(axis=1).tolist(), np.unique(groups.pattern, return_index=True)[1]
    found: dict[tuple[Fraction, int], list[int]] = {}
    for pattern in np.flatnonzero(moving).tolist():
        value = Fraction(least[pattern] - fixed[pattern], moving[pattern] * costs.scale)
        if low <= value <= high:
            totals = found.setdefault((value, others[best.action[pattern]]), [0, 0, int(first[pattern])])
            totals[0] += int(groups.repeats[pattern])
            totals[1] += sizes[pattern]
    return [Flip(*key, *totals) for key, totals in sorted(found.items())]
