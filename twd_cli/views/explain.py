"""A model in words and tables: `twd explain`, and what `twd fit` prints."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

from twd_cli.core.risk import best_constant
from twd_cli.files.model_use import ModelUse
from twd_cli.learn.lookup import Lookup
from twd_cli.learn.plan import Plan
from twd_cli.learn.points import Scorecard
from twd_cli.render.document import Document, Field, Lazy, Section, Table, now
from twd_cli.views.decisions import region_map
from twd_cli.views.plan import PlanView
from twd_cli.views.plan_tree import tree_section
from twd_cli.views.reading import SAME_UNITS, cost_facts, idle_actions
from twd_cli.views.rules import RulesView
from twd_cli.views.terms import TermsView
from twd_cli.words import counted, listed


@dataclass(frozen=True, eq=False)
class Description:
    """What one method has to say of its model."""

    size: str  # in words
    figures: Mapping[str, Any]
    sections: Mapping[str, Lazy[Section]]  # the first is the model itself
    tree: Lazy[Section] | None = None  # what people see in place of the first section


def _described(use: ModelUse) -> Description:
    predictor = use.model.predictor
    if isinstance(predictor, Lookup):
        rules, count = RulesView(predictor, use), len(predictor.pattern)
        size = f"A table of {counted(count, 'rule')} ({rules.deferring:,} deferring)"
        return Description(
            size, {"rules": count, "deferring_rules": rules.deferring}, {"rules": rules.section}
        )
    if isinstance(predictor, Plan):
        plan = PlanView(predictor, use)
        sections = {"plan": plan.steps_section, "tests": plan.tests_section}
        return Description(plan.size(), plan.figures(), sections, lambda: tree_section(plan))
    assert isinstance(predictor, Scorecard)
    view = TermsView(predictor, use)
    joint = sum(len(term.attributes) > 1 for term in view.terms)
    return Description(
        f"A scorecard of {counted(len(view.terms), 'term')} ({counted(joint, 'conjunction')})",
        {"terms": len(view.terms), "conjunctions": joint},
        {"terms": view.terms_section, "weights": view.weights_section},
    )


def model_document(use: ModelUse) -> Document:
    costs, sizes, described = use.costs, use.class_sizes, _described(use)
    rows, names = int(sizes.sum()), [attribute.name for attribute in use.attributes]
    finding = f"{described.size} on {counted(len(names), 'attribute')}, learned from {counted(rows, 'row')}."
    classes = listed((f"{name} ({size:,})" for name, size in zip(costs.classes, sizes, strict=True)), 8)
    facts = [
        ("Model", use.name),
        ("Attributes", listed(names, 12) or "none"),
        ("Decision", f"{use.model.decision}: {classes}"),
        *cost_facts(costs, use.costs_name),
    ]
    remarks = idle_actions(costs) + [SAME_UNITS] * (use.method == "plan" and not names)
    summary = Section("Summary", None, facts, [finding], remarks, lambda: region_map(costs))
    baseline = None if costs.per_class else best_constant(sizes, costs)[1]
    drawn = {"tree": described.tree} if described.tree else {}
    return Document(
        f"The model in {use.name}" if use.paths else "The model",
        finding,
        {"method": use.method, "rows": rows, **described.figures, "baseline_cost": baseline},
        {"summary": summary, **drawn, **described.sections},
        for_people=("summary", *drawn, *list(described.sections)[len(drawn) :]),
        for_json=tuple(described.sections),
        for_csv=next(iter(described.sections)),
        data={
            "rule": costs.rule,
            "decision": use.model.decision,
            "attributes": names,
            "classes": costs.classes,
            "actions": costs.actions,
            "cuts": {
                attribute.name: attribute.cuts for attribute in use.attributes if attribute.cuts is not None
            },
        },
        notes=use.notes,
    )


def fit_document(
    use: ModelUse, facts: Sequence[tuple[str, str]], notes: Sequence[str], estimates: Mapping[str, Fraction]
) -> Document:
    """The model, with how its table was read and what each method cost in inner cross-validation."""
    plain = model_document(use)
    summary = replace(now(plain.sections["summary"]), facts=facts)
    if estimates:
        action, baseline = best_constant(use.class_sizes, use.costs)
        tried = [Field(method.capitalize(), [cost]) for method, cost in estimates.items()]
        table = Table(
            [Field("", ["Cost per row"]), *tried, Field(f"Always {use.costs.actions[action]}", [baseline])]
        )
        caution = "The model was chosen on these figures, so they flatter it. twd evaluate gives a fair one."
        summary = replace(summary, table=table, remarks=[caution, *summary.remarks])
    return replace(
        plain,
        title="A fitted model",
        summary={**now(plain.summary), "inner_cost": estimates.get(use.method)},
        sections={**plain.sections, "summary": summary},
        notes=notes,
    )
