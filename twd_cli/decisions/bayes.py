"""Least-risk actions from priors and likelihoods, beside the least-error ones."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from twd_cli.core.arrays import Bools
from twd_cli.core.batch import Batch
from twd_cli.core.bayes import Evidence
from twd_cli.core.costs import error_costs
from twd_cli.core.decisions import Decisions
from twd_cli.core.kernel import decide
from twd_cli.decisions.outcome import Costed


@dataclass(frozen=True, eq=False)
class BayesDecisions(Costed):
    name: str
    batch: Batch
    columns: Sequence[str]  # of the likelihoods
    priors: tuple[Fraction, ...]
    evidence: Evidence

    @cached_property
    def decisions(self) -> Decisions:
        return decide(self.evidence.posterior, self.costs)

    @cached_property
    def least_error(self) -> Decisions:
        return decide(self.evidence.posterior, error_costs(self.costs.classes))

    @cached_property
    def differs(self) -> Bools:
        """[observation] whether the costs lead away from what the likeliest class calls for."""
        certain = np.eye(len(self.costs.classes), dtype=np.int64)[self.least_error.action]
        return np.asarray((decide(certain, self.costs).answers != self.decisions.answers).any(axis=1))

    @property
    def data(self) -> dict[str, Any]:
        priors = dict(zip(self.costs.classes, self.priors, strict=True))
        return {**super().data, "priors": priors, "thresholds": self.sheet.threshold_data(self.priors)}

    @property
    def summary(self) -> dict[str, Any]:
        overall_risk = None if self.costs.per_class else self.evidence.overall(self.decisions.least_risk)
        return {
            "observations": len(self.batch),
            "overall_risk": overall_risk,
            "overall_error": self.evidence.overall(self.least_error.least_risk),
            "differ": int(self.differs.sum()),
            "deferred": int(self.decisions.deferred.sum()),
            "conflicts": int(self.decisions.conflict.sum()),
            "ties": int(self.decisions.tie.sum()),
        }
