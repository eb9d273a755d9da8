"""The rows on which a plan is worked out.

A few tests leave too few rows to count classes in. So each row's class is blended with a model's
probabilities, and a small table is filled out with imagined rows that the same model judges.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa

from twd_cli.core.arrays import Floats, Ints, first_positions
from twd_cli.core.counts import Column, Counts, Groups, partition
from twd_cli.learn.bins import learn_cuts
from twd_cli.learn.folds import sample
from twd_cli.learn.levels import FEW_NUMBERS, Bins, Levels
from twd_cli.learn.model import Predictor

MOST_ENTRIES = 20_000
IMAGINED_ENTRIES = 6_000
IMAGINED_ROWS = 600  # what they weigh together, so that they matter less as the table grows
BORROWED_SHARE = 0.5  # of an imagined row's values
MODEL_ROWS = (1000, 300, 100, 30, 10, 3, 1)  # how many rows of a group the model's opinion of it may be worth
EQUAL_BINS = 8
MOST_SLOTS = 32


@dataclass(frozen=True, eq=False)
class Population:
    """Levels are gathered into a few slots: an attribute's rare values share one."""

    attributes: tuple[Levels, ...]
    slot_of: tuple[Ints, ...]  # [attribute][level]
    slots: Ints  # [entry, attribute]
    mass: Floats  # [entry, class] rows, adding up to the table's
    evidence: int  # the rows that it really rests on: fewer than the table's if that was sampled

    @classmethod
    def of(cls, counts: Counts, model: Predictor | None, bins: Bins = "auto", seed: int = 0) -> Self:
        """`model` was learned from these rows, with every attribute. Without one, the rows as counted."""
        rng = np.random.default_rng(seed)
        counts = counts.compact()
        sampled = len(counts.weights) > MOST_ENTRIES
        counts = sample(counts, MOST_ENTRIES, rng)
        attributes = _levels(counts, bins)
        if model is None:
            columns, mass = counts.attributes, np.zeros((len(counts.weights), len(counts.classes)))
            mass[np.arange(len(mass)), counts.decision.codes] = counts.weights
        else:
            columns, mass = _smoothed(counts, model, sampled, rng)
        levels = [attribute.of(column) for attribute, column in zip(attributes, columns, strict=True)]
        slot_of = tuple(map(_slots, attributes, levels))
        slotted = [
            Column("", pa.nulls(MOST_SLOTS), slots[level])
            for slots, level in zip(slot_of, levels, strict=True)
        ]
        same = partition(slotted, len(mass))
        first = first_positions(same)
        merged = np.zeros((len(first), mass.shape[1]))
        np.add.at(merged, same, mass)
        slots = np.array([column.codes[first] for column in slotted], dtype=np.int8).reshape(-1, len(first)).T
        return cls(
            attributes,
            slot_of,
            np.ascontiguousarray(slots),
            merged,
            len(counts.weights) if sampled else counts.rows,
        )


def _levels(counts: Counts, bins: Bins) -> tuple[Levels, ...]:
    cuts = {} if bins == "none" else learn_cuts(counts, bins, FEW_NUMBERS)
    if bins == "auto":
        # MDL sees only what a number says by itself. After other tests, other cuts may matter.
        equal = learn_cuts(counts, EQUAL_BINS, FEW_NUMBERS)
        cuts = {name: np.union1d(found, equal[name]) for name, found in cuts.items()}
    most = MOST_SLOTS - 3  # one more interval than cuts, then missing and never seen
    cuts = {name: found[:: -(-len(found) // most) or 1] for name, found in cuts.items()}
    return tuple(Levels.seen_in(column, cuts.get(column.name)) for column in counts.attributes)


def _slots(attribute: Levels, level: Ints) -> Ints:
    """[level] → slot."""
    if attribute.size <= MOST_SLOTS:
        return np.arange(attribute.size, dtype=np.int8)
    known = np.bincount(level, minlength=attribute.size)[: attribute.missing]
    commonest = np.argsort(-known, kind="stable")[: MOST_SLOTS - 2]
    slots = np.full(attribute.size, MOST_SLOTS - 1, dtype=np.int8)
    slots[[*commonest, attribute.missing]] = np.arange(MOST_SLOTS - 1)
    return slots


def _smoothed(
    counts: Counts, model: Predictor, sampled: bool, rng: np.random.Generator
) -> tuple[tuple[Column, ...], Floats]:
    """The table's groups and then the imagined rows, with [entry, class] their expected rows."""
    groups = counts.groups
    imagined = _imagined(counts, rng)
    columns = tuple(
        column.take(np.concatenate([groups.first, entries]))
        for column, entries in zip(counts.attributes, imagined, strict=True)
    )
    beliefs = model.beliefs(columns, len(groups) + IMAGINED_ENTRIES)
    mass = beliefs / beliefs.sum(axis=1, keepdims=True)
    opinion, sizes = mass[: len(groups)], groups.sizes[:, None]
    if not sampled:  # a sampled entry stands for rows that need not share its class, so its count says little
        worth = _model_rows(groups, opinion)
        opinion = (groups.matrix + worth * opinion) / (sizes + worth)
    mass[: len(groups)] = sizes * opinion
    # The share of rows that are alone estimates the chance that a new row is unlike any seen.
    novelty = (np.count_nonzero(sizes == 1) + 1) / (counts.rows + 1)
    mass[len(groups) :] *= novelty * IMAGINED_ROWS / IMAGINED_ENTRIES
    return columns, mass * (counts.rows / mass.sum())


def _model_rows(groups: Groups, opinion: Floats) -> int:
    """The weight of the model's opinion that best predicts each row from the rest of its group."""
    group, truth = np.nonzero(groups.matrix)
    rows, others, chance = groups.matrix[group, truth], groups.sizes[group] - 1, opinion[group, truth] + 1e-9
    return max(
        MODEL_ROWS, key=lambda m: round(float(rows @ np.log((rows - 1 + m * chance) / (others + m))), 6)
    )


def _imagined(counts: Counts, rng: np.random.Generator) -> list[Ints]:
    """[attribute][imagined row] the entry whose value it has: a row's own, or another's of its class."""
    by_class = np.argsort(counts.decision.codes, kind="stable")
    ends = np.cumsum(counts.weights[by_class])
    rows = (np.arange(IMAGINED_ENTRIES) + 0.5) * (counts.rows / IMAGINED_ENTRIES)
    own = by_class[ends.searchsorted(rows)]
    truth, sizes = counts.decision.codes[own], counts.class_sizes
    starts = (np.cumsum(sizes) - sizes)[truth]
    imagined = []
    for _ in counts.attributes:
        other = by_class[ends.searchsorted(starts + rng.integers(sizes[truth]), side="right")]
        imagined.append(np.where(rng.random(IMAGINED_ENTRIES) < BORROWED_SHARE, other, own))
    return imagined
