"""Rows decided one by one, as a Document: `twd decide` and `twd predict`."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from twd_cli.analysis.capacity import Rationing
from twd_cli.analysis.triage import Rows, Totals, Triage
from twd_cli.core.arrays import Ints
from twd_cli.core.costs import CostMatrix
from twd_cli.core.risk import Decisions
from twd_cli.render.chart_data import Bars, Chart, Curves, Line
from twd_cli.render.document import Document, Field, Section, Stream, Table, own
from twd_cli.views.decisions import against_baseline, beside_baseline, charted, region_map
from twd_cli.views.reading import idle_actions
from twd_cli.words import counted, figure, percent


def triage_document(
    title: str,
    triage: Triage[Rows],
    row_fields: Callable[[Rows, Decisions], Sequence[Field]],
    facts: Sequence[tuple[str, str]],
    notes: Sequence[str],
    data: Mapping[str, Any] | None = None,
) -> Document:
    costs = triage.costs

    def rows() -> Section:
        return Section(
            "Rows", Stream(lambda: (Table(row_fields(*part), "rows") for part in triage.batches()))
        )

    def summary() -> Section:
        text = [_finding(triage.totals), *limit_in_words(triage)]
        return Section(
            "Summary", _cost_table(triage.totals), facts, text, idle_actions(costs), lambda: _curve(triage)
        )

    return Document(
        title,
        lambda: _finding(triage.totals),
        lambda: _figures(triage.totals, triage.rationing),
        {
            "summary": summary,
            "regions": lambda: _regions(triage.totals),
            "confusion": lambda: confusion_section(triage.totals.confusion, triage.totals.outcomes),
            "rows": rows,
        },
        for_people=("summary", "regions", "confusion", "rows"),
        for_json=("rows", "regions", "confusion"),
        for_csv="rows",
        data={"rule": costs.rule, "classes": costs.classes, "actions": costs.actions, **(data or {})},
        notes=notes,
        afterword=lambda: [
            *[_finding(triage.totals)] * bool(triage.totals.labelled),
            *limit_in_words(triage),
        ],
    )


def confusion_section(confusion: Ints, costs: CostMatrix) -> Section:
    """Rows by true class and action. Empty where no class is known."""
    known = slice(None if confusion.any() else 0)
    fields = [
        Field(name, rows[known], f"twd_rows_{name}", ("rows", name), band="Decided")
        for name, rows in zip(costs.actions, confusion.T, strict=True)
    ]
    truth = own("Truth", "class", np.array(costs.classes)[known])
    return Section("Confusion, in rows" if confusion.any() else "", Table([truth, *fields]))


def _figures(totals: Totals, rationing: Rationing | None) -> dict[str, Any]:
    mean, baseline = totals.mean_cost, totals.baseline
    return {
        "rows": totals.rows,
        "labelled": totals.labelled,
        "total_cost": None if mean is None else mean * totals.labelled,
        "mean_cost": mean,
        "expected_cost": totals.expected_cost,
        "baseline_cost": baseline and baseline[1],
        "deferred": totals.deferred,
        "conflicts": totals.conflicts,
        "ties": totals.ties,
        "capacity": rationing and rationing.places,
        "capacity_cost": rationing and rationing.forgone,
        "next_place_saves": rationing and rationing.next_saving,
    }


def _finding(totals: Totals) -> str:
    opening = counted(totals.rows, "row")
    if totals.costs.defers.any():
        opening += f", {totals.deferred:,} ({percent(totals.deferred / totals.rows)}) deferred"
    if totals.expected_cost is None:
        return f"{opening}, and {totals.conflicts:,} in conflict."
    if totals.mean_cost is None or totals.baseline is None:
        return f"{opening}; if the probabilities are right, a row costs {figure(totals.expected_cost)}."
    against = against_baseline(totals.baseline, totals.costs)
    return f"{opening}; a row really cost {figure(totals.mean_cost)}, {against}."


def limit_in_words(triage: Triage[Rows]) -> list[str]:
    limit = triage.rationing
    if limit is None:
        return []
    places = f"The limit of {counted(limit.places, 'deferral')}"
    if limit.wanted <= limit.places:
        return [f"{places} costs nothing: only {limit.wanted:,} would pay."]
    return [
        f"{places} (of {limit.wanted:,} that would pay) is expected to cost {figure(limit.forgone)} in all, "
        f"or {figure(limit.forgone / len(limit.admitted))} a row. "
        f"One more place would save {figure(limit.next_saving)}."
    ]


def _cost_table(totals: Totals) -> Table | None:
    if totals.mean_cost is None or totals.baseline is None:
        return None
    figures = {"Expected": totals.expected_cost, "Real": totals.mean_cost}
    return beside_baseline(figures, totals.baseline, totals.costs)


def _regions(totals: Totals) -> Section:
    actions, rows = totals.outcomes.actions, totals.actions
    fields = [
        own("Region", "region", actions),
        own("Rows", "rows", rows),
        own("Share", "share", rows / totals.rows, share=True),
    ]
    largest = charted(rows)
    bars = Bars("Rows by region", "rows", [actions[action] for action in largest], rows[largest])
    return Section("Decision regions", Table(fields), charts=lambda: [*region_map(totals.costs), bars])


def _curve(triage: Triage[Rows]) -> list[Chart]:
    limit, totals = triage.rationing, triage.totals
    if limit is None or totals.expected_cost is None or not limit.wanted:
        return []
    costs = totals.expected_cost + (limit.curve_forgone - limit.forgone) / totals.rows
    line = Line("expected", limit.curve_places / totals.rows, costs)
    point = ("this limit", totals.deferred / totals.rows, totals.expected_cost)
    return [
        Curves("Cost against deferral", "share of rows deferred", "cost per row", [line], True, point=point)
    ]
