"""A model's conditions in words: status = none and months > 24."""

from collections.abc import Sequence

import numpy as np

from twd_cli.core.arrays import Bools
from twd_cli.models.levels import Condition, Levels


def level_words(attribute: Levels) -> list[str]:
    """[level]."""
    name, numbers = (
        attribute.name,
        [interval_words(attribute, at, at + 1) for at in range(attribute.intervals)],
    )
    return [
        *numbers,
        *(f"{name} = {value}" for value in attribute.values),
        f"{name} is missing",
        f"{name} has a new value",
    ]


def condition_words(attribute: Levels, allows: Bools) -> str:
    numbers, words = np.split(allows[: attribute.missing], [attribute.intervals])
    if allows[: attribute.missing].all():
        ways = [f"{attribute.name} is not missing"]
    else:
        runs = np.flatnonzero(np.diff(numbers, prepend=False, append=False)).reshape(-1, 2).tolist()
        ways = [interval_words(attribute, *run) for run in runs] + (
            [_value_set(attribute, words)] if words.any() else []
        )
    if allows[attribute.missing]:
        ways.append("missing" if ways else f"{attribute.name} is missing")
    return f"({' or '.join(ways)})" if len(ways) > 1 else "".join(ways) or "never"


def conjunction_words(attributes: Sequence[Levels], conditions: Sequence[Condition]) -> str:
    return " and ".join(condition_words(attributes[c.attribute], c.allows) for c in conditions)


def result_words(attribute: Levels, allows: Bools) -> str:
    """What a plan's test has shown. Having no result is told only where nothing else leads that way."""
    if not allows[: attribute.missing].any():
        return f"{attribute.name} has {'no result' if allows[attribute.missing] else 'a new value'}"
    return condition_words(attribute, allows & (np.arange(attribute.size) < attribute.missing))


def interval_words(attribute: Levels, start: int, stop: int) -> str:
    """The numbers of these levels."""
    assert attribute.cuts is not None
    name, labels, is_last = attribute.name, attribute.labels, stop == attribute.intervals
    if labels and stop == start + 1:
        return f"{name} = {labels[start]}"
    if is_last and not start:
        return f"{name} is any {attribute.kind.name}"
    if labels:
        low, high = labels[start], labels[stop - 1]
        return f"{name} ≥ {low}" if is_last else f"{low} ≤ {name} ≤ {high}" if start else f"{name} ≤ {high}"
    low, high = (
        attribute.kind.text(attribute.cuts[min(at, len(attribute.cuts)) - 1]) for at in (start, stop)
    )
    return f"{name} > {low}" if is_last else f"{low} < {name} ≤ {high}" if start else f"{name} ≤ {high}"


def _value_set(attribute: Levels, known: Bools) -> str:
    negated = known.sum() > len(known) / 2 and not attribute.intervals
    values = [attribute.values[level] for level in np.flatnonzero(known ^ negated)]
    if len(values) == 1:
        return f"{attribute.name} {'≠' if negated else '='} {values[0]}"
    return f"{attribute.name} {'not in' if negated else 'in'} {{{', '.join(values)}}}"
