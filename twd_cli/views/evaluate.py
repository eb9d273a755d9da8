"""What decisions cost, beside the baselines."""

from collections.abc import Iterator

import numpy as np

from twd_cli.evaluation.evaluation import Evaluation
from twd_cli.render.chart_data import Bars, Curves, Line
from twd_cli.render.document import Document, Section, Table, own, sections_of
from twd_cli.views.facts import table_facts
from twd_cli.views.fields import confusion_section, deferral_chart
from twd_cli.words import counted, figure, listed, percent


def evaluate_document(outcome: Evaluation) -> Document:
    sections = sections_of(
        outcome,
        summary=_summary,
        baselines=_baselines,
        confusion=lambda found: confusion_section(found.subject.bill),
        reliability=_reliability,
    )
    shown = [name for name in sections if name != "reliability" or outcome.assessment]
    title = f"The cost of decisions on {outcome.table.name}"
    return Document(outcome, title, _finding(outcome), sections, shown, shown, "baselines")


def _finding(outcome: Evaluation) -> str:
    bill, constant = outcome.subject.bill, outcome.constant.bill
    low, high = (figure(end, 3) for end in bill.interval)
    deferred = f", with {percent(bill.deferred / bill.rows)} deferred" if outcome.costs.defers.any() else ""
    places = outcome.assessment.places if outcome.assessment else None
    barred = ", which is to defer past the limit" if places is not None and constant.deferred > places else ""
    return (
        f"Over {counted(bill.rows, 'row')}, a row costs {figure(bill.mean)} (95% interval {low} to {high})"
        f"{deferred}, against {figure(constant.mean)} for the best constant action{barred}."
    )


def _summary(outcome: Evaluation) -> Section:
    bill, assessment, text, charts = outcome.subject.bill, outcome.assessment, [_finding(outcome)], []
    if assessment is not None:
        expected, (low, high) = assessment.expected_cost, bill.interval
        verdict = (
            "too hopeful"
            if expected < low
            else "too cautious"
            if expected > high
            else "in line with the real cost"
        )
        text.append(f"The model's own probabilities expected {figure(expected)}, which is {verdict}.")
        if assessment.rows.saving.any():
            point = ("as evaluated", bill.deferred / bill.rows, float(bill.mean))
            charts = [deferral_chart([Line("real cost", *assessment.deferral_curve())], point)]
    return Section("Summary", None, list(_facts(outcome)), text, charts=charts)


def _facts(outcome: Evaluation) -> Iterator[tuple[str, str]]:
    for label, text in table_facts(outcome.table, outcome.costs):
        is_of_actions = label == "Attributes" and outcome.assessment is None
        yield ("Actions", listed(outcome.table.roles.carried)) if is_of_actions else (label, text)
    yield from [("Prices", outcome.prices or ""), ("Model", outcome.model or "")]
    if (validation := outcome.validation) is None:
        return
    method = validation.options.method
    yield "Held out", f"{validation.folds} folds, seed {validation.options.seed}"
    for names, times in validation.fixed_sets.most_common(1):
        yield (
            "Fixed set",
            f"{listed(names, 12) or 'no tests'} (in {times} of the folds; each chooses its own)",
        )
    if not validation.fixed_sets:
        found = ", ".join(f"{name} in {times}" for name, times in validation.methods.most_common())
        yield "Method", f"auto: {found}" if method == "auto" else method


def _baselines(outcome: Evaluation) -> Section:
    names, bills = [policy.name for policy in outcome.policies], [policy.bill for policy in outcome.policies]
    means, (lows, highs) = [float(bill.mean) for bill in bills], np.array([bill.interval for bill in bills]).T
    costs, errors = [own("Cost per row", "mean_cost", means)], []
    if outcome.prices:
        costs = [
            own("Tests", "mean_test_cost", [bill.tests for bill in bills], band="Cost per row"),
            own(
                "Decisions",
                "mean_decision_cost",
                [bill.mean - bill.tests for bill in bills],
                band="Cost per row",
            ),
            own("Total", "mean_cost", means, band="Cost per row"),
        ]
        errors = [own(None, "standard_error", [bill.standard_error for bill in bills])]
    fields = [
        own(None, "policy", [policy.key for policy in outcome.policies]),
        own("Deciding by", "name", names),
        *costs,
        own("From", "mean_cost_low", lows, band="95% interval"),
        own("To", "mean_cost_high", highs, band="95% interval"),
        own(
            "Deferred" if outcome.costs.defers.any() else None,
            "deferral_rate",
            [bill.deferred / bill.rows for bill in bills],
            share=True,
        ),
        *errors,
    ]
    bars = Bars(
        "Cost beside the baselines", "cost per row, with its 95% interval", names, means, lows, highs, 0
    )
    return Section("Cost beside the baselines", Table(fields), charts=[bars])


def _reliability(outcome: Evaluation) -> Section:
    if outcome.assessment is None:
        return Section("Reliability", text=["Actions alone give no probabilities to check."])
    rows, claimed, true = outcome.assessment.reliability()
    what = outcome.costs.classes[1] if len(outcome.costs.classes) == 2 else "the likeliest class"
    fields = [
        own("Probability", "probability", claimed, share=True),
        own("Was true", "observed", true, share=True),
        own("Rows", "rows", rows),
    ]
    axes = f"probability given to {what}", "how often it was true"
    curve = Curves("Reliability", *axes, [Line("model", claimed, true)], True, diagonal=True)
    return Section(f"Reliability of the probability of {what}", Table(fields), charts=[curve])
