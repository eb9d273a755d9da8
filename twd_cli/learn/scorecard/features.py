"""What a scorecard may do with each attribute alone: a trend, a bend, steps, and points for single values."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Self

import numpy as np
from scipy import sparse

from twd_cli.core.arrays import Floats, Ints, sum_by
from twd_cli.core.counts import Column, Counts
from twd_cli.learn.bins import learn_levels
from twd_cli.learn.scorecard.logistic import Matrix
from twd_cli.models.levels import Levels
from twd_cli.options import Bins

QUANTILES = 24
FARTHEST = 4.0  # standard deviations: an outlier must not set the trend
BEND = 1.5  # the size of a curve, beside that of the steps


class Kind(IntEnum):
    TREND = 0
    STEP = 1
    VALUE = 2


@dataclass(frozen=True, eq=False)
class Features:
    """Every level of every attribute is a cell, and a feature is a weighting of one attribute's cells."""

    attributes: tuple[Levels, ...]
    ordered: tuple[bool, ...]  # [attribute] whether its known levels are numbers, in order
    support: tuple[Ints, ...]  # [attribute][level] rows
    basis: Matrix  # [cell, feature]
    kinds: Ints  # [feature]
    owners: Ints  # [feature] → attribute

    @classmethod
    def of(cls, counts: Counts, bins: Bins) -> Self:
        attributes = learn_levels(counts, bins, QUANTILES)
        ordered, support, blocks, kinds = [], [], [], []
        for column, attribute in zip(counts.attributes, attributes, strict=True):
            level = attribute.of(column)
            rows = sum_by(level, counts.weights, attribute.size)
            is_ordered = column.numbers is not None and attribute.missing > 1 and bins != "none"
            singled = np.flatnonzero(rows)
            parts = {}
            if is_ordered and (attribute.missing > 2 or attribute.cuts is not None):
                parts = _along(_positions(column, level, counts.weights, rows), rows, attribute)
                singled = singled[singled == attribute.missing]
            parts[Kind.VALUE] = sparse.eye_array(attribute.size, format="csc")[:, singled]
            ordered.append(is_ordered)
            support.append(rows)
            blocks.append(sparse.hstack([sparse.csc_array(part) for part in parts.values()]))
            kinds += [kind for kind, part in parts.items() for _ in range(part.shape[1])]
        basis = sparse.block_diag(blocks, format="csr", dtype=np.float32)
        owners = np.repeat(np.arange(len(blocks)), [block.shape[1] for block in blocks])
        return cls(attributes, tuple(ordered), tuple(support), basis, np.array(kinds), owners)

    def variances(self, trend: float, step: float, value: float) -> Floats:
        """[feature] prior variances, by kind."""
        return np.array([trend, step, value])[self.kinds]

    @property
    def sizes(self) -> list[int]:
        return [attribute.size for attribute in self.attributes]


def indicators(levels: Sequence[Ints], sizes: Sequence[int]) -> Matrix:
    """[entry, cell] 1 in the cell of each of its levels."""
    cells = np.array(levels, dtype=np.int32).T + np.cumsum([0, *sizes[:-1]], dtype=np.int32)
    starts = np.arange(0, cells.size + 1, len(levels), dtype=np.int32)
    ones = np.ones(cells.size, dtype=np.float32)
    return sparse.csr_array((ones, cells.ravel(), starts), shape=(len(cells), sum(sizes)))


def _positions(column: Column, level: Ints, weights: Ints, rows: Ints) -> Floats:
    """[known level] its mean number, standardised."""
    assert column.numbers is not None
    numbers, known = column.numbers[column.codes], rows[:-2]
    finite = numbers[np.isfinite(numbers)]
    numbers = np.nan_to_num(numbers, posinf=finite.max(initial=0), neginf=finite.min(initial=0))
    means = np.bincount(level, numbers / (np.abs(numbers).max() or 1) * weights, len(rows))[:-2] / known
    means -= np.average(means, weights=known)
    spread = np.sqrt(np.average(means**2, weights=known)) or 1
    return np.asarray(np.clip(means / spread, -FARTHEST, FARTHEST))


def _along(positions: Floats, rows: Ints, attribute: Levels) -> dict[Kind, Floats]:
    """[level, feature] for numbers. Steps are a random walk, over rank and over distance in equal parts."""
    known = attribute.missing
    shares = rows[:known] / rows[:known].sum()
    strides = (shares[:-1] + shares[1:]) + 2 * np.abs(np.diff(positions)) / (np.ptp(positions) or 1)
    steps = np.tri(known, known - 1, -1) * np.sqrt(strides)
    if attribute.cuts is None:  # a few numbers may be mere codes
        steps = np.hstack([steps, np.eye(known) / 2])
    typical = shares @ steps
    bend = np.append(BEND * _bend(positions, shares), [0, 0])
    return {
        Kind.TREND: np.append(positions, [0, 0])[:, None],
        Kind.STEP: np.column_stack([np.vstack([steps, typical, typical]), bend]),
    }


def _bend(positions: Floats, shares: Floats) -> Floats:
    """[known level] the square, less its mean and trend. It tells classes apart by their spread."""
    square = positions**2 - shares @ positions**2
    square -= positions * (shares @ (square * positions)) / max(float(shares @ positions**2), 1e-9)
    return np.asarray(square / max(float(shares @ square**2) ** 0.5, 1.0))
