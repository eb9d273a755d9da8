"""Deciding new rows with a model."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Unpack

from twd_cli.amounts import Amount
from twd_cli.analysis.capacity import Capacity
from twd_cli.analysis.triage import Scored, Triage
from twd_cli.api.fit import ModelSource, use_model
from twd_cli.api.plan_predict import follow_plan
from twd_cli.api.result import Result, triage_gauges
from twd_cli.errors import UsageError
from twd_cli.files.cells import Batch
from twd_cli.files.cost_file import CostSource
from twd_cli.files.model_use import NewCells
from twd_cli.files.scores import read_truth
from twd_cli.files.spec import TableOptions
from twd_cli.files.table import Table, TableSource
from twd_cli.learn.plan import Plan
from twd_cli.render.document import now
from twd_cli.threads import ordered_map
from twd_cli.views.predict import NewRows, PredictView, unseen_note
from twd_cli.views.reading import cost_facts
from twd_cli.views.triage import triage_document


def predict(
    table: TableSource,
    model: ModelSource,
    costs: CostSource | None = None,
    *,
    explain: bool = False,
    reasons: int | None = None,
    capacity: Amount | None = None,
    final: bool = False,
    **options: Unpack[TableOptions],
) -> Result:
    """Give each row its action of least risk, under `costs` or else those that the model was fitted with.

    `explain` adds three reasons to each row, or as many as `reasons`. `decision` names the column of true
    classes, if there is one. The rows are read when they are asked for. A plan answers TEST(<attribute>)
    for a missing value that it needs, unless the values are `final`.
    Sections: summary, regions, confusion, rows.
    """
    if reasons is not None and reasons < 1:
        raise UsageError(f"--reasons takes a whole number from 1 up, not {reasons}.")
    use, spec = use_model(model, costs, options)
    spec = replace(spec, reread=spec.reread or capacity is not None)
    limit = None if capacity is None else Capacity.of(capacity, use.costs)
    source = Table(table, spec, "new rows")
    if isinstance(use.model.predictor, Plan):
        return follow_plan(source, use.model.predictor, use, limit, explain or bool(reasons), final)
    cells = NewCells(source, use.model)
    truth = None if spec.decision is None else source.column(spec.decision, "--decision")
    unseen = 0

    def scored(batch: Batch) -> Scored[NewRows]:
        columns = cells.of_batch(batch)
        rows = NewRows(batch, columns, use.model.predictor.unseen(columns, len(batch)))
        known = None if truth is None else read_truth(batch, truth, use.costs.classes, source)
        return Scored(rows, use.beliefs(columns, len(batch)), known)

    def one_pass() -> Iterator[Scored[NewRows]]:
        nonlocal unseen
        count = 0
        for part in ordered_map(scored, source.batches(), spec.jobs):
            count += int(part.rows.unseen.sum())
            yield part
        unseen = count

    triage = Triage(one_pass, use.costs, limit, spec.jobs)
    facts = [
        ("Table", source.name),
        ("Model", f"{use.name}: a {use.method}"),
        *cost_facts(use.costs, use.costs_name),
    ]
    view = PredictView(use, reasons or 3 * explain)
    plain = triage_document(
        f"Decisions on {source.name}", triage, view.fields, facts, [*use.notes, *source.notes]
    )
    # The totals come first in each, since asking for them makes the pass that counts the unseen rows.
    document = replace(
        plain,
        summary=lambda: {**now(plain.summary), "unseen": unseen},
        afterword=lambda: [*plain.afterword(), *unseen_note(unseen, use)],
    )
    return Result(document, [*source.paths, *use.paths], triage_gauges(triage))
