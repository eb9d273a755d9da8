"""`twd compare` as a Document."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
import pyarrow as pa

from twd_cli.analysis.classification import Classification
from twd_cli.analysis.compare import Contender, Flip
from twd_cli.core.costs import CostMatrix
from twd_cli.core.pricing import in_sample_cost
from twd_cli.core.risk import best_constant
from twd_cli.files.inputs import Inputs
from twd_cli.render.chart_data import Bars, Chart, Curves, Line
from twd_cli.render.document import Document, Field, Lazy, Section, Table, own
from twd_cli.views.reading import reading_notes, table_facts, telling_cost
from twd_cli.words import counted, exact, figure, percent


@dataclass(frozen=True, eq=False)
class Sweep:
    costs: CostMatrix
    action: int
    values: Sequence[Fraction]
    outcomes: Sequence[Classification]
    flips: Sequence[Flip]


def compare_document(inputs: Inputs, contenders: Sequence[Contender], sweep: Sweep | None) -> Document:
    """`inputs` holds the common matrix, if there is one."""
    counts, common = inputs.counts, inputs.given_costs
    baseline = common and best_constant(counts.class_sizes, common)
    facts = table_facts(inputs)
    if common and baseline:
        facts.append(("Priced on", f"{inputs.costs_name}: {telling_cost(common)}"))
        facts.append(
            ("Baseline", f"always choosing {common.actions[baseline[0]]} costs {figure(baseline[1])} a row")
        )
    finding = _sweep_finding(sweep) if sweep else _finding(contenders)
    sections: dict[str, Lazy[Section]] = {
        "summary": Section("Summary", None, facts, [finding]),
        "rules": _rules(contenders),
    }
    if sweep:
        sections |= {"sweep": _steps(sweep), "flips": _flips(sweep)}
    shown = [name for name in sections if name != "rules" or not sweep or len(contenders) > 1]
    return Document(
        f"Rules compared on {inputs.table.table.name}",
        finding,
        {"rows": counts.rows, "groups": len(counts.groups), "baseline_cost": baseline and baseline[1]},
        sections,
        for_people=shown,
        for_json=list(sections),
        for_csv="sweep" if sweep else "rules",
        data={
            "decision": inputs.table.roles.decision,
            "attributes": counts.names,
            "classes": counts.classes,
            "priced_on": inputs.costs_name if common else None,
        },
        notes=reading_notes(inputs),
    )


def _finding(contenders: Sequence[Contender]) -> str:
    priced = {c.name: c.loo_mean_cost for c in contenders if c.loo_mean_cost is not None}
    if not priced:
        return "The rules cannot be priced side by side: add a cost file that accepts each class or defers."
    least = min(priced.values())
    best = [name for name, cost in priced.items() if cost == least]
    return f"Leaving each row out, the least cost is {figure(least)} a row, under {' and '.join(best)}."


def _rules(contenders: Sequence[Contender]) -> Section:
    def costs(label: str, key: str) -> Field:
        values = [getattr(contender, key) for contender in contenders]
        least = min((value for value in values if value is not None), default=None)
        marked = np.array([value is not None and value == least for value in values])
        return own(label, key, values, band="Cost per row", marked=marked)

    fields = [
        own("Costs", "costs", [c.name for c in contenders]),
        own("Rule", "rule", [c.outcome.costs.rule for c in contenders]),
        own("Params", "parameters", [c.parameters for c in contenders]),
        own("Conflicts", "conflicts", [c.outcome.conflicts for c in contenders]),
        own("Redundant", "redundant", [c.outcome.redundant for c in contenders]),
        own("Deferred", "deferred", [c.deferred for c in contenders]),
        costs("Given", "mean_cost"),
        costs("Left out", "loo_mean_cost"),
    ]
    remarks = [
        "* the least. On the rows given, the pricing matrix cannot lose, so go by each row left out.",
        "Conflicts and deferrals count rows, and a conflict is a deferral too. "
        "Redundant counts NEG statements.",
    ]
    priced = [c for c in contenders if c.loo_mean_cost is not None]
    if priced and len(priced) < len(contenders):
        remarks.append("– the pricing matrix has no counterpart for one of that rule's actions.")
    bars = Bars(
        "Leave-one-out cost",
        "cost per row",
        [c.name for c in priced],
        [float(c.loo_mean_cost or 0) for c in priced],
    )
    return Section("Rules", Table(fields), remarks=remarks[not priced :], charts=[bars] if priced else [])


def _sweep_finding(sweep: Sweep) -> str:
    first, last = sweep.outcomes[0], sweep.outcomes[-1]
    rows, name = first.counts.rows, sweep.costs.actions[sweep.action]
    taking = [percent(int(o.by_region(o.pattern_rows)[sweep.action]) / rows) for o in (first, last)]
    return (
        f"As the cost of {name} goes from {exact(sweep.values[0])} to {exact(sweep.values[-1])}, "
        f"its share of the rows "
        f"goes from {taking[0]} to {taking[1]}; "
        f"decisions flip at {counted(len({f.value for f in sweep.flips}), 'value')}."
    )


def _steps(sweep: Sweep) -> Section:
    outcomes, name = sweep.outcomes, sweep.costs.actions[sweep.action]
    deferred = np.array([outcome.deferred for outcome in outcomes])
    share = deferred / outcomes[0].counts.rows
    at_file_prices = [float(in_sample_cost(o.groups, o.costs, sweep.costs)) for o in outcomes]
    fields = [
        own(f"Cost of {name}", "value", sweep.values),
        own("Deferred", "deferred", deferred),
        own("Share", "deferred_share", share, share=True),
        own("These rows", "mean_cost", [o.mean_cost for o in outcomes], band="Cost per row"),
        own("Leave-one-out", "loo_mean_cost", [o.loo_mean_cost for o in outcomes], band="Cost per row"),
        own("At the file's prices", "common_cost", at_file_prices, band="Cost per row"),
    ]
    lines = [
        Line("on these rows", share, [float(o.mean_cost or 0) for o in outcomes]),
        Line("leave-one-out", share, [float(o.loo_mean_cost or 0) for o in outcomes]),
        Line("at the file's prices", share, at_file_prices),
    ]
    charts: list[Chart] = [
        Curves("Cost against deferral", "share of rows deferred", "cost per row", lines, True)
    ]
    return Section("Sweep", Table(fields), charts=charts)


def _flips(sweep: Sweep) -> Section:
    flips, actions = sweep.flips, sweep.costs.actions
    rows = np.array([flip.rows for flip in flips], dtype=np.int64)
    names = [f"X{f.first_group + 1}" + (f" and {f.groups - 1:,} more" if f.groups > 1 else "") for f in flips]
    fields = [
        own("At cost", "value", np.array([flip.value for flip in flips], dtype=np.float64)),
        own("Exactly", "exact", pa.array([exact(flip.value) for flip in flips], pa.string())),
        own("Below it", "below", pa.array([actions[sweep.action]] * len(flips), pa.string())),
        own("Above it", "above", pa.array([actions[flip.other] for flip in flips], pa.string())),
        own("Rows", "rows", rows),
        own(None, "groups", np.array([flip.groups for flip in flips], dtype=np.int64)),
        Field("Groups", names),
    ]
    return Section(
        "Where decisions flip", Table(fields, "flips"), text=[] if flips else ["Nowhere in this range."]
    )
