"""Why a row got its probabilities: the few terms of a scorecard that weigh most on it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from twd_cli.core.arrays import Bools, Floats, Ints
from twd_cli.learn.points import CELLS_AT_ONCE, DIGITS, Scorecard


@dataclass(frozen=True, eq=False)
class Reasons:
    """For one class against another."""

    terms: (
        Ints  # [entry, reason]: an attribute's level, numbered through all attributes; then the conjunctions
    )
    points: Floats  # [entry, reason], strongest first; 0 where there is no further reason
    partly: Bools  # [entry, reason] whether it is a conjunction that rests on an unknown value
    log_odds: Floats  # [entry]


def main_reasons(card: Scorecard, levels: Sequence[Ints], favoured: Ints, rival: Ints, shown: int) -> Reasons:
    """`favoured` and `rival` are [entry] classes."""
    step = max(256, CELLS_AT_ONCE // (len(levels) + len(card.conjunctions) + shown))
    parts = [slice(start, start + step) for start in range(0, len(favoured), step)]
    found = [
        _reasons(card, [level[part] for level in levels], favoured[part], rival[part], shown)
        for part in parts
    ]
    return Reasons(*map(np.concatenate, zip(*found, strict=True)))


def _reasons(
    card: Scorecard, levels: Sequence[Ints], favoured: Ints, rival: Ints, shown: int
) -> tuple[np.ndarray, ...]:
    entries, own, joint = len(favoured), len(levels), len(card.conjunctions)
    starts = np.cumsum([0, *(attribute.size for attribute in card.attributes)])
    # Spare terms worth nothing fill the places of a model that has too few.
    points, degree = np.zeros((own + joint + shown, entries)), np.ones((own + joint + shown, entries))
    terms = np.zeros(points.shape, dtype=np.int32)
    for index, (by_level, level) in enumerate(zip(card.level_points, levels, strict=True)):
        points[index] = by_level[level, favoured] - by_level[level, rival]
        terms[index] = starts[index] + level
    both = slice(own, own + joint)
    degree[both] = card.met(levels, entries)
    points[both] = degree[both] * (card.conjunction_points[:, favoured] - card.conjunction_points[:, rival])
    terms[both] = starts[-1] + np.arange(joint)[:, None]
    log_odds = (points.sum(axis=0) + card.base[favoured] - card.base[rival]).round(3 * DIGITS)
    strength, rows = np.ascontiguousarray(np.abs(points).T), np.arange(entries)
    places = np.empty((entries, shown), dtype=np.intp)
    for place in places.T:
        place[:] = strength.argmax(axis=1)
        strength[rows, place] = -1
    chosen = places, rows[:, None]
    return terms[chosen], points[chosen].round(3 * DIGITS) + 0.0, degree[chosen] < 1, log_odds
