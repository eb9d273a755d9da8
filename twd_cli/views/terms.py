"""A scorecard as a list of terms, strongest first."""

import numpy as np

from twd_cli.core.arrays import Ints, as_texts
from twd_cli.decisions.descriptions import CardDescription, Term
from twd_cli.models.scorecard import DIGITS
from twd_cli.render.chart_data import Bars
from twd_cli.render.document import Field, Section, Table, own
from twd_cli.views.fields import MOST_COLUMNS
from twd_cli.words import counted

MOST_BARS = 15


def card_in_words(outcome: CardDescription) -> str:
    size = outcome.size
    return f"A scorecard of {counted(size['terms'], 'term')} ({counted(size['conjunctions'], 'conjunction')})"


def terms_section(outcome: CardDescription) -> Section:
    terms = [Term("(every row)", (), outcome.card.base, int(outcome.card.class_sizes.sum())), *outcome.terms]
    words = [term.words for term in terms]
    points = outcome.use.reordered(np.array([term.points for term in terms]))
    classes, met = outcome.use.costs.classes, np.flatnonzero(outcome.use.class_sizes)
    each = len(met) != 2 and len(met) <= MOST_COLUMNS
    fields = [own("If", "term", words, prose=True), own("Rows", "support", [term.support for term in terms])]
    for name, own_points in zip(np.array(classes)[met].tolist(), points.T[met], strict=True):
        fields.append(
            Field(name if each else None, own_points, f"twd_points_{name}", ("points", name), band="Points")
        )
    if len(met) == 2:
        first, second = met[np.argsort(outcome.use.own_classes(met))]
        heights = (points[:, second] - points[:, first]).round(3 * DIGITS)
        axis = f"points for {classes[second]}"
        text = f"A row's points add up to the log-odds of {classes[second]} against {classes[first]}."
        fields.append(Field(f"Points for {classes[second]}", heights))
    else:
        heights = np.array([outcome.spread(term) for term in terms])
        axis = "spread of points over the classes"
        text = "A row's points add up to a total for each class; two totals differ by their log-odds."
        if not each:
            leading: Ints = met[points[:, met].argmax(axis=1)]
            fields += [
                Field("Most for", [classes[k] for k in leading]),
                Field("Points", points[:, met].max(axis=1)),
            ]
    top = slice(1, MOST_BARS + 1)
    charts = [Bars("Strongest terms", axis, words[top], heights[top])] if outcome.terms else []
    return Section("Terms, strongest first", Table(fields, "lines"), text=[text], charts=charts)


def weights_section(outcome: CardDescription) -> Section:
    uses, weights = outcome.weights()
    ranked = np.argsort(-weights, kind="stable")
    fields = [
        own("Attribute", "attribute", as_texts(outcome.card.attributes[index].name for index in ranked)),
        own("Terms", "terms", uses[ranked]),
        own("Weight", "weight", weights[ranked], share=True),
    ]
    return Section("Attributes, strongest first" if len(ranked) else "", Table(fields, "attributes"))
