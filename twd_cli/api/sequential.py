"""Staged decisions on the table given."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Unpack, get_args

from twd_cli.analysis.price_list import require_cost_per_row
from twd_cli.analysis.sequential import run_stages
from twd_cli.analysis.stage_order import best_order, one_by_one
from twd_cli.analysis.stages import PassOn, Staging
from twd_cli.analysis.subsets import Subset, subset_of
from twd_cli.api.result import Result, gauges_for
from twd_cli.errors import UsageError
from twd_cli.files.cost_file import CostSource
from twd_cli.files.decision_table import DecisionTable
from twd_cli.files.inputs import read_inputs
from twd_cli.files.price_file import PriceSource, read_price_file, with_prices
from twd_cli.files.spec import Bins, Names, TableOptions, TableSpec
from twd_cli.files.table import TableSource
from twd_cli.views.sequential import SequentialView
from twd_cli.words import listed, quoted


def sequential(
    table: TableSource,
    costs: CostSource,
    *,
    stages: str | Sequence[Names] | None = None,
    test_costs: PriceSource | None = None,
    pass_on: PassOn | None = None,
    bins: Bins = "none",
    **options: Unpack[TableOptions],
) -> Result:
    """Decide what can be decided at each stage, and pass the other rows on to the next.

    `stages` is "a1/a2,a3/a4" or ["a1", ["a2", "a3"], "a4"]; without it, twd picks an order. `pass_on`
    defaults to "deferred" if an action defers, and else to "worthwhile".

    Sections: summary, stages, rows.
    """
    if pass_on not in (None, *get_args(PassOn)):
        raise UsageError(f"--pass-on takes deferred or worthwhile, not '{pass_on}'.")
    spec = TableSpec(**options)
    price_file = None if test_costs is None else read_price_file(test_costs, spec)
    inputs, prices = with_prices(read_inputs(table, costs, spec).binned(bins), price_file)
    matrix = inputs.costs
    require_cost_per_row(matrix)
    if pass_on == "deferred" and not matrix.defers.any():
        raise UsageError(
            "No action is known to be a deferral, so no row could go on.", "Name it with --defer ACTION."
        )

    staging = Staging(
        inputs.counts, matrix, prices, pass_on or ("deferred" if matrix.defers.any() else "worthwhile")
    )
    if stages is None:
        order, exact = best_order(staging)
        tests = one_by_one(order)
    else:
        tests, exact = _named_stages(stages, inputs.table), None
    run = run_stages(staging, tests)
    gauges = gauges_for(
        matrix,
        "the leave-one-out cost per row, with tests,",
        cost=lambda: run.loo_mean_cost,
        deferral=lambda: Fraction(run.deferred, inputs.counts.rows),
    )
    view = SequentialView(inputs, staging, tests, run, exact, price_file.name if price_file else None)
    return Result(view.document(), inputs.paths, gauges)


def _named_stages(stages: str | Sequence[Names], table: DecisionTable) -> list[Subset]:
    attributes = table.counts.names
    named = _cut_at_slashes(stages, table) if isinstance(stages, str) else stages
    columns = [table.table.columns(names, "--stages") for names in named]
    if not columns or not all(columns):
        raise UsageError(
            "--stages has a stage with no test.",
            "Write / between stages, and commas within one: a1/a2,a3/a4.",
        )
    for name in (name for names in columns for name in names if name not in attributes):
        raise UsageError(
            f"--stages names {quoted(name)}, which is not an attribute.", f"Attributes: {listed(attributes)}"
        )
    return [subset_of(map(attributes.index, names)) for names in columns]


def _cut_at_slashes(stages: str, table: DecisionTable) -> list[str]:
    """A slash within a column's name, as in mg/dl, does not end a stage."""
    pieces, found = stages.split("/"), []
    while pieces:
        stage = pieces.pop(0)
        while pieces and not table.table.find(last := stage.rpartition(",")[2]):
            if not any(name.lower().startswith(f"{last.strip().lower()}/") for name in table.counts.names):
                break
            stage += f"/{pieces.pop(0)}"
        found.append(stage)
    return found
