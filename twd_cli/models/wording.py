"""A model's conditions in words: status = none and months > 24."""

from collections.abc import Sequence

import numpy as np

from twd_cli.core.arrays import Bools
from twd_cli.models.levels import Condition, Levels
from twd_cli.words import number_text


def level_words(attribute: Levels) -> list[str]:
    """[level]."""
    if attribute.cuts is None:
        known = [f"{attribute.name} = {value}" for value in attribute.values]
    else:
        known = [interval_words(attribute, level, level + 1) for level in range(attribute.missing)]
    return [*known, f"{attribute.name} is missing", f"{attribute.name} has a new value"]


def condition_words(attribute: Levels, allows: Bools) -> str:
    known = allows[: attribute.missing]
    runs = np.flatnonzero(np.diff(known, prepend=False, append=False)).reshape(-1, 2).tolist()
    if known.all():
        ways = [f"{attribute.name} is not missing"]
    elif attribute.cuts is not None:
        ways = [interval_words(attribute, *run) for run in runs]
    elif attribute.numeric and len(runs) == 1 and known.sum() > 1:
        ways = [_value_range(attribute, *runs[0])]
    else:
        ways = [_value_set(attribute, known)] if runs else []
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
    assert attribute.cuts is not None
    name, edges = attribute.name, attribute.cuts
    if stop == attribute.missing:
        return f"{name} > {number_text(edges[start - 1])}" if start else f"{name} is any number"
    return f"{number_text(edges[start - 1]) + ' < ' if start else ''}{name} ≤ {number_text(edges[stop - 1])}"


def _value_range(attribute: Levels, start: int, stop: int) -> str:
    name, values = attribute.name, attribute.values
    if stop == len(values):
        return f"{name} ≥ {values[start]}"
    return f"{values[start] + ' ≤ ' if start else ''}{name} ≤ {values[stop - 1]}"


def _value_set(attribute: Levels, known: Bools) -> str:
    negated = known.sum() > len(known) / 2
    values = [attribute.values[level] for level in np.flatnonzero(known ^ negated)]
    if len(values) == 1:
        return f"{attribute.name} {'≠' if negated else '='} {values[0]}"
    return f"{attribute.name} {'not in' if negated else 'in'} {{{', '.join(values)}}}"
