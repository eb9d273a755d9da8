"""`twd predict` with a plan: each row's action, or the test that it needs next."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np
import pyarrow as pa

from twd_cli.analysis.triage import Triage
from twd_cli.core.arrays import Bools, Ints
from twd_cli.core.risk import Decisions
from twd_cli.files.cells import Batch
from twd_cli.learn.plan import STOP
from twd_cli.render.chart_data import Bars
from twd_cli.render.document import Document, Field, Section, Stream, Table, own
from twd_cli.views.decisions import charted, input_fields, membership_fields
from twd_cli.views.plan import PlanView
from twd_cli.views.predict import runner_up_fields, unseen_note
from twd_cli.views.triage import confusion_section, limit_in_words
from twd_cli.words import counted, figure


@dataclass(frozen=True, eq=False)
class Followed:
    batch: Batch
    ends: Ints  # [row] its step
    unseen: Bools


@dataclass(eq=False)
class Reached:
    """Filled in by each pass over the rows."""

    rows: Ints  # [step] that end there
    labelled: Ints  # [step] those of them whose class is known
    unseen: int = 0


@dataclass(frozen=True, eq=False)
class PlanPredictView:
    view: PlanView
    triage: Triage[Followed]  # of the rows that need no further test
    tally: Reached
    explain: bool

    @property
    def reached(self) -> Reached:
        _ = self.triage.totals  # makes a pass, if there has been none
        return self.tally

    def document(self, name: str, facts: Sequence[tuple[str, str]], notes: Sequence[str]) -> Document:
        costs, triage = self.triage.costs, self.triage
        rows = Stream(lambda: (Table(self._fields(*part), "rows") for part in triage.batches()))
        return Document(
            f"Decisions on {name}",
            self.finding,
            self.figures,
            {
                "summary": lambda: Section("Summary", None, facts, [self.finding(), *limit_in_words(triage)]),
                "regions": self._regions,
                "confusion": lambda: confusion_section(triage.totals.confusion, costs),
                "rows": Section("Rows", rows),
            },
            for_people=("summary", "regions", "confusion", "rows"),
            for_json=("rows", "regions", "confusion"),
            for_csv="rows",
            data={"rule": costs.rule, "classes": costs.classes, "actions": costs.actions},
            notes=notes,
            afterword=lambda: [
                *[self.finding()] * bool(triage.totals.labelled),
                *limit_in_words(triage),
                *unseen_note(self.reached.unseen, self.view.use),
            ],
        )

    def figures(self) -> dict[str, Any]:
        view, reached, totals = self.view, self.reached, self.triage.totals
        rows, waits = int(reached.rows.sum()), view.plan.asks != STOP
        paid = float(reached.rows @ view.paid)
        risk = float(reached.rows[waits] @ view.risks[waits])
        risk += (totals.expected_cost or 0) * totals.rows if totals.rows else 0
        mean = None
        # Rows that wait are not like the others, so until none does there is no real cost to speak of.
        if totals.mean_cost is not None and totals.rows == rows:
            tests = sum(price * n for price, n in zip(view.plan.paid, reached.labelled.tolist(), strict=True))
            mean = totals.mean_cost + Fraction(tests, totals.labelled)
        return {
            "rows": rows,
            "waiting": rows - totals.rows,
            "labelled": totals.labelled,
            "mean_cost": mean,
            "mean_test_cost": paid / rows,
            "expected_cost": (paid + risk) / rows,
            "deferred": totals.deferred,
            "capacity": self.triage.rationing and self.triage.rationing.places,
            "unseen": reached.unseen,
        }

    def finding(self) -> str:
        figures = self.figures()
        decided = figures["rows"] - figures["waiting"] - figures["deferred"]
        waiting = f"{figures['waiting']:,} waiting for a test"
        states = f"{decided:,} decided, {figures['deferred']:,} deferred and {waiting}"
        real = figures["mean_cost"] is not None
        cost = (
            f"really cost {figure(figures['mean_cost'])}"
            if real
            else f"should cost {figure(figures['expected_cost'])}"
        )
        return f"{counted(figures['rows'], 'row')}: {states}; with its tests, a row {cost}."

    def _regions(self) -> Section:
        reached, view = self.reached, self.view
        waiting = [reached.rows[view.plan.asks == test].sum() for test in range(len(view.plan.attributes))]
        rows = np.array([*self.triage.totals.actions, *waiting])
        shown = np.flatnonzero((rows > 0) | (np.arange(len(rows)) < len(self.triage.costs.actions)))
        names, rows = [view.answers[answer] for answer in shown], rows[shown]
        fields = [
            own("Answer", "region", names),
            own("Rows", "rows", rows),
            own("Share", "share", rows / rows.sum(), share=True),
        ]
        largest = charted(rows)
        bars = Bars("Rows by answer", "rows", [names[answer] for answer in largest], rows[largest])
        return Section("Answers", Table(fields), charts=[bars])

    def _fields(self, rows: Followed, decisions: Decisions) -> list[Field]:
        view, ends = self.view, rows.ends
        finished = view.plan.asks[ends] == STOP
        answer, risk = view.answer[ends], view.risks[ends]
        answer[finished], risk[finished] = (
            decisions.action,
            decisions.least_risk,
        )  # a capacity may change them
        fields = [
            *input_fields(rows.batch),
            own("Action", "action", pa.array(view.answers), index=answer),
            own("Risk", "risk", risk),
            own("Paid", "test_cost", view.paid, index=ends),
            *membership_fields(view.decisions, ends),
            own("Unseen", "unseen", rows.unseen),
        ]
        if not self.explain:
            return fields
        reasons = own("Results", "results", pa.array(view.paths), index=ends, prose=True)
        return [*fields, *(_only_for(finished, field) for field in runner_up_fields(decisions)), reasons]


def _only_for(finished: Bools, field: Field) -> Field:
    """A field of the finished rows, with nothing for the others."""
    values = field.array()
    index = np.full(len(finished), len(values))
    index[finished] = np.arange(len(values)) if field.index is None else field.index
    return replace(field, values=pa.concat_arrays([values, pa.nulls(1, values.type)]), index=index)
