"""How the input was read, in words. Every summary opens with this."""

import numpy as np

from twd_cli.core.costs import CostMatrix, Stance
from twd_cli.core.thresholds import never_chosen, thresholds
from twd_cli.files.inputs import Inputs
from twd_cli.words import counted, exact, figure, listed

RULES = {
    "deferment": "accept one class, or defer",
    "min-risk": "take the action of least risk",
    "zhou": "POS, BND or NEG for each class",
    "yao": "POS, BND or NEG for each class",
}
SAME_UNITS = "No test is worth its price. Check that the prices and the costs are in the same units."


def table_facts(inputs: Inputs) -> list[tuple[str, str]]:
    roles, counts = inputs.table.roles, inputs.counts
    rows = counted(counts.rows, "row") + (f", counted in {roles.count}" if roles.count else "")
    sizes = [f"{name} ({size:,})" for name, size in zip(counts.classes, counts.class_sizes, strict=True)]
    facts = [
        ("Table", f"{inputs.table.table.name}: {rows}"),
        ("Attributes", listed(roles.attributes, 12) or "none"),
        ("Decision", f"{roles.decision}: {listed(sizes, 8)}"),
        ("Row names", listed(roles.row_names)),
        ("Not used", listed(roles.ignored, 12)),
        ("Binned", listed((f"{name} ({len(cuts) + 1})" for name, cuts in (inputs.cuts or {}).items()), 12)),
    ]
    return [fact for fact in facts if fact[1]]


def cost_facts(costs: CostMatrix, name: str) -> list[tuple[str, str]]:
    rule = ("Rule", f"{costs.rule}: {RULES[costs.rule]}")
    if not costs.priced:
        return [rule, ("Thresholds", f"{name}: POS if p ≥ α, NEG if p ≤ β")]
    return [rule, ("Costs", f"{name}: {telling_cost(costs)}")]


def reading_facts(inputs: Inputs) -> list[tuple[str, str]]:
    costs = inputs.given_costs
    return table_facts(inputs) + ([] if costs is None else cost_facts(costs, inputs.costs_name))


def reading_notes(inputs: Inputs) -> list[str]:
    """For stderr, so that they reach the user in every format."""
    roles = inputs.table.roles
    notes = list(inputs.notes)
    if roles.guessed:
        notes.append(
            f"Took {listed(roles.guessed)} as row names; --id none would keep every column as an attribute."
        )
    return notes


def cost_in_words(costs: CostMatrix, truth: int, action: int) -> str:
    choice, cost = costs.choices[action], exact(costs.cost(truth, action))
    if costs.rule == "yao":
        side = "in" if choice.target == truth else "out of"
        return f"{choice.name[:3]} for a row {side} the class costs {cost}"
    doing = (
        "deferring"
        if choice.name.lower() == "defer" and choice.stance is Stance.DEFER
        else f"deciding {choice.name}"
    )
    return f"{doing} when the truth is {costs.classes[truth]} costs {cost}"


def telling_cost(costs: CostMatrix) -> str:
    """The dearest mistake, which shows best whether the file was read the right way round."""
    mistakes = np.where(costs.stances == Stance.ACCEPT, costs.floats, -np.inf)
    truth, action = np.unravel_index(mistakes.argmax(), mistakes.shape)
    return cost_in_words(costs, int(truth), int(action))


def idle_actions(costs: CostMatrix, seen: np.ndarray | None = None) -> list[str]:
    """A sentence on the actions that no probability leads to, if there are any."""
    idle = never_chosen(costs, seen)
    if not idle:
        return []
    bounds = thresholds(costs)
    if bounds and bounds.deferring_never_pays and bounds.gamma is not None and costs.priced:
        return [
            f"Deferring never pays at these costs (α ≤ β), so it can never be chosen, "
            f"and γ = {figure(bounds.gamma)} decides."
        ]
    return [f"At these costs, {listed((costs.actions[action] for action in idle), 8)} can never be chosen."]
