"""The part of a model file that belongs to its method. It stands under the method's name."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from twd_cli.core.arrays import Ints
from twd_cli.files.model_values import member, numbers, require, whole_number, whole_numbers
from twd_cli.files.plan_body import read_plan, write_plan
from twd_cli.learn.levels import Condition, Levels
from twd_cli.learn.lookup import Lookup
from twd_cli.learn.model import Savable
from twd_cli.learn.points import Conjunction, Effect, Scorecard

Json = dict[str, Any]


@dataclass(frozen=True)
class Body:
    write: Callable[[Any], Json]
    read: Callable[[Json, tuple[Levels, ...], Ints], Savable]  # with the attributes and the class sizes


def _write_scorecard(card: Scorecard) -> Json:
    def condition(part: Condition) -> Json:
        return {"attribute": part.attribute, "levels": np.flatnonzero(part.allows).tolist()}

    return {
        "base": card.base.tolist(),
        "effects": [{"points": e.points.tolist(), "support": e.support.tolist()} for e in card.effects],
        "conjunctions": [
            {
                "if": list(map(condition, term.conditions)),
                "points": term.points.tolist(),
                "support": term.support,
            }
            for term in card.conjunctions
        ],
    }


def _read_scorecard(body: Json, attributes: tuple[Levels, ...], class_sizes: Ints) -> Scorecard:
    classes = len(class_sizes)

    def effect(entry: Json, attribute: Levels) -> Effect:
        support = whole_numbers(entry, "support", attribute.size)
        require(support.sum() == class_sizes.sum(), "'support' does not add up to the training rows")
        return Effect(numbers(entry, "points", attribute.size, classes), support)

    def condition(entry: Json) -> Condition:
        attribute = whole_number(entry, "attribute", below=len(attributes))
        size = attributes[attribute].size
        return Condition(
            attribute, np.isin(np.arange(size), whole_numbers(entry, "levels", None, below=size))
        )

    def conjunction(entry: Json) -> Conjunction:
        conditions = tuple(map(condition, member(entry, "if", list)))
        require(conditions, "a conjunction has no condition")
        return Conjunction(conditions, numbers(entry, "points", classes), whole_number(entry, "support"))

    require(len(member(body, "effects", list)) == len(attributes), "'effects' has the wrong length")
    effects = tuple(map(effect, body["effects"], attributes))
    conjunctions = tuple(map(conjunction, member(body, "conjunctions", list)))
    return Scorecard(attributes, class_sizes, numbers(body, "base", classes), effects, conjunctions)


def _write_table(table: Lookup) -> Json:
    return {
        "keys": [{"levels": levels.tolist()} for levels in table.keys],
        "pattern": table.pattern.tolist(),
        "patterns": table.patterns.tolist(),
    }


def _read_table(body: Json, attributes: tuple[Levels, ...], class_sizes: Ints) -> Lookup:
    patterns = whole_numbers(body, "patterns", None, len(class_sizes))
    pattern = whole_numbers(body, "pattern", None, below=len(patterns))
    require(len(member(body, "keys", list)) == len(attributes), "'keys' has the wrong length")
    keys = tuple(
        whole_numbers(key, "levels", len(pattern), below=attribute.unseen)
        for key, attribute in zip(body["keys"], attributes, strict=True)
    )
    table = Lookup(attributes, keys, pattern, patterns)
    require(patterns.any(axis=1).all(), "a group has no rows")
    require((table.class_sizes == class_sizes).all(), "the groups do not add up to the training rows")
    require(table.has_distinct_keys(), "two groups have the same key")
    return table


BODIES = {
    "scorecard": Body(_write_scorecard, _read_scorecard),
    "table": Body(_write_table, _read_table),
    "plan": Body(write_plan, read_plan),
}
