"""Actions from any model's probabilities."""

from dataclasses import replace
from typing import Unpack

import numpy as np

from twd_cli.amounts import Amount
from twd_cli.api.checks import checked
from twd_cli.api.inputs import Costs, CostSource, Inputs
from twd_cli.api.result import Result
from twd_cli.core.capacity import Capacity
from twd_cli.core.costs import CostMatrix
from twd_cli.decisions.stream import DecidedScores
from twd_cli.errors import InputError, UsageError
from twd_cli.learn.calibration import Calibration, fit_calibration
from twd_cli.options import Names, RowOptions, Switch, split_names
from twd_cli.reading.inputs.cost_file import CostFile
from twd_cli.reading.inputs.scores import (
    ScoreFile,
    class_columns,
    classes_from_header,
    read_truth,
    scored_labels,
)
from twd_cli.reading.table import TableReader, TableSource
from twd_cli.views.stream import decide_document
from twd_cli.words import listed


@checked
def decide(
    scores: TableSource,
    costs: CostSource | None = None,
    *,
    alpha: Amount | None = None,
    beta: Amount | None = None,
    classes: Names = None,
    logits: Switch = False,
    calibrate: TableSource | None = None,
    capacity: Amount | None = None,
    reread: Switch = True,
    **options: Unpack[RowOptions],
) -> Result:
    """Give each row its action of least risk, from a column of probabilities for each class.

    `decision` names the column of true classes, if there is one. The rows are read when they are asked for.
    Sections: summary, regions, confusion, rows.
    """
    inputs = Inputs(options)
    rule = inputs.rule(costs, alpha, beta)
    table = inputs.reader(scores, "new rows", reread or capacity is not None)
    table.head  # noqa: B018 (refuses a table with no rows)
    # Beside --calibrate, only the labelled file needs to have the true classes.
    lacks_truth = calibrate is not None and table.find(str(options.get("decision"))) is None
    truth = None if lacks_truth else table.named("decision")
    matrix = _matrix(rule, table, truth, split_names(classes))
    limit = None if capacity is None else Capacity.of(capacity, matrix)
    source = ScoreFile(table, matrix.classes, class_columns(table, matrix.classes, truth, True), logits)
    calibration = None if calibrate is None else _calibration(inputs.reader(calibrate, "list"), source)
    return Result(DecidedScores(matrix, table, truth, limit, source, calibration), decide_document, inputs)


def _matrix(rule: Costs, table: TableReader, truth: str | None, named: list[str]) -> CostMatrix:
    if isinstance(rule, CostFile):
        matrix = rule.matrix(scored_labels(table, [*rule.rows, *rule.columns], truth))
        if matrix.rule != "yao":
            if named:
                raise UsageError(f"{rule.name} names the classes, so --classes is not needed.")
            return matrix
    return rule.matrix(named or classes_from_header(table, truth))


def _calibration(past: TableReader, like: ScoreFile) -> Calibration:
    named, classes = past.named("decision"), like.classes
    columns = class_columns(past, classes, named, True)
    others = [name for name in past.names if name not in columns]
    if not named and len(others) != 1:
        raise UsageError(
            f"--calibrate needs the true classes in {past.name}: name their column with --decision.",
            f"Its columns: {listed(past.names)}",
        )
    batch = past.whole()
    probabilities, _ = replace(like, table=past, columns=columns).probabilities(batch)
    truth = read_truth(batch, named or others[0], classes, past)
    if absent := [name for index, name in enumerate(classes) if index not in truth]:
        raise InputError(
            f"{past.name} has no row of the class {listed(absent)}, so calibrating would rule it out.",
            "Give --calibrate past scores with rows of every class.",
        )
    known = np.flatnonzero(truth >= 0)
    return fit_calibration(probabilities[known], truth[known])
