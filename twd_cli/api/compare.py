"""One table under several rules or cost files."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Unpack

from twd_cli.amounts import Amount, as_amount
from twd_cli.analysis.compare import contend, flips, sweep
from twd_cli.api.result import Result
from twd_cli.errors import UsageError
from twd_cli.files.cost_file import CostSource, read_cost_file
from twd_cli.files.decision_table import read_table
from twd_cli.files.inputs import Inputs, matched, typed_thresholds
from twd_cli.files.spec import Bins, TableOptions, TableSpec
from twd_cli.files.table import TableSource
from twd_cli.files.values import match_labels
from twd_cli.views.compare import Sweep, compare_document
from twd_cli.words import listed, quoted

MOST_STEPS = 1000


def compare(
    table: TableSource,
    costs: CostSource | Sequence[CostSource] = (),
    *,
    alpha: Amount | None = None,
    beta: Amount | None = None,
    vary: str | None = None,
    bins: Bins = "none",
    **options: Unpack[TableOptions],
) -> Result:
    """Decide the table under each cost file, and price them all on the first that has the deferment rule.

    `vary` sweeps one action's cost in that file, as "BND=0.5:4:8" (from:to:steps).
    Sections: summary, rules; with `vary`, sweep and flips.
    """
    spec, thresholds = replace(TableSpec(**options), reread=False), typed_thresholds(alpha, beta)
    sources = list(costs) if isinstance(costs, Sequence) and not isinstance(costs, str) else [costs]
    if not sources and thresholds is None:
        raise UsageError("Give at least one --costs FILE, or --alpha and --beta.")
    files = [read_cost_file(source, spec) for source in sources]
    having = [file for file in files if spec.defer and file.has_label(spec.defer)]
    if having:  # --defer is for the files that have that action
        files = [file if file in having else replace(file, spec=replace(spec, defer=None)) for file in files]
    read = read_table(table, spec)
    every = [matched(read, file) for file in files] + ([matched(read, thresholds)] if thresholds else [])
    pricing = min(
        every, key=lambda inputs: (inputs.costs.rule != "deferment", inputs.costs.per_class)
    ).binned(bins)
    common = None if pricing.costs.per_class else pricing.costs
    counts = pricing.counts

    contenders = [
        contend(own.costs_name, counts, own.costs, match_labels(own.costs.classes, counts.classes), common)
        for own in every
    ]
    notes = tuple(dict.fromkeys(note for inputs in [*every, pricing] for note in inputs.notes))
    shown = replace(pricing, given_costs=common, notes=notes)
    document = compare_document(shown, contenders, None if vary is None else _sweep(shown, vary))
    return Result(document, [path for inputs in every for path in inputs.paths])


def _sweep(inputs: Inputs, vary: str) -> Sweep:
    name, _, span = vary.rpartition("=")
    parts = span.split(":")
    if not name or len(parts) != 3 or not parts[2].isdecimal() or not 2 <= int(parts[2]) <= MOST_STEPS:
        raise UsageError(
            f"--vary takes ACTION=FROM:TO:STEPS, with 2 to {MOST_STEPS:,} steps, as in BND=0.5:4:8."
        )
    costs = inputs.given_costs
    if costs is None:
        raise UsageError("--vary needs a --costs file with one action for each row: deferment or min-risk.")
    action = match_labels([name.strip()], costs.actions)[0]
    if action is None and name.strip().lower() in ("bnd", "defer") and costs.defers.any():
        action = int(costs.defers.argmax())
    if action is None:
        raise UsageError(
            f"{inputs.costs_name} has no action {quoted(name)} (--vary).",
            f"Its actions: {listed(costs.actions)}",
        )
    start, end, steps = as_amount(parts[0], "vary"), as_amount(parts[1], "vary"), int(parts[2])
    values = [start + (end - start) * step / (steps - 1) for step in range(steps)]
    found = flips(inputs.counts, costs, action, min(start, end), max(start, end))
    return Sweep(costs, action, values, sweep(inputs.counts, costs, action, values), found)
