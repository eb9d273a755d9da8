"""Limits on an outcome's figures, for CI."""

from dataclasses import dataclass
from fractions import Fraction

from twd_cli.amounts import Amount, as_amount
from twd_cli.core.kernel import TIE_TOLERANCE
from twd_cli.decisions.outcome import Gated, Outcome, Watched
from twd_cli.errors import UsageError
from twd_cli.words import figure, flag_name

WATCHING = ("max_psi", "max_unseen")  # the gates of `monitor`


@dataclass(frozen=True)
class Verdict:
    gate: str
    name: str
    value: Fraction | float
    limit: Fraction

    @property
    def passed(self) -> bool:
        slack = abs(self.limit) * Fraction(TIE_TOLERANCE) if isinstance(self.value, float) else 0
        return bool(self.value <= self.limit + slack)

    def __str__(self) -> str:
        digits = next(
            (d for d in (4, 8) if figure(self.value, d) != figure(self.limit, d) or self.passed), 17
        )
        outcome, relation = ("passed", "within") if self.passed else ("failed", "above")
        limit = f"{flag_name(self.gate)} {figure(self.limit, digits)}"
        return f"Gate {outcome}: {self.name} is {figure(self.value, digits)}, {relation} {limit}."


def gated(outcome: Outcome, gate: str) -> Gated:
    """The outcome, if this gate could fail on it. This reads no rows."""
    never = f"{flag_name(gate)} could never fail here"
    if not isinstance(outcome, Gated) or gate in WATCHING:
        raise UsageError(f"{never}: this command does not measure it.")
    if gate == "max_cost":
        outcome.costs.require_one_action("--max-cost")
    if gate == "max_deferral" and not outcome.costs.defers.any():
        raise UsageError(f"{never}: no action is known to be a deferral. Name it with --defer ACTION.")
    return outcome


def verdict(outcome: Outcome, gate: str, limit: Amount) -> Verdict:
    if gate in WATCHING and isinstance(outcome, Watched):
        return Verdict(
            gate, *(outcome.gated_psi if gate == "max_psi" else outcome.gated_unseen), as_amount(limit, gate)
        )
    figures = gated(outcome, gate).summary
    if gate == "max_cost":
        return Verdict(gate, *gated(outcome, gate).gated_cost, as_amount(limit, gate))
    name, value = {
        "max_deferral": ("the share of rows deferred", gated(outcome, gate).gated_deferral),
        "max_conflicts": ("the number of rows in conflict", figures.get("conflicts", 0)),
    }[gate]
    return Verdict(gate, name, value, as_amount(limit, gate))
