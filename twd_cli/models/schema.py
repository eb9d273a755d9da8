"""The parts of a model file, as docs/learning.md describes them. msgspec checks their types and ranges.

Each part is made `of` a model's value, and `read` back into one. Reading raises ValueError if it is unsound.
"""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise
from typing import Annotated, Any, Literal, Self

import numpy as np
from msgspec import Meta, Struct
from numpy.typing import NDArray

from twd_cli.core.arrays import Ints
from twd_cli.core.keys import partition
from twd_cli.core.kinds import CODE, Kind
from twd_cli.core.prices import Price, PriceList
from twd_cli.limits import MAX_ROWS
from twd_cli.models.levels import Condition, Levels
from twd_cli.models.plan import Plan, Step
from twd_cli.models.scorecard import Conjunction, Effect, Scorecard
from twd_cli.models.table import CountTable

Count = Annotated[int, Meta(ge=0, le=MAX_ROWS)]
Points = Annotated[float, Meta(ge=-1e12, le=1e12)]  # so that sums of them stay finite
Ratio = Annotated[str, Meta(pattern=r"^-?[0-9]+(/[1-9][0-9]*)?\Z")]


class FilePart(Struct, omit_defaults=True):
    pass


def require(true: object, problem: str) -> None:
    if not true:
        raise ValueError(problem)


def distinct(texts: Sequence[str], name: str) -> tuple[str, ...]:
    require(len(set(texts)) == len(texts), f"'{name}' has a repeat")
    return tuple(texts)


def shaped(values: Sequence[Any], name: str, *shape: int, below: float = np.inf) -> NDArray[Any]:
    full = len(values) == shape[0] and all(len(row) == width for width in shape[1:] for row in values)
    require(full, f"'{name}' has the wrong length")
    array = np.array(values)
    require((array < below).all(), f"'{name}' holds a number that is out of range")
    return array


class AttributePart(FilePart):
    name: str
    kind: Literal["number", "date", "flag", "category", "code"]
    unit: str = ""
    takes_flags: bool = False
    date_format: str = ""
    cuts: list[float] | None = None
    labels: list[str] = []
    values: list[str] = []
    support: list[Count] | None = None

    @classmethod
    def of(cls, attribute: Levels) -> Self:
        kind = attribute.kind
        cuts, support = (None if own is None else own.tolist() for own in (attribute.cuts, attribute.support))
        spelling = kind.unit, kind.takes_flags, kind.date_format
        return cls(
            attribute.name,
            "code" if kind.is_code else kind.name,
            *spelling,
            cuts,
            [*attribute.labels],
            [*attribute.values],
            support,
        )

    def read(self) -> Levels:
        kind = (
            CODE
            if self.kind == "code"
            else Kind(self.kind, self.unit, takes_flags=self.takes_flags, date_format=self.date_format)
        )
        require(
            kind.is_ordered == (self.cuts is not None), "numbers and dates have 'cuts', and nothing else has"
        )
        require(all(low < high for low, high in pairwise(self.cuts or [])), "'cuts' are out of order")
        require(
            kind.name != "date" or all(-7e5 < cut < 2.9e6 for cut in self.cuts or []),
            "a date is out of range",
        )
        cuts = None if self.cuts is None else np.array(self.cuts)
        levels = Levels(self.name, kind, distinct(self.values, "values"), cuts, tuple(self.labels))
        require(len(self.labels) in (0, levels.intervals), "'labels' has the wrong length")
        require(self.support is None or any(self.support), "'support' has no rows")
        return replace(
            levels, support=None if self.support is None else shaped(self.support, "support", levels.size)
        )


class EffectPart(FilePart):
    points: list[list[Points]]
    support: list[Count]


class ConditionPart(FilePart):
    attribute: Count
    levels: list[Count]

    def read(self, attributes: tuple[Levels, ...]) -> Condition:
        require(self.attribute < len(attributes), "'attribute' is out of range")
        size = attributes[self.attribute].size
        levels = shaped(self.levels, "levels", len(self.levels), below=size)
        return Condition(self.attribute, np.isin(np.arange(size), levels))


class ConjunctionPart(FilePart, rename={"conditions": "if"}):
    conditions: Annotated[list[ConditionPart], Meta(min_length=1)]
    points: list[Points]
    support: Count

    @classmethod
    def of(cls, term: Conjunction) -> Self:
        conditions = [ConditionPart(c.attribute, np.flatnonzero(c.allows).tolist()) for c in term.conditions]
        return cls(conditions, term.points.tolist(), term.support)

    def read(self, attributes: tuple[Levels, ...], classes: int) -> Conjunction:
        conditions = tuple(condition.read(attributes) for condition in self.conditions)
        return Conjunction(conditions, shaped(self.points, "points", classes), self.support)


