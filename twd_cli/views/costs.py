"""`twd costs` as a Document: a cost file read back, and one to start from."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa

from twd_cli.core.arrays import exact_ratio
from twd_cli.core.costs import CostMatrix, Stance
from twd_cli.core.thresholds import (
    accepting_actions,
    likelihood_ratio_bound,
    never_chosen,
    rivals,
    sure_probability,
    thresholds,
)
from twd_cli.render.document import Document, Field, Section, Stream, Table, own
from twd_cli.views.decisions import region_map
from twd_cli.views.reading import cost_facts, cost_in_words, idle_actions, telling_cost
from twd_cli.words import exact, figure, listed

PriorsInOrder = tuple[Fraction, ...]

ROWS_AT_ONCE = 2000
MOST_IN_WORDS = 12


def costs_document(
    costs: CostMatrix, name: str, priors: PriorsInOrder | None, notes: Sequence[str]
) -> Document:
    idle = never_chosen(costs)
    # Yao's costs are the same for every class, so one question tells all.
    asked = range(3 if costs.rule == "yao" else len(costs.actions))
    names = [
        action.partition("(")[0] if costs.rule == "yao" else action for action in costs.actions[: len(asked)]
    ]
    finding = f"In {name}, {telling_cost(costs)}."

    def summary() -> Section:
        deferrals = [names[action] for action in asked if costs.defers[action]]
        facts = [
            *cost_facts(costs, name),
            ("Classes", listed(costs.classes, 12)),
            ("Deferral", listed(deferrals, 8) or "none; --defer ACTION names one"),
        ]
        text = [
            *_thresholds_in_words(costs),
            *(ratio_in_words(costs, priors) if priors else []),
            *idle_actions(costs),
        ]
        return Section("Summary", None, facts, text, charts=lambda: region_map(costs))

    return Document(
        f"The costs in {name}",
        finding,
        {"classes": len(costs.classes), "actions": len(asked), "parameters": len(costs.classes) * len(asked)},
        {
            "summary": summary,
            "matrix": lambda: _matrix(costs, names),
            "acceptance": lambda: _acceptance(costs, names),
            "surfaces": lambda: _surfaces(costs, names, idle),
        },
        for_people=("summary", "matrix", "acceptance", "surfaces"),
        for_json=("matrix", "acceptance", "surfaces"),
        for_csv="matrix",
        data={
            "rule": costs.rule,
            "classes": costs.classes,
            "actions": names,
            "thresholds": threshold_data(costs, priors),
            "never_chosen": [names[action] for action in idle if action in asked],
        },
        notes=notes,
    )


def starter_document(costs: CostMatrix, table: str, notes: Sequence[str]) -> Document:
    """CSV gives a cost file that twd reads."""
    finding = f"Costs to start from for {table}, in which {telling_cost(costs)}."
    sections = {"summary": Section("Summary", text=[finding]), "matrix": _matrix(costs, costs.actions)}
    summary = {"classes": len(costs.classes), "actions": len(costs.actions), "parameters": costs.units.size}
    data = {"rule": costs.rule, "classes": costs.classes, "actions": costs.actions}
    return Document(
        f"Costs for {table}", finding, summary, sections, tuple(sections), ("matrix",), "matrix", data, notes
    )


def threshold_data(costs: CostMatrix, priors: PriorsInOrder | None) -> dict[str, Any] | None:
    bounds = thresholds(costs)
    if bounds is None:
        return None
    values = {"alpha": bounds.alpha, "beta": bounds.beta, "gamma": bounds.gamma}
    data: dict[str, Any] = {"class": costs.classes[0], **values}
    if priors and len(priors) == 2:
        data["likelihood_ratio"] = {
            name: likelihood_ratio_bound(value, priors) for name, value in values.items()
        }
    return data


def _rule_in_words(costs: CostMatrix, quantity: str, alpha: str, beta: str, gamma: str) -> str:
    bounds = thresholds(costs)
    assert bounds is not None
    accept, reject = (
        ("POS", "NEG")
        if costs.rule == "yao"
        else (costs.actions[bounds.accept], costs.actions[bounds.reject])
    )
    if bounds.alpha is None or bounds.deferring_never_pays:
        return f"Decide {accept} if {quantity} is above {gamma}, and {reject} if it is below."
    return f"Decide {accept} if {quantity} ≥ {alpha}, {reject} if it is ≤ {beta}, and defer in between."


def _both(value: Fraction | None) -> str:
    if value is None:
        return "∞"
    return (
        figure(value)
        if exact(value) == figure(value) or value.denominator > 10**4
        else f"{value} ≈ {figure(value)}"
    )


def _thresholds_in_words(costs: CostMatrix) -> list[str]:
    bounds = thresholds(costs)
    if bounds is None:
        return []
    if bounds.gamma is None:
        undefined = "α, β and γ need deferring to cost no less than being right, and less than being wrong."
        if not _deferring_is_idle(costs):
            return [undefined]
        return [f"{undefined} Without it:", *_thresholds_in_words(costs.without_deferral())]
    named = zip("αβγ", (bounds.alpha, bounds.beta, bounds.gamma), strict=True)
    values = ", ".join(f"{letter} = {_both(value)}" for letter, value in named if value is not None)
    return [f"{values}.", _rule_in_words(costs, f"p({costs.classes[0]})", "α", "β", "γ")]


def _deferring_is_idle(costs: CostMatrix) -> bool:
    return costs.rule == "deferment" and int(costs.defers.argmax()) in never_chosen(costs)


def ratio_in_words(costs: CostMatrix, priors: PriorsInOrder) -> list[str]:
    bounds = thresholds(costs)
    if bounds is None or len(priors) != 2:
        return []
    if bounds.gamma is None:
        return ratio_in_words(costs.without_deferral(), priors) if _deferring_is_idle(costs) else []
    limits = (
        _both(likelihood_ratio_bound(value, priors)) for value in (bounds.alpha, bounds.beta, bounds.gamma)
    )
    ratio = f"the likelihood ratio p(x | {costs.classes[0]}) / p(x | {costs.classes[1]})"
    return [_rule_in_words(costs, ratio, *limits)]


def _matrix(costs: CostMatrix, names: Sequence[str]) -> Section:
    units, index = np.unique(costs.units[:, : len(names)].T, return_inverse=True)
    values = exact_ratio(units, np.ones(1, dtype=np.int64), costs.scale)
    written = pa.array([exact(Fraction(unit, costs.scale)) for unit in units.tolist()])
    corner = "actual" if "true" in map(str.lower, names) else "true"
    fields = [Field("Truth", costs.classes, corner, ("class",))] + [
        Field(name, values, name, ("costs", name), column, "Cost of deciding", written=written)
        for name, column in zip(names, index.reshape(len(names), -1), strict=True)
    ]
    cells = [
        (truth, action) for action in range(len(names)) for truth in np.flatnonzero(costs.units[:, action])
    ]
    words = [cost_in_words(costs, int(truth), action) for truth, action in cells[: MOST_IN_WORDS + 1]]
    remarks = [f"{text[0].upper()}{text[1:]}." for text in words] if len(words) <= MOST_IN_WORDS else []
    return Section("Costs", Table(fields, "classes"), remarks=remarks)


def _acceptance(costs: CostMatrix, names: Sequence[str]) -> Section:
    pairs = [(action, target) for action, target in accepting_actions(costs) if action < len(names)]
    fields = [
        own("Class", "class", pa.array([costs.classes[target] for _, target in pairs], pa.string())),
        own("Action", "action", pa.array([names[action] for action, _ in pairs], pa.string())),
        own(
            "From probability",
            "probability",
            [sure_probability(costs, *pair) for pair in pairs],
            missing="never",
        ),
    ]
    remarks = ["That is, however the rest of the probability is spread; some spreads need less."]
    return Section(
        "When each class is accepted", Table(fields, "classes"), remarks=remarks * (len(costs.classes) > 2)
    )


def _surfaces(costs: CostMatrix, names: Sequence[str], idle: Sequence[int]) -> Section:
    live = set(range(len(names))).difference(idle)

    def parts() -> Iterator[Table]:
        # Deferring comes first: its surfaces are the ones that bound the regions.
        actions = sorted(live, key=lambda action: (costs.stances[action] != Stance.DEFER, action))
        rank = {action: place for place, action in enumerate(actions)}
        pairs = (
            (b, a) if costs.defers[a] else (a, b)
            for a in actions
            for b in rivals(costs, a)
            if rank.get(b, -1) > rank[a]
        )
        first = True
        while (some := list(islice(pairs, ROWS_AT_ONCE))) or first:
            first = False
            yield Table(
                [
                    own("Between", "action", pa.array([names[a] for a, _ in some], pa.string())),
                    own("and", "other", pa.array([names[b] for _, b in some], pa.string())),
                    own(
                        "The risks are equal where",
                        "equation",
                        pa.array([_equation(costs, *pair) for pair in some], pa.string()),
                        prose=True,
                    ),
                ],
                "surfaces",
            )

    return Section("Decision surfaces", Stream(parts))


def _equation(costs: CostMatrix, action: int, other: int) -> str:
    difference = costs.units[:, action] - costs.units[:, other]

    def side(units: np.ndarray) -> str:
        terms = [(Fraction(int(units[k]), costs.scale), costs.classes[k]) for k in np.flatnonzero(units > 0)]
        return (
            " + ".join(f"{'' if weight == 1 else exact(weight) + '·'}p({name})" for weight, name in terms)
            or "0"
        )

    return f"{side(difference)} = {side(-difference)}"
