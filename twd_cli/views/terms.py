"""A scorecard as a list of terms, strongest first."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from twd_cli.core.arrays import Floats, Ints
from twd_cli.files.model_use import ModelUse
from twd_cli.learn.points import DIGITS, Scorecard
from twd_cli.render.chart_data import Bars
from twd_cli.render.document import Field, Section, Table, own
from twd_cli.views.conditions import conjunction_words, effect_words, run_starts
from twd_cli.views.decisions import MOST_COLUMNS

MOST_CHARTED = 15


@dataclass(frozen=True, eq=False)
class Term:
    words: str
    attributes: tuple[int, ...]
    points: Floats  # [class of the model]
    support: int


@dataclass(frozen=True, eq=False)
class TermsView:
    card: Scorecard
    use: ModelUse

    @cached_property
    def terms(self) -> list[Term]:
        card, terms = self.card, []
        for index, (attribute, effect) in enumerate(zip(card.attributes, card.effects, strict=True)):
            words, starts = effect_words(attribute, effect), run_starts(attribute, effect)
            for level, rows in zip(starts, np.add.reduceat(effect.support, starts).tolist(), strict=True):
                terms.append(Term(words[level], (index,), effect.points[level], rows))
        for joint in card.conjunctions:
            owners = tuple(condition.attribute for condition in joint.conditions)
            terms.append(
                Term(
                    conjunction_words(card.attributes, joint.conditions), owners, joint.points, joint.support
                )
            )
        return sorted((term for term in terms if self._spread(term)), key=self._variance, reverse=True)

    def terms_section(self) -> Section:
        terms = [Term("(every row)", (), self.card.base, self._rows), *self.terms]
        words, points = (
            [term.words for term in terms],
            self.use.reordered(np.array([term.points for term in terms])),
        )
        classes, met = self.use.costs.classes, np.flatnonzero(self.use.class_sizes)
        each = len(met) != 2 and len(met) <= MOST_COLUMNS
        fields = [
            own("If", "term", words, prose=True),
            own("Rows", "support", [term.support for term in terms]),
        ]
        for index in met:
            name = classes[index]
            fields.append(
                Field(
                    name if each else None,
                    points[:, index],
                    f"twd_points_{name}",
                    ("points", name),
                    band="Points",
                )
            )
        if len(met) == 2:
            first, second = met[np.argsort(self.use.sources[met])]
            heights, axis = (
                (points[:, second] - points[:, first]).round(3 * DIGITS),
                f"points for {classes[second]}",
            )
            text = f"A row's points add up to the log-odds of {classes[second]} against {classes[first]}."
            fields.append(Field(f"Points for {classes[second]}", heights))
        else:
            heights, axis = (
                np.array([self._spread(term) for term in terms]),
                "spread of points over the classes",
            )
            text = "A row's points add up to a total for each class; two totals differ by their log-odds."
            if not each:
                leading: Ints = met[points[:, met].argmax(axis=1)]
                fields += [
                    Field("Most for", [classes[k] for k in leading]),
                    Field("Points", points[:, met].max(axis=1)),
                ]
        top = slice(1, MOST_CHARTED + 1)
        charts = [Bars("Strongest terms", axis, words[top], heights[top])] if self.terms else []
        return Section("Terms, strongest first", Table(fields, "lines"), text=[text], charts=charts)

    def weights_section(self) -> Section:
        """A conjunction's weight is shared among its attributes."""
        names = pa.array([attribute.name for attribute in self.card.attributes], pa.string())
        weights, uses = np.zeros(len(names)), np.zeros(len(names), dtype=np.int64)
        for term in self.terms:
            weights[list(term.attributes)] += self._variance(term) / len(term.attributes)
            uses[list(term.attributes)] += 1
        ranked = np.argsort(-weights, kind="stable")
        fields = [
            own("Attribute", "attribute", names.take(ranked)),
            own("Terms", "terms", uses[ranked]),
            own("Weight", "weight", weights[ranked] / (weights.sum() or 1), share=True),
        ]
        return Section("Attributes, strongest first" if len(names) else "", Table(fields, "attributes"))

    @cached_property
    def _rows(self) -> int:
        return int(self.card.class_sizes.sum())

    def _spread(self, term: Term) -> float:
        return float(np.ptp(term.points[self.card.class_sizes > 0]))

    def _variance(self, term: Term) -> float:
        """Over the training rows. A term that nearly every row meets says little, whatever its points."""
        share = term.support / self._rows
        return self._spread(term) ** 2 * share * (1 - share)
