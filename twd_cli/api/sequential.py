"""Staged decisions on the table given."""

from collections.abc import Sequence
from typing import Annotated, Unpack

from twd_cli.api.checks import checked
from twd_cli.api.inputs import CostSource, Inputs, PriceSource, prices_of
from twd_cli.api.result import Result
from twd_cli.core.subsets import Subset, subset_of
from twd_cli.errors import UsageError
from twd_cli.options import Bins, Names, Switch, TableOptions
from twd_cli.reading.counting.decision_table import DecisionTable
from twd_cli.reading.table import TableSource
from twd_cli.roughsets.outcomes import StagedDecisions
from twd_cli.roughsets.stage_order import best_order, one_by_one
from twd_cli.roughsets.stages import PassOn, Staging
from twd_cli.views.sequential import sequential_document
from twd_cli.words import listed, quoted


@checked
def sequential(
    table: TableSource,
    costs: CostSource,
    *,
    stages: Annotated[str | Sequence[Names] | None, "a text such as a1/a2,a3, or a list"] = None,
    test_costs: PriceSource | None = None,
    pass_on: PassOn | None = None,
    bins: Bins = "none",
    reread: Switch = True,
    **options: Unpack[TableOptions],
) -> Result:
    """Decide what can be decided at each stage, and pass the other rows on to the next.

    `stages` is "a1/a2,a3/a4" or ["a1", ["a2", "a3"], "a4"]; without it, twd picks an order. `pass_on`
    defaults to "deferred" if an action defers, and else to "worthwhile".

    Sections: summary, stages, rows.
    """
    inputs = Inputs(options)
    price_file = inputs.prices(test_costs)
    read, matrix = inputs.table_under(inputs.costs(costs), table, reread)
    read, new_rows = inputs.binned(read, bins)
    matrix.require_one_action("sequential")
    if pass_on == "deferred" and not matrix.defers.any():
        raise UsageError(
            "No action is known to be a deferral, so no row could go on.", "Name it with --defer ACTION."
        )
    pass_on = pass_on or ("deferred" if matrix.defers.any() else "worthwhile")
    staging = Staging(read.counts, matrix, prices_of(read, price_file), pass_on)
    if stages is None:
        order, exact = best_order(staging)
        tests = one_by_one(order)
    else:
        tests, exact = _named_stages(stages, read), None
    return Result(StagedDecisions(matrix, read, new_rows, staging, tests, exact), sequential_document, inputs)


def _named_stages(stages: str | Sequence[Names], table: DecisionTable) -> list[Subset]:
    attributes = table.counts.names
    named = _cut_at_slashes(stages, table) if isinstance(stages, str) else stages
    columns = [table.reader.columns(names, "--stages") for names in named]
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
        while pieces and not table.reader.find(last := stage.rpartition(",")[2]):
            if not any(name.lower().startswith(f"{last.strip().lower()}/") for name in table.counts.names):
                break
            stage += f"/{pieces.pop(0)}"
        found.append(stage)
    return found
