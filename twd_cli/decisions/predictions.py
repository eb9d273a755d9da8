"""New rows decided by a model of any kind, with its reasons."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from twd_cli.core.arrays import Floats, Ints
from twd_cli.core.batch import Batch
from twd_cli.core.costs import Stance
from twd_cli.core.decisions import Decisions
from twd_cli.decisions.stream import Decided, DecidedRows
from twd_cli.decisions.totals import Scored
from twd_cli.models.answers import Reasons
from twd_cli.models.model import ModelInUse
from twd_cli.models.plan import STOP
from twd_cli.reading.cells.new_cells import NewCells


@dataclass(frozen=True, eq=False)
class Explanation:
    """[row] why it got its action."""

    favoured: Ints  # the class that the action accepts, or else the likeliest
    rival: Ints  # the likeliest other class
    reasons: Reasons

    @property
    def others(self) -> Floats:
        """The points of everything but the reasons given."""
        return np.asarray((self.reasons.log_odds - self.reasons.points.sum(axis=1)).round(9) + 0.0)


@dataclass(frozen=True, eq=False)
class Predictions(DecidedRows):
    use: ModelInUse
    cells: NewCells
    reasons: int  # for each row; 0 for no explanation
    final: bool  # whether a missing value is a test that gave no result, and not one still to be done

    def _scored(self, batch: Batch) -> Scored:
        answers = self.use.answer(self.cells.of_batch(batch), len(batch), wait=not self.final)
        return Scored(batch, answers, self._truth_in(batch))

    def _risk(self, scored: Scored, decisions: Decisions) -> Floats:
        if (progress := scored.answers.progress) is None:
            return decisions.least_risk
        ahead = progress.plan.risks(self.use.decide(progress.plan.chances).least_risk)
        return np.where(progress.next_test == STOP, decisions.least_risk, ahead[progress.step])

    @property
    def summary(self) -> dict[str, Any]:
        totals = self.totals
        tests = {"waiting": totals.waiting.total(), "mean_test_cost": totals.paid / totals.rows}
        return {
            **super().summary,
            **(tests if self.use.predictor.orders_tests else {}),
            "unseen": totals.unseen,
        }

    def regions(self) -> dict[str, int]:
        tests, waiting = self.use.answer_names[len(self.costs.actions) :], sorted(self.totals.waiting.items())
        return super().regions() | {tests[attribute]: int(rows) for attribute, rows in waiting}

    def explanation(self, part: Decided) -> Explanation:
        met, costs = self.use.class_sizes > 0, self.costs
        chances = np.where(met, part.decisions.membership, -2.0)
        accepts = np.full(len(costs.actions), -1)
        for action, choice in enumerate(costs.choices):
            if choice.stance is Stance.ACCEPT and choice.target is not None and met[choice.target]:
                accepts[action] = choice.target
        accepted = accepts[part.decisions.action]
        favoured = np.where((accepted >= 0) & (not costs.per_class), accepted, chances.argmax(axis=1))
        chances[np.arange(len(chances)), favoured] = -1
        rival, own = chances.argmax(axis=1), self.use.own_classes
        reasons = self.use.predictor.reasons(part.scored.answers, own(favoured), own(rival), self.reasons)
        return Explanation(favoured, rival, reasons)
