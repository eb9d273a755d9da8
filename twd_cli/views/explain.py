"""A model in words and tables: `twd explain`, and what `twd fit` prints."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from twd_cli.decisions.descriptions import Description
from twd_cli.render.document import Document, Section, sections_of
from twd_cli.views.facts import (
    SAME_UNITS,
    classes_in_words,
    cost_facts,
    giveaways_in_words,
    idle_actions,
    kind_facts,
    role_facts,
    table_facts,
)
from twd_cli.views.fields import beside_baseline, region_map
from twd_cli.views.plan import plan_in_words, steps_section, tests_section, tree_section
from twd_cli.views.rules import rules_section, table_in_words
from twd_cli.views.terms import card_in_words, terms_section, weights_section
from twd_cli.words import counted, listed

# By method: the model's size in words, and its sections. A "tree" is for people, in place of the next one.
VIEWS: dict[str, tuple[Callable[[Any], str], dict[str, Callable[[Any], Section]]]] = {
    "scorecard": (card_in_words, {"terms": terms_section, "weights": weights_section}),
    "table": (table_in_words, {"rules": rules_section}),
    "plan": (plan_in_words, {"tree": tree_section, "plan": steps_section, "tests": tests_section}),
}


def model_document(outcome: Description) -> Document:
    use = outcome.use
    in_words, sections = VIEWS[use.predictor.method]
    attributes, rows = (
        counted(len(use.predictor.attributes), "attribute"),
        counted(int(use.class_sizes.sum()), "row"),
    )
    finding = f"{in_words(outcome)} on {attributes}, learned from {rows}."
    finding += giveaways_in_words(outcome.training.giveaways if outcome.training else ())
    title = "The model" if use.name == "the model" else f"The model in {use.name}"
    for_programs = [name for name in sections if name != "tree"]
    return Document(
        outcome,
        "A fitted model" if outcome.training else title,
        finding,
        sections_of(outcome, summary=partial(_summary, finding=finding), **sections),
        for_people=("summary", *(name for name in sections if name != "plan")),
        for_json=for_programs,
        for_csv=for_programs[0],
    )


def _summary(outcome: Description, finding: str) -> Section:
    use, costs, training, table = outcome.use, outcome.costs, outcome.training, None
    names = [attribute.name for attribute in use.predictor.attributes]
    facts = [
        ("Model", use.name),
        ("Attributes", listed(names, 12) or "none"),
        *kind_facts(outcome.kinds),
        (
            "Decision",
            f"{use.model.decision}: {classes_in_words(zip(costs.classes, use.class_sizes, strict=True))}",
        ),
        *role_facts(use.model.carried),
        *cost_facts(costs),
    ]
    remarks = idle_actions(outcome.sheet) + ([SAME_UNITS] if use.predictor.orders_tests and not names else [])
    if training and training.estimates and outcome.baseline:
        tried = {method.capitalize(): cost for method, cost in training.estimates.items()}
        table = beside_baseline(tried, outcome.baseline, costs)
        remarks.insert(
            0, "The model was chosen on these figures, so they flatter it. twd evaluate gives a fair one."
        )
    facts = table_facts(replace(training.table, kinds=outcome.kinds), costs) if training else facts
    return Section("Summary", table, facts, [finding], remarks, region_map(outcome.sheet))
