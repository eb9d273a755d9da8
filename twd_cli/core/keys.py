"""Several columns of codes packed into one integer key, by which entries are grouped and looked up."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np
import pandas as pd

from twd_cli.core.arrays import SAFE_IN_INT64, Ints, first_positions

Coded = tuple[Ints, int]  # [entry] a code, and how many codes there are


def renumbered(keys: Ints, span: int) -> Coded:
    """Keys below `span` as numbers fit to index an array, and how long that array must be."""
    if span <= 2 * len(keys):
        return keys, span
    numbers, distinct = pd.factorize(keys)
    return numbers, len(distinct)


def in_rank(keys: Ints, span: int) -> Coded:
    """Keys as small numbers in the same order."""
    distinct, ranks = np.unique(keys, return_inverse=True)
    return ranks, len(distinct)


def pack(
    start: Coded, columns: Iterable[Coded], renumber: Callable[[Ints, int], Coded] = renumbered
) -> Coded:
    """The keys extended by each column, and renumbered whenever another column would overflow them."""
    key: Ints = start[0].astype(np.int64)
    span = start[1]
    for codes, size in columns:
        if span * size >= SAFE_IN_INT64:
            key, span = renumber(key, span)
        key *= size
        key += codes
        span *= size
    return key, span


def partition(columns: Iterable[Coded], entries: int) -> Ints:
    """Number the entries so that equal ones share a number, in order of first appearance."""
    key, span = pack((np.zeros(entries, dtype=np.int8), 1), columns)
    if span > 4 * entries > 40_000:
        # Where most keys occur once, sorting finds the others far sooner than a hash table would.
        ordered = np.sort(key)
        repeated = ordered[1:][ordered[1:] == ordered[:-1]]
        if 8 * len(repeated) <= entries:
            shared, first = np.flatnonzero(pd.Series(key, copy=False).isin(repeated)), np.arange(entries)
            group = _number_groups(key[shared])
            first[shared] = shared[first_positions(group)][group]
            return np.asarray(np.cumsum(first == np.arange(entries))[first] - 1)
    return _number_groups(key)


def _number_groups(key: Ints) -> Ints:
    return pd.Series(key, copy=False).groupby(key, sort=False).ngroup().to_numpy()


class GroupIndex:
    """Finds the groups of rows that come a batch at a time. It is built from one entry for each group."""

    def __init__(self, keys: Sequence[Coded], groups: int) -> None:
        self._sizes = [size for _, size in keys]
        self._renumberings: list[pd.Index] = []

        def renumber(key: Ints, span: int) -> Coded:
            numbers, distinct = pd.factorize(key)
            self._renumberings.append(pd.Index(distinct))
            return numbers, len(distinct)

        self._groups = pd.Index(pack((np.zeros(groups, dtype=np.int8), 1), keys, renumber)[0])
        # pandas builds its hash tables on first use, which is not safe from several threads.
        self.find([codes[:1] for codes, _ in keys], 1)

    def find(self, codes: Sequence[Ints], rows: int) -> Ints:
        """[row] its group, or -1. A code outside a column's values belongs to no group."""
        renumberings, columns = iter(self._renumberings), list(zip(codes, self._sizes, strict=True))

        def renumber(key: Ints, span: int) -> Coded:
            """A key that no group has becomes -1, and stays negative."""
            distinct = next(renumberings)
            return distinct.get_indexer(pd.Index(key)), len(distinct)

        key, _ = pack((np.zeros(rows, dtype=np.int8), 1), columns, renumber)
        for code, size in columns:
            key[(code < 0) | (code >= size)] = -1
        return self._groups.get_indexer(pd.Index(key))
