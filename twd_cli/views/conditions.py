"""A model's conditions in words: status = none and months > 24."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from twd_cli.core.arrays import Bools, Ints, Texts
from twd_cli.learn.bins import number_text
from twd_cli.learn.levels import Condition, Levels
from twd_cli.learn.lookup import Lookup
from twd_cli.learn.points import Effect, Scorecard


def level_words(attribute: Levels) -> list[str]:
    """[level]."""
    if attribute.cuts is None:
        known = [f"{attribute.name} = {value}" for value in attribute.values]
    else:
        known = [_interval(attribute, level, level + 1) for level in range(attribute.missing)]
    return [*known, f"{attribute.name} is missing", f"{attribute.name} has a new value"]


def condition_words(attribute: Levels, allows: Bools) -> str:
    known = allows[: attribute.missing]
    runs = np.flatnonzero(np.diff(known, prepend=False, append=False)).reshape(-1, 2).tolist()
    if known.all():
        ways = [f"{attribute.name} is not missing"]
    elif attribute.cuts is not None:
        ways = [_interval(attribute, *run) for run in runs]
    elif attribute.numeric and len(runs) == 1 and known.sum() > 1:
        ways = [_value_range(attribute, *runs[0])]
    else:
        ways = [_value_set(attribute, known)] if runs else []
    if allows[attribute.missing]:
        ways.append("missing" if ways else f"{attribute.name} is missing")
    return f"({' or '.join(ways)})" if len(ways) > 1 else "".join(ways) or "never"


def conjunction_words(attributes: Sequence[Levels], conditions: Sequence[Condition]) -> str:
    return " and ".join(condition_words(attributes[c.attribute], c.allows) for c in conditions)


def run_starts(attribute: Levels, effect: Effect) -> Ints:
    """The first level of each of an attribute's terms. Neighbouring intervals with equal points are one."""
    starts = np.ones(attribute.size, dtype=bool)
    if attribute.cuts is not None:
        starts[1 : attribute.missing] = np.diff(effect.points[: attribute.missing], axis=0).any(axis=1)
    return np.flatnonzero(starts)


def effect_words(attribute: Levels, effect: Effect) -> list[str]:
    """[level] the term that it belongs to."""
    words = level_words(attribute)
    if attribute.cuts is not None:
        for start, stop in pairwise(run_starts(attribute, effect)[:-1].tolist()):
            words[start:stop] = [_interval(attribute, start, stop)] * (stop - start)
    return words


def term_words(card: Scorecard) -> list[str]:
    """Each level of each attribute, and then each conjunction."""
    own = (words for pair in zip(card.attributes, card.effects, strict=True) for words in effect_words(*pair))
    return [*own, *(conjunction_words(card.attributes, term.conditions) for term in card.conjunctions)]


class KeyWords:
    """The 'if' of a table's rules."""

    def __init__(self, table: Lookup) -> None:
        self._words = {
            index: pa.array(level_words(attribute), pa.string())
            for index, attribute in enumerate(table.attributes)
            if attribute.cuts is None
            or len(attribute.cuts)
            or table.keys[index].any()  # one bin says nothing
        }

    def of(self, levels: Sequence[Ints], entries: int) -> Texts:
        parts = [words.take(levels[index]) for index, words in self._words.items()]
        if not parts:
            return pa.repeat("always", entries)
        return pc.binary_join_element_wise(*parts, " and ")


def _interval(attribute: Levels, start: int, stop: int) -> str:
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
