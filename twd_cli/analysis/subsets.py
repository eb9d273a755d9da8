"""Sets of attributes as bits of an integer, and the groups into which they split a table."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from time import monotonic
from typing import Self, TypeAlias

import numpy as np
import pandas as pd

from twd_cli.core.arrays import SAFE_IN_INT64, Bools, Ints
from twd_cli.core.counts import Counts

Subset: TypeAlias = int  # bit i stands for attribute i


def subset_of(attributes: Iterable[int]) -> Subset:
    return sum(1 << attribute for attribute in set(attributes))


def first_attributes(count: int) -> Subset:
    return (1 << count) - 1


def members(subset: Subset) -> list[int]:
    found = []
    while subset:
        lowest = subset & -subset
        found.append(lowest.bit_length() - 1)
        subset ^= lowest
    return found


def listing_order(subset: Subset) -> tuple[int, list[int]]:
    """By size, then by column order."""
    return subset.bit_count(), members(subset)


@dataclass(frozen=True)
class Deadline:
    moment: float

    @classmethod
    def after(cls, seconds: float) -> Self:
        return cls(monotonic() + seconds)

    @property
    def passed(self) -> bool:
        return monotonic() >= self.moment

    def share(self, part: float) -> Self:
        """The moment when this part of the remaining time is gone."""
        return self.after((self.moment - monotonic()) * part)


def renumbered(keys: Ints, span: int) -> tuple[Ints, int]:
    """Keys below `span` as numbers fit to index an array, and how long that array must be."""
    if span <= 2 * len(keys):
        return keys, span
    numbers, distinct = pd.factorize(keys)
    return numbers, len(distinct)


def sample_of(counts: Counts, rows: int) -> Counts:
    """About so many of the rows, the same ones every time."""
    if counts.rows <= rows:
        return counts
    drawn = np.random.default_rng(0).binomial(counts.weights, rows / counts.rows)
    return counts.take(np.flatnonzero(drawn), drawn[drawn > 0])


@dataclass(frozen=True, eq=False)
class Split:
    """Some of a table's entries, in groups.

    A search looks at thousands of projections, each one attribute away from another. So unlike
    `Counts.groups`, a split refines an earlier one, lets settled entries go, and leaves its groups unordered.
    """

    counts: Counts
    entries: Ints | slice
    group: Ints  # [entry of the split]
    span: int  # group numbers are below this; some may be unused

    @classmethod
    def whole(cls, counts: Counts) -> Self:
        return cls(counts, slice(None), np.zeros(len(counts.weights), dtype=np.int64), 1)

    def __len__(self) -> int:
        return len(self.group)

    def by(self, subset: Subset) -> Self:
        """Each group divided by the values of these attributes."""
        key, span = self.group.copy(), self.span
        for attribute in members(subset):
            column = self.counts.attributes[attribute]
            values = len(column.values)
            if span * values >= SAFE_IN_INT64:
                key, span = renumbered(key, span)
                if span == len(key):
                    break  # every entry is alone already
            key *= values
            key += column.codes[self.entries]
            span *= values
        return type(self)(self.counts, self.entries, *renumbered(key, span))

    def only(self, kept: Bools) -> Self:
        """The entries marked, in the groups that they had."""
        places = np.flatnonzero(kept)
        entries = places if isinstance(self.entries, slice) else self.entries[places]
        return replace(self, entries=entries, group=self.group[places])

    def positions(self) -> Ints:
        """[entry of the split] → entry of the table."""
        return np.arange(len(self)) if isinstance(self.entries, slice) else self.entries
