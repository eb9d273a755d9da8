"""Actions from any model's probabilities."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Unpack

import numpy as np

from twd_cli.amounts import Amount
from twd_cli.analysis.capacity import Capacity
from twd_cli.analysis.triage import Scored, Triage
from twd_cli.api.result import Result, triage_gauges
from twd_cli.errors import InputError, UsageError
from twd_cli.files.cells import Batch
from twd_cli.files.cost_file import CostSource, read_cost_file
from twd_cli.files.inputs import one_rule, thresholds_name
from twd_cli.files.scores import (
    BareRows,
    ScoreFile,
    class_columns,
    classes_from_header,
    read_truth,
    scored_labels,
)
from twd_cli.files.spec import Names, TableOptions, TableSpec
from twd_cli.files.table import Table, TableSource
from twd_cli.learn.calibrate import Calibration, fit_calibration
from twd_cli.threads import ordered_map
from twd_cli.views.decide import ScoredRows, row_fields, score_facts
from twd_cli.views.reading import cost_facts
from twd_cli.views.triage import triage_document
from twd_cli.words import listed


def decide(
    scores: TableSource,
    costs: CostSource | None = None,
    *,
    alpha: Amount | None = None,
    beta: Amount | None = None,
    classes: Names | None = None,
    logits: bool = False,
    calibrate: TableSource | None = None,
    capacity: Amount | None = None,
    **options: Unpack[TableOptions],
) -> Result:
    """Give each row its action of least risk, from a column of probabilities for each class.

    `decision` names the column of true classes, if there is one. The rows are read when they are asked for.
    Sections: summary, regions, confusion, rows.
    """
    thresholds = one_rule(costs, alpha, beta)
    spec = TableSpec(**options)
    spec = replace(spec, reread=spec.reread or capacity is not None)
    file = None if costs is None else read_cost_file(costs, spec)
    table = Table(scores, spec, "new rows")
    table.head  # noqa: B018 (refuses a table with no rows)
    truth = None
    if spec.decision is not None:  # beside --calibrate, only the labelled file needs to have it
        truth = table.column(spec.decision, "--decision") if calibrate is None else table.find(spec.decision)

    named = [name.strip() for name in classes.split(",")] if isinstance(classes, str) else list(classes or [])
    if thresholds is not None:
        matrix, name = (
            thresholds.over(named or classes_from_header(table, truth)),
            thresholds_name(thresholds),
        )
    else:
        assert file is not None
        matrix, name = file.matrix(scored_labels(table, [*file.rows, *file.columns], truth)), file.name
        if matrix.rule == "yao":
            matrix = file.matrix(named or classes_from_header(table, truth))
        elif named:
            raise UsageError(f"{name} names the classes, so --classes is not needed.")
    limit = None if capacity is None else Capacity.of(capacity, matrix)
    source = ScoreFile(table, matrix.classes, class_columns(table, matrix.classes, truth, True), logits)
    past = None if calibrate is None else Table(calibrate, spec, "list")
    calibration = _calibration(past, matrix.classes, logits) if past else None

    bare = BareRows()

    def scored(batch: Batch) -> Scored[ScoredRows]:
        probabilities, written = source.probabilities(batch)
        known = None if truth is None else read_truth(batch, truth, matrix.classes, table)
        if calibration is not None:
            return Scored((batch, ()), calibration(probabilities), known)
        return Scored((batch, written), probabilities, known)

    def one_pass() -> Iterator[Scored[ScoredRows]]:
        return ordered_map(scored, bare.without(table), spec.jobs)

    triage = Triage(one_pass, matrix, limit, spec.jobs)
    facts = [*score_facts(source, truth, calibration), *cost_facts(matrix, name)]
    notes = [*(file.notes if file else ()), *table.notes, *(past.notes if past else ())]
    paths = [*table.paths, *(file.paths if file else ()), *(past.paths if past else ())]
    document = triage_document(f"Decisions on {table.name}", triage, row_fields, facts, notes)
    return Result(replace(document, late_notes=bare.notes), paths, triage_gauges(triage))


def _calibration(past: Table, classes: Sequence[str], logits: bool) -> Calibration:
    named = past.spec.decision and past.column(past.spec.decision, "--decision")
    columns = class_columns(past, classes, named, True)
    others = [name for name in past.names if name not in columns]
    if not named and len(others) != 1:
        raise UsageError(
            f"--calibrate needs the true classes in {past.name}: name their column with --decision.",
            f"Its columns: {listed(past.names)}",
        )
    batch = past.whole()
    probabilities, _ = ScoreFile(past, tuple(classes), columns, logits).probabilities(batch)
    truth = read_truth(batch, named or others[0], classes, past)
    if absent := [name for index, name in enumerate(classes) if index not in truth]:
        raise InputError(
            f"{past.name} has no row of the class {listed(absent)}, so calibrating would rule it out.",
            "Give --calibrate past scores with rows of every class.",
        )
    known = np.flatnonzero(truth >= 0)
    return fit_calibration(probabilities[known], truth[known])
