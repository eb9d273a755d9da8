"""A review team can take only so many rows, so defer those where deferring saves most."""

from dataclasses import dataclass, replace
from fractions import Fraction
from math import floor
from typing import Self

import numpy as np

from twd_cli.amounts import Amount, as_amount
from twd_cli.core.arrays import Bools, Floats, Ints
from twd_cli.core.costs import CostMatrix
from twd_cli.core.risk import Decisions, decide
from twd_cli.errors import UsageError

CURVE_POINTS = 101


@dataclass(frozen=True)
class Capacity:
    amount: Fraction
    is_share: bool

    @classmethod
    def of(cls, value: Amount, costs: CostMatrix) -> Self:
        """From "10%", a share below 1, or a whole number of rows."""
        if costs.per_class:
            raise UsageError(
                f"--capacity needs a cost for each row, which the {costs.rule} rule does not give.",
                "Give --costs a file with one action for each row.",
            )
        if not costs.defers.any():
            raise UsageError(
                "--capacity limits deferrals, but no action is known to be one.",
                "Name it with --defer ACTION.",
            )
        amount = as_amount(value, "capacity")
        is_share = str(value).strip().endswith("%") or 0 < amount < 1
        if amount < 0 or (amount > 1 if is_share else amount.denominator > 1):
            raise UsageError(f"--capacity takes a share such as 10%, or a whole number of rows, not {value}.")
        return cls(amount, is_share)

    def places(self, rows: int) -> int:
        return floor(self.amount * rows if self.is_share else self.amount)


def best_other_actions(decisions: Decisions, rows: Ints) -> Ints:
    """These rows' best actions if they may not be deferred."""
    others = np.flatnonzero(~decisions.costs.defers)
    return others[decide(decisions.beliefs[rows], decisions.costs.without_deferral()).action]


def savings(decisions: Decisions) -> Floats:
    """[row] what deferring saves; 0 for a row that would not be deferred anyway."""
    deferred = np.flatnonzero(decisions.deferred)
    saved = np.zeros(len(decisions.answers))
    saved[deferred] = (
        decisions.risk[deferred, best_other_actions(decisions, deferred)] - decisions.least_risk[deferred]
    )
    return saved


@dataclass(frozen=True, eq=False)
class Rationing:
    places: int
    wanted: int  # rows that would be deferred with no limit
    admitted: Bools  # [row]
    forgone: float  # the expected total that the limit costs
    next_saving: float  # what one more place would save
    curve_places: Ints
    curve_forgone: Floats

    def applied(self, decisions: Decisions, first_row: int) -> Decisions:
        """A batch's decisions within the limit."""
        refused = np.flatnonzero(
            decisions.deferred & ~self.admitted[first_row : first_row + len(decisions.answers)]
        )
        answers = decisions.answers.copy()
        answers[refused, 0] = best_other_actions(decisions, refused)
        return replace(decisions, answers=answers)


def ration(saved: Floats, capacity: Capacity) -> Rationing:
    """Among rows that save the same, the earlier are deferred."""
    places = capacity.places(len(saved))
    ranked = saved[saved > 0]
    ranked.sort()
    wanted, left_out = len(ranked), max(len(ranked) - places, 0)
    next_saving = float(ranked[left_out - 1]) if left_out else 0.0
    admitted = saved > next_saving
    if left_out:
        admitted[np.flatnonzero(saved == next_saving)[: places - int(admitted.sum())]] = True
    curve = np.unique(np.linspace(0, wanted, CURVE_POINTS).astype(np.int64))
    forgone = float(ranked[:left_out].sum())
    lost = np.append(0.0, np.cumsum(ranked, out=ranked))[wanted - curve]
    return Rationing(places, wanted, admitted, forgone, next_saving, curve, lost)
