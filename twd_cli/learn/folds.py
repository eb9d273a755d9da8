"""Random splits of a table's rows. An entry stands for many rows, which may part ways."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from twd_cli.core.arrays import Ints
from twd_cli.core.counts import Counts

MOST_DRAWN_EXACTLY = 10**9  # numpy's limit on drawing without replacement


def held_out_weights(counts: Counts, folds: int, rng: np.random.Generator) -> Iterator[Ints]:
    """For each fold, [entry] its rows in that fold. Each class is dealt out evenly, however small."""
    sizes = counts.class_sizes
    ends = np.cumsum(sizes)
    members = _members(counts)
    left = counts.weights.astype(np.int64)
    for fold in range(folds):
        # The deal goes on from one class to the next, so that folds differ by one row at most.
        shares = (ends + fold) // folds - (ends - sizes + fold) // folds
        held = _draw(left, members, shares, rng)
        left = left - held
        yield held if fold < folds - 1 else held + left


def thin(counts: Counts, entries: int, rng: np.random.Generator) -> tuple[Counts, Ints]:
    """About so many entries at most, rare classes whole; and [class] the rows that a kept row stands for."""
    steps = np.ones(len(counts.classes), dtype=np.int64)
    if len(counts.weights) <= entries:
        return counts, steps
    members = _members(counts)
    sizes = np.sort([len(part) for part in members])
    most = max(1, int(((entries - np.cumsum(sizes) + sizes) / np.arange(len(sizes), 0, -1)).max()))
    weights = counts.weights.astype(np.int64)
    for index, part in enumerate(members):
        if len(part) > most:
            # Every step-th row, from the entries in random order: heavy entries always stay.
            steps[index] = step = -(-int(weights[part].sum()) // most)
            order = rng.permutation(part)
            weights[order] = np.diff((np.cumsum(weights[order]) + rng.integers(step)) // step, prepend=0)
    return part_of(counts, weights), steps


def sample(counts: Counts, entries: int, rng: np.random.Generator) -> Counts:
    """A thinned table, weighted so that each class keeps its size."""
    thinned, steps = thin(counts, entries, rng)
    return replace(thinned, weights=thinned.weights * steps[thinned.decision.codes])


def part_of(counts: Counts, weights: Ints) -> Counts:
    """The table with these weights, less the entries that have none."""
    kept = np.flatnonzero(weights)
    return counts.take(kept, weights[kept])


def _members(counts: Counts) -> list[Ints]:
    truth = counts.decision.codes
    ends = np.cumsum(np.bincount(truth, minlength=len(counts.classes)))
    return np.split(np.argsort(truth, kind="stable"), ends[:-1])


def _draw(weights: Ints, members: list[Ints], shares: Ints, rng: np.random.Generator) -> Ints:
    drawn = np.zeros(len(weights), dtype=np.int64)
    for part, share in zip(members, shares.tolist(), strict=True):
        rows = int(weights[part].sum())
        if rows >= MOST_DRAWN_EXACTLY:
            drawn[part] = rng.binomial(weights[part], min(1, share / rows))
        elif share:
            drawn[part] = rng.multivariate_hypergeometric(weights[part], min(share, rows))
    return drawn


def splits(counts: Counts, folds: int, seed: int) -> Iterator[tuple[Counts, Counts]]:
    """Each fold's training rows and held-out rows. The table needs two rows or more."""
    counts = counts.compact()
    for held in held_out_weights(counts, min(folds, counts.rows), np.random.default_rng(seed)):
        yield part_of(counts, counts.weights - held), part_of(counts, held)
