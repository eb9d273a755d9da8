"""`predict` with a plan."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pyarrow as pa

from twd_cli.analysis.capacity import Capacity
from twd_cli.analysis.triage import Scored, Triage
from twd_cli.api.result import Result, gauges_for
from twd_cli.core.counts import Column
from twd_cli.files.cells import Batch
from twd_cli.files.model_use import ModelUse, NewCells
from twd_cli.files.scores import read_truth
from twd_cli.files.table import Table
from twd_cli.learn.plan import STOP, Plan
from twd_cli.threads import ordered_map
from twd_cli.views.plan import PlanView
from twd_cli.views.plan_predict import Followed, PlanPredictView, Reached
from twd_cli.views.reading import cost_facts
from twd_cli.words import listed


def follow_plan(
    source: Table, plan: Plan, use: ModelUse, limit: Capacity | None, explain: bool, final: bool
) -> Result:
    """A test that has no column is one that no row has had yet, unless the results are `final`."""
    spec, view = source.spec, PlanView(plan, use)
    absent = [] if final else [test.name for test in plan.attributes if source.find(test.name) is None]
    present = tuple(test for test in plan.attributes if test.name not in absent)
    cells = NewCells(source, replace(use.model, predictor=replace(plan, attributes=present)))
    truth = None if spec.decision is None else source.column(spec.decision, "--decision")
    reached = Reached(*np.zeros((2, len(plan.steps)), dtype=np.int64))

    def followed(batch: Batch) -> Scored[Followed]:
        blanks = (Column(name, pa.nulls(1, pa.string()), np.zeros(len(batch), np.int8)) for name in absent)
        columns = [*cells.of_batch(batch), *blanks]
        ends = plan.follow(columns, len(batch), wait=not final)
        finished = plan.asks[ends] == STOP
        known = None if truth is None else read_truth(batch, truth, use.costs.classes, source)[finished]
        rows = Followed(batch, ends, plan.unseen(columns, len(batch), ends))
        return Scored(rows, view.decisions.membership[ends[finished]], known)

    def one_pass() -> Iterator[Scored[Followed]]:
        reached.rows[:] = reached.labelled[:] = reached.unseen = 0
        for part in ordered_map(followed, source.batches(), spec.jobs):
            ends = part.rows.ends
            np.add.at(reached.rows, ends, 1)
            if part.truth is not None:
                np.add.at(reached.labelled, ends[plan.asks[ends] == STOP][part.truth >= 0], 1)
            reached.unseen += int(part.rows.unseen.sum())
            yield part

    shown = PlanPredictView(view, Triage(one_pass, use.costs, limit, spec.jobs), reached, explain)
    facts = [("Table", source.name), ("Model", f"{use.name}: a plan"), *cost_facts(use.costs, use.costs_name)]
    untested = (
        f"{source.name} has no column for {listed(absent, 12)}, so no row counts as having had those tests."
    )
    document = shown.document(source.name, facts, [*use.notes, *source.notes, *[untested] * bool(absent)])

    def cost() -> Fraction | float:
        figures: dict[str, Fraction | float] = shown.figures()
        return figures["expected_cost" if figures["mean_cost"] is None else "mean_cost"]

    def deferral() -> Fraction:
        return Fraction(shown.triage.totals.deferred, shown.figures()["rows"])

    return Result(
        document, [*source.paths, *use.paths], gauges_for(use.costs, "the cost per row", cost, deferral)
    )
