"""What there is to tell of a model, under the costs in use: the outcome of `twd explain` and `twd fit`."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, cast

import numpy as np

from twd_cli.core.arrays import Floats, Ints
from twd_cli.core.decisions import Decisions
from twd_cli.core.kernel import best_constant
from twd_cli.core.kinds import Kind
from twd_cli.core.roles import TableFacts, by_role
from twd_cli.decisions.outcome import Costed
from twd_cli.models.model import ModelInUse
from twd_cli.models.plan import Plan
from twd_cli.models.scorecard import Scorecard
from twd_cli.models.table import CountTable
from twd_cli.models.wording import conjunction_words


@dataclass(frozen=True)
class Training:
    """How a model that has just been fitted came about."""

    table: TableFacts
    estimates: Mapping[str, Fraction | float]  # by method tried: its cost per row in inner cross-validation
    giveaways: Sequence[str]


@dataclass(frozen=True, eq=False)
class Description(Costed):
    use: ModelInUse
    training: Training | None

    @property
    @abstractmethod
    def size(self) -> dict[str, Any]:
        """The figures of this kind of model."""

    @property
    def kinds(self) -> dict[str, Kind]:
        """Of every attribute in the table, where it has just been fitted.

        The learner may have found a code.
        """
        read = self.training.table.kinds if self.training else {}
        return {**read, **{attribute.name: attribute.kind for attribute in self.use.predictor.attributes}}

    @property
    def baseline(self) -> tuple[int, Fraction] | None:
        return None if self.costs.per_class else best_constant(self.use.class_sizes, self.costs)

    @property
    def summary(self) -> dict[str, Any]:
        method, rows = self.use.predictor.method, int(self.use.class_sizes.sum())
        inner = {"inner_cost": self.training.estimates.get(method)} if self.training else {}
        return {
            "method": method,
            "rows": rows,
            **self.size,
            "baseline_cost": self.baseline and self.baseline[1],
            **inner,
        }

    @property
    def data(self) -> dict[str, Any]:
        attributes = self.use.predictor.attributes
        return {
            "rule": self.costs.rule,
            "decision": self.use.model.decision,
            "attributes": [attribute.name for attribute in attributes],
            "kinds": {name: kind.name for name, kind in self.kinds.items()},
            **super().data,
            "cuts": {attribute.name: attribute.cuts for attribute in attributes if attribute.is_binned},
            "positive": None if self.use.positive is None else self.costs.classes[self.use.positive],
            "roles": by_role(self.use.model.carried),
            **({"giveaways": list(self.training.giveaways)} if self.training else {}),
        }


@dataclass(frozen=True, eq=False)
class Term:
    words: str
    attributes: tuple[int, ...]
    points: Floats  # [class of the model]
    support: int


@dataclass(frozen=True, eq=False)
class CardDescription(Description):
    card: Scorecard

    @cached_property
    def terms(self) -> list[Term]:
        """Strongest first."""
        card, terms = self.card, []
        for index, (attribute, effect) in enumerate(zip(card.attributes, card.effects, strict=True)):
            words, starts = effect.words(attribute), effect.starts(attribute)
            for level, rows in zip(starts, np.add.reduceat(effect.support, starts).tolist(), strict=True):
                terms.append(Term(words[level], (index,), effect.points[level], rows))
        for joint in card.conjunctions:
            owners = tuple(condition.attribute for condition in joint.conditions)
            words_of_all = conjunction_words(card.attributes, joint.conditions)
            terms.append(Term(words_of_all, owners, joint.points, joint.support))
        return sorted(filter(self.spread, terms), key=self._variance, reverse=True)

    @property
    def size(self) -> dict[str, Any]:
        return {
            "terms": len(self.terms),
            "conjunctions": sum(len(term.attributes) > 1 for term in self.terms),
        }

    def weights(self) -> tuple[Ints, Floats]:
        """[attribute] its terms, and its share of their variance. A conjunction's is split evenly."""
        uses, weights = (
            np.zeros(len(self.card.attributes), dtype=np.int64),
            np.zeros(len(self.card.attributes)),
        )
        for term in self.terms:
            weights[list(term.attributes)] += self._variance(term) / len(term.attributes)
            uses[list(term.attributes)] += 1
        return uses, weights / (weights.sum() or 1)

    def spread(self, term: Term) -> float:
        return float(np.ptp(term.points[self.card.class_sizes > 0]))

    def _variance(self, term: Term) -> float:
        """Over the training rows. A term that nearly every row meets says little, whatever its points."""
        share = term.support / int(self.card.class_sizes.sum())
        return self.spread(term) ** 2 * share * (1 - share)


@dataclass(frozen=True, eq=False)
class TableDescription(Description):
    table: CountTable

    @cached_property
    def decisions(self) -> Decisions:
        """One for each pattern."""
        return self.use.decide(self.table.patterns)

    @property
    def otherwise(self) -> Decisions:
        """For a row that matches no group."""
        return self.use.decide(self.table.class_sizes[None, :])

    @property
    def size(self) -> dict[str, Any]:
        deferring = int(self.table.groups.repeats[self.decisions.deferred].sum())
        return {"rules": len(self.table.pattern), "deferring_rules": deferring}


@dataclass(frozen=True, eq=False)
class PlanDescription(Description):
    plan: Plan

    @cached_property
    def decisions(self) -> Decisions:
        """[step] what stopping there would lead to."""
        return self.use.decide(self.plan.chances)

    @cached_property
    def risks(self) -> Floats:
        return self.plan.risks(self.decisions.least_risk)

    @property
    def size(self) -> dict[str, Any]:
        plan = self.plan
        return {
            "steps": len(plan.steps),
            "expected_tests": plan.expected(np.array([len(route.known) for route in plan.routes]))[0],
            "expected_test_cost": plan.expected(plan.paid)[0],
            "expected_cost": self.risks[0],
        }

    def ordered_for(self, test: int) -> float:
        """The share of rows that take this test."""
        return float(self.plan.expected(np.array([test in route.known for route in self.plan.routes]))[0])


DESCRIPTIONS: dict[str, Any] = {
    "scorecard": CardDescription,
    "table": TableDescription,
    "plan": PlanDescription,
}


def describe(use: ModelInUse, training: Training | None = None) -> Description:
    return cast(Description, DESCRIPTIONS[use.predictor.method](use.costs, use, training, use.predictor))