class ScorecardPart(FilePart):
    base: list[Points]
    effects: list[EffectPart]
    conjunctions: list[ConjunctionPart]

    @classmethod
    def of(cls, card: Scorecard) -> Self:
        effects = [EffectPart(effect.points.tolist(), effect.support.tolist()) for effect in card.effects]
        return cls(card.base.tolist(), effects, list(map(ConjunctionPart.of, card.conjunctions)))

    def read(self, attributes: tuple[Levels, ...], class_sizes: Ints) -> Scorecard:
        classes, effects = len(class_sizes), []
        require(len(self.effects) == len(attributes), "'effects' has the wrong length")
        for effect, attribute in zip(self.effects, attributes, strict=True):
            require(
                sum(effect.support) == class_sizes.sum(), "'support' does not add up to the training rows"
            )
            points = shaped(effect.points, "points", attribute.size, classes)
            effects.append(Effect(points, shaped(effect.support, "support", attribute.size)))
        terms = tuple(term.read(attributes, classes) for term in self.conjunctions)
        return Scorecard(attributes, class_sizes, shaped(self.base, "base", classes), tuple(effects), terms)


class KeyPart(FilePart):
    levels: list[Count]


class TablePart(FilePart):
    keys: list[KeyPart]
    pattern: Annotated[list[Count], Meta(min_length=1)]
    patterns: list[list[Count]]

    @classmethod
    def of(cls, table: CountTable) -> Self:
        return cls(
            [KeyPart(key.tolist()) for key in table.keys], table.pattern.tolist(), table.patterns.tolist()
        )

    def read(self, attributes: tuple[Levels, ...], class_sizes: Ints) -> CountTable:
        groups, patterns = (
            len(self.pattern),
            shaped(self.patterns, "patterns", len(self.patterns), len(class_sizes)),
        )
        pattern = shaped(self.pattern, "pattern", groups, below=len(patterns))
        require(len(self.keys) == len(attributes), "'keys' has the wrong length")
        keys = (
            shaped(k.levels, "levels", groups, below=a.unseen)
            for k, a in zip(self.keys, attributes, strict=True)
        )
        table = CountTable(attributes, class_sizes, tuple(keys), pattern, patterns)
        require(patterns.any(axis=1).all(), "a group has no rows")
        require(
            (table.groups.pooled.sum(axis=0) == class_sizes).all(), "the groups are not the training rows"
        )
        require(partition(table.coded_keys, groups)[-1] == groups - 1, "two groups have the same key")
        return table


class PricePart(FilePart):
    price: Ratio
    group: str | None = None
    price_in_group: Ratio | None = None

    def read(self, attribute: Levels) -> Price:
        require(
            (self.group is None) == (self.price_in_group is None), "'group' and 'price_in_group' go together"
        )
        full, in_group = Fraction(self.price), Fraction(self.price_in_group or self.price)
        require(0 <= float(in_group) <= float(full), "a price is out of range")
        return Price(attribute.name, full, self.group, in_group)


class StepPart(FilePart):
    support: Count
    expected: list[Annotated[float, Meta(ge=0, le=2 * MAX_ROWS)]]
    attribute: Count | None = None
    next: tuple[Count, ...] | None = None

    def read(self, attributes: tuple[Levels, ...], classes: int) -> Step:
        require(any(self.expected), "'expected' is out of range")
        mass = shaped(self.expected, "expected", classes)
        if self.attribute is None:
            return Step(self.support, mass)
        require(self.attribute < len(attributes), "'attribute' is out of range")
        require(len(self.next or ()) == attributes[self.attribute].size, "'next' has the wrong length")
        return Step(self.support, mass, self.attribute, self.next or ())


class PlanPart(FilePart):
    prices: list[PricePart]
    steps: Annotated[list[StepPart], Meta(min_length=1)]

    @classmethod
    def of(cls, plan: Plan) -> Self:
        prices = [PricePart(str(p.full), p.group, p.group and str(p.in_group)) for p in plan.prices.prices]
        steps = [
            StepPart(s.support, s.mass.tolist(), s.attribute if s.onward else None, s.onward or None)
            for s in plan.steps
        ]
        return cls(prices, steps)

    def read(self, attributes: tuple[Levels, ...], class_sizes: Ints) -> Plan:
        steps = tuple(step.read(attributes, len(class_sizes)) for step in self.steps)
        later = [after for step in steps for after in step.branches]
        require(all(after > n for n, step in enumerate(steps) for after in step.onward), "a step leads back")
        require(sorted(later) == list(range(1, len(steps))), "the steps are not a tree")
        require(len(self.prices) == len(attributes), "'prices' has the wrong length")
        return Plan(
            attributes, class_sizes, PriceList(tuple(map(PricePart.read, self.prices, attributes))), steps
        )
