"""The rows of `twd decide`."""

from collections.abc import Sequence
from dataclasses import replace

from twd_cli.core.arrays import Texts
from twd_cli.core.risk import Decisions
from twd_cli.files.cells import Batch
from twd_cli.files.scores import ScoreFile
from twd_cli.learn.calibrate import Calibration
from twd_cli.render.document import Field
from twd_cli.views.decisions import action_fields, input_fields, least_risk_field, membership_fields
from twd_cli.words import counted, listed

ScoredRows = tuple[Batch, Sequence[Texts | None]]  # with each class's probabilities as the file wrote them


def row_fields(rows: ScoredRows, decisions: Decisions) -> list[Field]:
    batch, written = rows
    membership = membership_fields(decisions)
    for position, texts in enumerate(written):
        if texts is not None:  # people already see these among the input's columns
            membership[position] = replace(membership[position], written=texts, label=None)
    return [*input_fields(batch), *action_fields(decisions), least_risk_field(decisions), *membership]


def score_facts(
    scores: ScoreFile, truth: str | None, calibration: Calibration | None
) -> list[tuple[str, str]]:
    columns = listed((name for name in scores.columns if name), 8)
    facts = [
        ("Scores", f"{scores.table.name}: {'logits' if scores.logits else 'probabilities'} in {columns}"),
        ("Truth", truth or ""),
        ("Calibrated", f"on {counted(calibration.rows, 'labelled row')}" if calibration else ""),
    ]
    return [fact for fact in facts if fact[1]]
