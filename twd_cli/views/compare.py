"""`twd compare` as a Document."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from twd_cli.decisions.compare import ComparedRule, Comparison
from twd_cli.decisions.sweep import Sweep
from twd_cli.render.chart_data import Bars, Line
from twd_cli.render.document import Document, Field, Section, Table, own
from twd_cli.views.facts import cost_facts, table_facts, telling_cost
from twd_cli.views.fields import deferral_chart
from twd_cli.words import counted, exact, figure, percent


def compare_document(outcome: Comparison) -> Document:
    common, baseline, sweep, facts = (
        outcome.common,
        outcome.baseline,
        outcome.sweep,
        table_facts(outcome.facts),
    )
    if common and baseline:
        facts += [fact for fact in cost_facts(common) if fact[0] == "Deferral"]
        facts.append(("Priced on", f"{common.name}: {telling_cost(common)}"))
        facts.append(
            ("Baseline", f"always choosing {common.actions[baseline[0]]} costs {figure(baseline[1])} a row")
        )
    finding = _sweep_finding(sweep) if sweep else _finding(outcome.rules)
    sections = {
        "summary": Section("Summary", None, facts, [finding], outcome.rules[0].decided.new_rows.in_words),
        "rules": _rules(outcome.rules),
    }
    if sweep:
        sections |= {"sweep": _steps(sweep), "flips": _flips(sweep)}
    return Document(
        outcome,
        f"Rules compared on {outcome.facts.name}",
        finding,
        sections,
        for_people=[name for name in sections if name != "rules" or not sweep or len(outcome.rules) > 1],
        for_json=list(sections),
        for_csv="sweep" if sweep else "rules",
    )


def _finding(rules: Sequence[ComparedRule]) -> str:
    priced = {c.name: c.loo_mean_cost for c in rules if c.loo_mean_cost is not None}
    if not priced:
        return "The rules cannot be priced side by side: add a cost file that accepts each class or defers."
    least = min(priced.values())
    best = [name for name, cost in priced.items() if cost == least]
    return f"Leaving each row out, the least cost is {figure(least)} a row, under {' and '.join(best)}."


def _rules(rules: Sequence[ComparedRule]) -> Section:
    def costs(label: str, key: str) -> Field:
        values = [getattr(rule, key) for rule in rules]
        least = min((value for value in values if value is not None), default=None)
        marked = np.array([value is not None and value == least for value in values])
        return own(label, key, values, band="Cost per row", marked=marked)

    fields = [
        own("Costs", "costs", [c.name for c in rules]),
        own("Rule", "rule", [c.decided.costs.rule for c in rules]),
        own("Params", "parameters", [c.parameters for c in rules]),
        own("Conflicts", "conflicts", [c.decided.conflicts for c in rules]),
        own("Redundant", "redundant", [c.decided.redundant for c in rules]),
        own(
            "Deferred" if any(c.decided.costs.defers.any() for c in rules) else None,
            "deferred",
            [c.deferred for c in rules],
        ),
        costs("Given", "mean_cost"),
        costs("Left out", "loo_mean_cost"),
    ]
    remarks = [
        "* the least. On the rows given, the pricing matrix cannot lose, so go by each row left out.",
        "Conflicts and deferrals count rows, and a conflict is a deferral too. "
        "Redundant counts NEG statements.",
    ]
    priced = [c for c in rules if c.loo_mean_cost is not None]
    if priced and len(priced) < len(rules):
        remarks.append("– the pricing matrix has no counterpart for one of that rule's actions.")
    bars = Bars(
        "Leave-one-out cost",
        "cost per row",
        [c.name for c in priced],
        [float(c.loo_mean_cost or 0) for c in priced],
    )
    return Section(
        "Rules", Table(fields), remarks=remarks if priced else remarks[1:], charts=[bars] if priced else []
    )


def _sweep_finding(sweep: Sweep) -> str:
    first, last = sweep.steps[0], sweep.steps[-1]
    rows, name = first.counts.rows, sweep.name
    taking = [percent(int(o.by_region(o.pattern_rows)[sweep.action]) / rows) for o in (first, last)]
    return (
        f"As the cost of {name} goes from {exact(sweep.values[0])} to {exact(sweep.values[-1])}, "
        f"its share of the rows "
        f"goes from {taking[0]} to {taking[1]}; "
        f"decisions flip at {counted(len({f.value for f in sweep.flips}), 'value')}."
    )


def _steps(sweep: Sweep) -> Section:
    steps, name = sweep.steps, sweep.name
    deferred = np.array([outcome.deferred for outcome in steps])
    defers = steps[0].costs.defers.any()
    share = deferred / steps[0].counts.rows
    at_file_prices = list(map(float, sweep.common_costs))
    fields = [
        own(f"Cost of {name}", "value", sweep.values),
        own("Deferred" if defers else None, "deferred", deferred),
        own("Share" if defers else None, "deferred_share", share, share=True),
        own("These rows", "mean_cost", [o.mean_cost for o in steps], band="Cost per row"),
        own("Leave-one-out", "loo_mean_cost", [o.loo_mean_cost for o in steps], band="Cost per row"),
        own("At the file's prices", "common_cost", at_file_prices, band="Cost per row"),
    ]
    lines = [
        Line("on these rows", share, [float(o.mean_cost or 0) for o in steps]),
        Line("leave-one-out", share, [float(o.loo_mean_cost or 0) for o in steps]),
        Line("at the file's prices", share, at_file_prices),
    ]
    return Section("Sweep", Table(fields), charts=[deferral_chart(lines)] if defers else [])


def _flips(sweep: Sweep) -> Section:
    flips, actions = sweep.flips, sweep.steps[0].costs.actions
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
