"""`twd sequential` as a Document."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Any

import numpy as np
import pyarrow as pa

from twd_cli.analysis.sequential import StagedRun, run_stages
from twd_cli.analysis.stages import Staging
from twd_cli.analysis.subsets import Subset
from twd_cli.files.inputs import Inputs
from twd_cli.files.row_groups import RowGroups
from twd_cli.render.chart_data import Bars, Flow
from twd_cli.render.document import Document, Field, Section, Stream, Table, own
from twd_cli.views.decisions import input_fields
from twd_cli.views.reading import reading_facts, reading_notes
from twd_cli.words import counted, figure, listed

PASSED_ON = {
    "deferred": "the rows that a stage defers",
    "worthwhile": "the rows for which going on saves more than it costs",
}
ORDERS = {
    None: "as given",
    True: "picked by twd; the search was exact, so no order costs less on these rows",
    False: "picked by twd; the search was not exact",
}


@dataclass(frozen=True, eq=False)
class SequentialView:
    inputs: Inputs
    staging: Staging
    tests: Sequence[Subset]
    run: StagedRun
    exact: bool | None  # None if the stages were given
    prices_name: str | None

    def document(self) -> Document:
        costs = self.staging.costs
        data: dict[str, Any] = {
            "rule": costs.rule,
            "pass_on": self.staging.pass_on,
            "decision": self.inputs.table.roles.decision,
            "attributes": self.inputs.counts.names,
            "classes": costs.classes,
            "actions": costs.actions,
        }
        if self.inputs.cuts is not None:
            data["cuts"] = self.inputs.cuts
        return Document(
            f"Staged decisions on {self.inputs.table.table.name}",
            self.finding,
            self.figures,
            {"summary": self.summary, "stages": self.stages, "rows": self.rows},
            for_people=("summary", "stages"),
            for_json=("stages",),
            for_csv="stages",
            data=data,
            notes=reading_notes(self.inputs),
        )

    @cached_property
    def at_once(self) -> StagedRun:
        return run_stages(self.staging, [self.staging.everything])

    @cached_property
    def untested(self) -> StagedRun:
        return run_stages(self.staging, [0])

    def figures(self) -> dict[str, Any]:
        run, rows = self.run, self.inputs.counts.rows
        return {
            "rows": rows,
            "stages": len(run.stages),
            "exact": self.exact,
            "deferred": run.deferred,
            "total_cost": run.mean_cost * rows,
            "mean_cost": run.mean_cost,
            "mean_test_cost": run.test_cost,
            "mean_decision_cost": run.decision_cost,
            "loo_mean_cost": run.loo_mean_cost,
            "baseline_cost": self.untested.mean_cost,
            "at_once_mean_cost": self.at_once.mean_cost,
            "at_once_mean_test_cost": self.at_once.test_cost,
            "at_once_mean_decision_cost": self.at_once.decision_cost,
            "at_once_loo_mean_cost": self.at_once.loo_mean_cost,
        }

    def finding(self) -> str:
        run, first = self.run, self.run.stages[0]
        costs = (
            f"{figure(run.mean_cost)}, against {figure(self.at_once.mean_cost)} with every attribute at once"
        )
        if not first.tests:
            return f"No test pays: with none, a row costs {costs}."
        tests = sum(stage.rows * len(stage.tests) for stage in run.stages) / first.rows
        taken = f"{figure(tests, 2)} of {counted(len(self.inputs.counts.names), 'test')}"
        found = f"In {counted(len(run.stages), 'stage')}, the mean row takes {taken} and costs {costs}"
        return f"{found}; a new row should cost about {figure(run.loo_mean_cost)}."

    def summary(self) -> Section:
        staging = self.staging
        runs = {"In stages": self.run, "All at once": self.at_once, "No tests": self.untested}
        remarks = ["Left out: the total when each row goes through without its label, as if new."]
        if staging.pass_on == "deferred" and len(self.tests) > 1:
            thrifty = run_stages(
                Staging(staging.counts, staging.costs, staging.prices, "worthwhile"), self.tests
            )
            if thrifty.mean_cost < self.run.mean_cost:
                remarks.append(
                    f"Going on only where it pays (--pass-on worthwhile) would cost "
                    f"{figure(thrifty.mean_cost)} here, and {figure(thrifty.loo_mean_cost)} left out."
                )
        if (
            2 * (self.run.loo_mean_cost - self.run.mean_cost)
            > self.untested.mean_cost - self.run.mean_cost
            > 0
        ):
            remarks.append(
                "Most of the saving holds only on these rows. See --bins auto, and twd fit --test-costs."
            )
        band = "Cost per row"
        fields = [
            Field("", list(runs)),
            Field("Deferred", [run.deferred for run in runs.values()]),
            Field("Tests", [run.test_cost for run in runs.values()], band=band),
            Field("Decisions", [run.decision_cost for run in runs.values()], band=band),
            Field("Total", [run.mean_cost for run in runs.values()], band=band),
            Field("Left out", [run.loo_mean_cost for run in runs.values()], band=band),
        ]
        facts = [
            *reading_facts(self.inputs),
            ("Prices", self.prices_name or "none, so tests are free (--test-costs)"),
            ("Stages", ORDERS[self.exact]),
            ("Passed on", PASSED_ON[staging.pass_on]),
        ]
        totals = [float(run.mean_cost) for run in runs.values()]
        chart = Bars("Tests and decisions together", "cost per row", list(runs), totals, highlight=0)
        return Section("Summary", Table(fields), facts, [self.finding()], remarks, [chart])

    def stages(self) -> Section:
        stages = self.run.stages
        names = [listed(stage.tests, 12) or "none" for stage in stages]
        fields = [
            own("Stage", "stage", list(range(1, len(stages) + 1))),
            Field("Tests", names, prose=True),
            Field(None, [",".join(stage.tests) for stage in stages], "twd_attributes"),
            Field(None, pa.array([s.tests for s in stages], pa.list_(pa.string())), json=("attributes",)),
            own(None, "price", [stage.price for stage in stages]),
            own("In", "rows", [stage.rows for stage in stages], band="Rows"),
            own("Accepted", "accepted", [stage.accepted for stage in stages], band="Rows"),
            own("Deferred", "deferred", [stage.deferred for stage in stages], band="Rows"),
            own("Passed on", "passed_on", [stage.passed_on for stage in stages], band="Rows"),
            own(
                "Tests" if self.prices_name else None, "test_cost", [s.test_cost for s in stages], band="Cost"
            ),
            own("Decisions", "decision_cost", [stage.decision_cost for stage in stages], band="Cost"),
        ]
        leaving = np.array([(stage.accepted, stage.deferred) for stage in stages])
        flow = Flow("Rows through the stages", names, ("accepted", "deferred"), leaving)
        remark = "Costs are sums over the stage's rows. Deferred rows stop there undecided."
        return Section("Stages", Table(fields), remarks=[remark], charts=[flow])

    def rows(self) -> Section:
        return Section("Rows", Stream(self._row_parts))

    def _row_parts(self) -> Iterator[Table]:
        counts, run = self.inputs.counts, self.run
        first = counts.groups.first
        # A row that was not counted, and matches no group, takes no test and the best constant action.
        stage = np.append(run.last_stage[first] + 1, 0)
        action = np.append(run.action[first], self.staging.stakes.when_alone)
        paid = np.array([0, *accumulate(report.price for report in run.stages)], dtype=np.float64)
        numbers, names = np.arange(len(paid)), pa.array(self.staging.costs.actions)
        for part in RowGroups(self.inputs.table, counts):
            fields = [
                *input_fields(part.records),
                own("Stage", "stage", numbers, index=stage[part.group]),
                own("Action", "action", names, index=action[part.group]),
                own("Test cost", "test_cost", paid, index=stage[part.group]),
            ]
            yield Table(fields, "rows", order=part.order)
