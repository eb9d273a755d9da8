"""From a draft to a card that people can read: like intervals merged, and what hardly matters left out."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from twd_cli.core.arrays import Floats, Ints, sum_by
from twd_cli.core.counts import Counts
from twd_cli.learn.scorecard.distil import Draft
from twd_cli.learn.scorecard.logistic import Reals
from twd_cli.models.levels import Condition, Levels, holds
from twd_cli.models.scorecard import DIGITS, Conjunction, Effect, Scorecard

MOST_MERGED = 200  # intervals; past this the user has asked for a fine grid, and merging would be slow


def finished(draft: Draft, mass: Reals, allowance: float, counts: Counts) -> Scorecard:
    """The draft as a card for all of `counts`. Its scores are for the classes that have rows."""
    present = np.flatnonzero(counts.class_sizes)

    def by_class(scores: Reals) -> Floats:
        # With two classes the first has no points, so the second's are its log-odds.
        points = np.zeros((*scores.shape[:-1], len(counts.classes)))
        points[..., present[-scores.shape[-1] :]] = scores
        return points.round(DIGITS) + 0.0

    features, ends = draft.features, np.cumsum(draft.features.sizes)
    *own, joint = np.split((draft.basis @ draft.fit.coefficients).astype(np.float64), ends)
    masses = np.split(mass.astype(np.float64) + 1e-9, ends)
    base = draft.fit.base.astype(np.float64)
    attributes: list[Levels] = []
    effects, levels = [], []
    renamed: dict[int, tuple[int, Ints]] = {}
    for index, (attribute, column) in enumerate(zip(features.attributes, counts.attributes, strict=True)):
        scores, rows = simplified(own[index], masses[index], attribute, allowance), features.support[index]
        # Points are relative to the average row, so a level that training never met can have none.
        average = np.average(scores, axis=0, weights=rows)
        base += average
        points = by_class(np.where(rows[:, None] > 0, scores - average, 0))
        conditions = [c for term in draft.terms for c in term if c.attribute == index]
        if points.any() or conditions:
            coarse, firsts = coarsened(attribute, points, conditions)
            renamed[index] = len(attributes), firsts
            levels.append(coarse.of(column))
            effects.append(Effect(points[firsts], sum_by(levels[-1], counts.weights, coarse.size)))
            attributes.append(replace(coarse, support=effects[-1].support))

    def renumbered(condition: Condition) -> Condition:
        place, firsts = renamed[condition.attribute]
        return Condition(place, condition.allows[firsts] & (effects[place].support > 0))

    terms = [tuple(map(renumbered, term)) for term in draft.terms]
    conjunctions = (
        Conjunction(term, by_class(scores), int(counts.weights[holds(term, levels)].sum()))
        for term, scores in zip(terms, joint, strict=True)
    )
    return Scorecard(
        tuple(attributes), counts.class_sizes, by_class(base), tuple(effects), tuple(conjunctions)
    )


def simplified(points: Floats, mass: Floats, attribute: Levels, allowance: float) -> Floats:
    """[level, score] points that differ from the given ones by at most `allowance` in log loss.

    `mass` [level, score] is the loss's curvature, so moving a level's points by d costs mass × d² / 2.
    """
    if not attribute.is_binned or attribute.missing > MOST_MERGED:
        return _levelled(points, mass, allowance)
    if _spread(points, mass).sum() <= allowance:
        return np.tile(np.average(points, axis=0, weights=mass), (len(points), 1))
    known = attribute.intervals
    edges = np.arange(known + 1)
    means, masses = points[:known].copy(), mass[:known].copy()
    while len(means) > 1:
        # Ward's criterion, between neighbours.
        losses = (masses[:-1] * masses[1:] / (masses[:-1] + masses[1:]) * np.diff(means, axis=0) ** 2).sum(
            axis=1
        ) / 2
        low = int(losses.argmin())
        if (allowance := allowance - losses[low]) < 0:
            break
        means[low] = np.average(means[low : low + 2], axis=0, weights=masses[low : low + 2])
        masses[low] += masses[low + 1]
        means, masses = np.delete(means, low + 1, axis=0), np.delete(masses, low + 1, axis=0)
        edges = np.delete(edges, low + 1)
    return np.vstack([np.repeat(means, np.diff(edges), axis=0), points[known:]])


def _spread(points: Floats, mass: Floats) -> Floats:
    """[level] the loss from giving it the mean points."""
    return np.asarray((mass * (points - np.average(points, axis=0, weights=mass)) ** 2).sum(axis=1) / 2)


def _levelled(points: Floats, mass: Floats, allowance: float) -> Floats:
    """The values that say least all get the same points."""
    losses = _spread(points, mass)
    order = np.argsort(losses, kind="stable")
    alike = order[np.cumsum(losses[order]) <= allowance]
    levelled = points.copy()
    if len(alike):
        levelled[alike] = np.average(points[alike], axis=0, weights=mass[alike])
    return levelled


def coarsened(attribute: Levels, points: Floats, conditions: Sequence[Condition]) -> tuple[Levels, Ints]:
    """The attribute without the cuts at which nothing changes, and [new level] its first old level."""
    if attribute.cuts is None or attribute.labels:
        return attribute, np.arange(attribute.size)
    changes = np.asarray(
        np.diff(np.column_stack([points, *(c.allows for c in conditions)]), axis=0).any(axis=1)
    )
    needed = changes[: len(attribute.cuts)]
    firsts = np.flatnonzero(np.concatenate([[True], needed, [True] * (attribute.size - attribute.intervals)]))
    return replace(attribute, cuts=attribute.cuts[needed]), firsts
