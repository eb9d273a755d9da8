"""`twd bayes` as a Document: the textbook's steps, from left to right."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from twd_cli.core.arrays import Bools, Floats
from twd_cli.core.bayes import Evidence, exponential
from twd_cli.core.costs import CostMatrix, error_costs
from twd_cli.core.risk import Decisions, decide
from twd_cli.files.cells import Batch
from twd_cli.render.document import Document, Field, Section, Table, own
from twd_cli.views.costs import ratio_in_words, threshold_data
from twd_cli.views.decisions import (
    action_fields,
    action_names,
    input_fields,
    membership_fields,
    region_map,
    risk_fields,
)
from twd_cli.views.reading import cost_facts, idle_actions
from twd_cli.words import counted, exact, figure, listed

MOST_CHARTED = 200


@dataclass(frozen=True, eq=False)
class BayesView:
    name: str
    batch: Batch
    columns: Sequence[str | None]
    priors: tuple[Fraction, ...]
    evidence: Evidence
    costs: CostMatrix
    costs_name: str

    @cached_property
    def decisions(self) -> Decisions:
        return decide(self.evidence.posterior, self.costs)

    @cached_property
    def least_error(self) -> Decisions:
        return decide(self.evidence.posterior, error_costs(self.costs.classes))

    @cached_property
    def _likeliest_actions(self) -> Decisions:
        """[class] what is done when that class is certain."""
        return decide(np.eye(len(self.costs.classes), dtype=np.int64), self.costs)

    @cached_property
    def differs(self) -> Bools:
        """[observation] whether the costs lead away from what the likeliest class calls for."""
        called_for = self._likeliest_actions.answers[self.least_error.action]
        return np.asarray((called_for != self.decisions.answers).any(axis=1))

    def document(self, notes: Sequence[str]) -> Document:
        costs = self.costs
        return Document(
            f"Bayes decisions on {self.name}",
            self.finding,
            self.figures,
            {"summary": self.summary, "observations": self.observations, "discriminants": self.discriminants},
            for_people=("summary", "observations"),
            for_json=("observations",),
            for_csv="observations",
            data={
                "rule": costs.rule,
                "classes": costs.classes,
                "actions": costs.actions,
                "priors": dict(zip(costs.classes, self.priors, strict=True)),
                "thresholds": threshold_data(costs, self.priors),
            },
            notes=notes,
        )

    def figures(self) -> dict[str, Any]:
        return {
            "observations": len(self.batch),
            "overall_risk": None
            if self.costs.per_class
            else self.evidence.overall(self.decisions.least_risk),
            "overall_error": self.evidence.overall(self.least_error.least_risk),
            "differ": int(self.differs.sum()),
            "deferred": int(self.decisions.deferred.sum()),
            "conflicts": int(self.decisions.conflict.sum()),
            "ties": int(self.decisions.tie.sum()),
        }

    def finding(self) -> str:
        figures = self.figures()
        if len(self.batch) == 1:
            likeliest = self.costs.classes[self.least_error.action[0]]
            found = f"The least risk lies in {action_names(self.decisions)[0].as_py()}"
            return f"{found}, {'though' if self.differs[0] else 'and'} the likeliest class is {likeliest}."
        observations = counted(len(self.batch), "observation")
        found = f"Least risk and least error differ on {figures['differ']:,} of {observations}"
        overall = figures["overall_risk"]
        return f"{found}." if overall is None else f"{found}; the overall risk is {figure(overall)}."

    def summary(self) -> Section:
        priors = (
            f"{name} {exact(prior)}" for name, prior in zip(self.costs.classes, self.priors, strict=True)
        )
        facts = [
            (
                "Log-likelihoods" if self.evidence.in_logs else "Likelihoods",
                f"{self.name}: {counted(len(self.batch), 'observation')}",
            ),
            ("Priors", listed(priors, 8)),
            *cost_facts(self.costs, self.costs_name),
        ]
        remarks = idle_actions(self.costs)
        if not self.evidence.covers_every_observation:
            remarks.append("There is no overall risk: the rows do not cover every observation.")
        text = [self.finding(), *ratio_in_words(self.costs, self.priors)]
        posterior = self.evidence.posterior[:MOST_CHARTED]
        return Section(
            "Summary",
            None,
            facts,
            text,
            remarks,
            lambda: region_map(self.costs, posterior, np.ones(len(posterior), int)),
        )

    def _naming(self) -> list[Field]:
        given = input_fields(self.batch)
        others = [field for field in given if field.csv not in self.columns]
        number = Field(None if others else "Row", np.arange(1, len(self.batch) + 1), json=("observation",))
        hidden = [field if field in others else replace(field, label=None, json=None) for field in given]
        return [number, *hidden]

    def _by_class(self, band: str | None, key: str, matrix: Floats, marked: bool = False) -> list[Field]:
        best = self.least_error.action
        return [
            Field(
                band and name,
                matrix[:, k],
                f"twd_{key}_{name}",
                (key, name),
                band=band,
                marked=best == k if marked else None,
            )
            for k, name in enumerate(self.costs.classes)
        ]

    def observations(self) -> Section:
        evidence, logs = self.evidence, self.evidence.in_logs
        fields = [
            *self._naming(),
            *self._by_class(None if logs else "Prior × likelihood", "joint", evidence.joint),
            own(None if logs else "Evidence", "evidence", evidence.joint.sum(axis=1)),
            *self._by_class("ln(prior × likelihood)" if logs else None, "log_joint", evidence.log_joint),
            own("ln evidence" if logs else None, "log_evidence", evidence.log_evidence),
            *membership_fields(self.decisions, key="posterior", band="Posterior"),
        ]
        if len(self.costs.classes) == 2:
            log_ratio = evidence.log_likelihoods[:, 0] - evidence.log_likelihoods[:, 1]
            fields.append(own("Ratio", "likelihood_ratio", exponential(log_ratio)))
        classes = pa.array(self.costs.classes, pa.string())
        fields += [
            *risk_fields(self.decisions),
            *action_fields(self.decisions),
            own("Least error", "least_error", classes, index=self.least_error.action),
            own("Differs", "differs", self.differs),
            Field("Tie" if self.decisions.tie.any() else None, self.decisions.tie, json=("tie",)),
        ]
        return Section("Observations", Table(fields, "observations"), remarks=["* the least risk"])

    def discriminants(self) -> Section:
        evidence, decisions = self.evidence, self.decisions
        negative_risks = [
            Field(
                name,
                -decisions.risk[:, a],
                f"twd_minus_risk_{name}",
                ("minus_risk", name),
                band="− risk",
                marked=(decisions.answers == a).any(axis=1),
            )
            for a, name in enumerate(self.costs.actions)
        ]
        fields = [
            *self._naming(),
            *self._by_class("Posterior", "posterior", evidence.posterior, True),
            *self._by_class("Prior × likelihood", "joint", evidence.joint, True),
            *self._by_class("ln(prior × likelihood)", "log_joint", evidence.log_joint, True),
            *negative_risks,
        ]
        remark = "* the largest. The first three functions give the least error, and the last the least risk."
        return Section("Discriminant functions", Table(fields, "observations"), remarks=[remark])
