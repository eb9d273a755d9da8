"""One table under several rules or cost files."""

from collections.abc import Sequence
from dataclasses import replace
from numbers import Number
from typing import Any, Unpack

from twd_cli.amounts import Amount, as_amount
from twd_cli.api.checks import checked
from twd_cli.api.inputs import Costs, CostSource, Inputs, matched, typed_thresholds
from twd_cli.api.result import Result
from twd_cli.core.costs import CostMatrix
from twd_cli.decisions.compare import ComparedRule, Comparison
from twd_cli.decisions.sweep import Sweep
from twd_cli.errors import UsageError
from twd_cli.learn.new_rows import NewRows
from twd_cli.options import Bins, TableOptions, Text
from twd_cli.reading.cells.values import match_labels
from twd_cli.reading.inputs.cost_file import CostFile
from twd_cli.reading.table import TableSource
from twd_cli.views.compare import compare_document
from twd_cli.words import listed, quoted

MOST_STEPS = 1000


@checked
def compare(
    table: TableSource,
    costs: CostSource | Sequence[CostSource] = (),
    *,
    alpha: Amount | None = None,
    beta: Amount | None = None,
    vary: Text = None,
    bins: Bins = "none",
    **options: Unpack[TableOptions],
) -> Result:
    """Decide the table under each cost file, and price them all on the first that has the deferment rule.

    `vary` sweeps one action's cost in that file, as "BND=0.5:4:8" (from:to:steps).
    Sections: summary, rules; with `vary`, sweep and flips.
    """
    inputs, thresholds = Inputs(options), typed_thresholds(alpha, beta)
    rules: list[Costs] = [inputs.costs(source) for source in _several(costs)] + (
        [thresholds] if thresholds else []
    )
    if not rules:
        raise UsageError("Give at least one --costs FILE, or --alpha and --beta.")
    having = [
        r
        for r in rules
        if isinstance(r, CostFile) and "defer" in options and r.has_label(str(options["defer"]))
    ]
    if having:  # --defer is for the files that have that action
        others: TableOptions = {**options, "defer": ""}
        rules = [
            replace(r, options=others) if isinstance(r, CostFile) and r not in having else r for r in rules
        ]
    counted = inputs.table(table)
    every = [matched(counted, rule) for rule in rules]
    read, pricing = min(every, key=lambda pair: (pair[1].rule != "deferment", pair[1].per_class))
    (read, new_rows), common = inputs.binned(read, bins), None if pricing.per_class else pricing
    compared = [ComparedRule.of(new_rows, matrix, common) for _, matrix in every]
    sweep = None if vary is None else _sweep(new_rows, pricing, vary)
    return Result(Comparison(read.facts, read.counts, common, compared, sweep), compare_document, inputs)


def _several(costs: Any) -> Sequence[CostSource]:
    """Numbers, or lists of them, are one pair or array."""
    is_one = not isinstance(costs, list | tuple) or any(isinstance(part, Number | list) for part in costs)
    return [costs] if is_one else costs


def _sweep(new_rows: NewRows, costs: CostMatrix, vary: str) -> Sweep:
    name, _, span = vary.rpartition("=")
    parts = span.split(":")
    if not name or len(parts) != 3 or not parts[2].isdecimal() or not 2 <= int(parts[2]) <= MOST_STEPS:
        raise UsageError(
            f"--vary takes ACTION=FROM:TO:STEPS, with 2 to {MOST_STEPS:,} steps, as in BND=0.5:4:8."
        )
    costs.require_one_action("--vary")
    action = match_labels([name.strip()], costs.actions)[0]
    if action is None and name.strip().lower() in ("bnd", "defer") and costs.defers.any():
        action = int(costs.defers.argmax())
    if action is None:
        raise UsageError(
            f"{costs.name} has no action {quoted(name)} (--vary).", f"Its actions: {listed(costs.actions)}"
        )
    start, end, steps = as_amount(parts[0], "vary"), as_amount(parts[1], "vary"), int(parts[2])
    values = [start + (end - start) * step / (steps - 1) for step in range(steps)]
    return Sweep.of(new_rows, costs, action, values)
