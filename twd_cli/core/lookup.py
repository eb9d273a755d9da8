"""Finding the group that a row belongs to, for rows that come one batch at a time."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from twd_cli.core.arrays import SAFE_IN_INT64, Ints
from twd_cli.core.counts import Column


class GroupIndex:
    """Built once from columns that have one entry for each group."""

    def __init__(self, keys: Sequence[Column], groups: int) -> None:
        self._sizes = [len(column.values) for column in keys]
        # As in `partition`, the packed key is renumbered before each column that would overflow it.
        self._renumberings: dict[int, pd.Index] = {}
        key, span = np.zeros(groups, dtype=np.int64), 1
        for position, (column, size) in enumerate(zip(keys, self._sizes, strict=True)):
            if span * size >= SAFE_IN_INT64:
                key, distinct = pd.factorize(key)
                self._renumberings[position], span = pd.Index(distinct), groups
            key, span = key * size + column.codes, span * size
        self._groups = pd.Index(key)
        # pandas builds its hash tables on first use, which is not safe from several threads.
        self.find([column.codes[:1] for column in keys], 1)

    def find(self, codes: Sequence[Ints], rows: int) -> Ints:
        """[row] its group, or -1. A code outside a column's values belongs to no group."""
        key, known = np.zeros(rows, dtype=np.int64), np.ones(rows, dtype=bool)
        for position, (code, size) in enumerate(zip(codes, self._sizes, strict=True)):
            if position in self._renumberings:
                key = self._renumberings[position].get_indexer(pd.Index(key)).astype(np.int64)
                known &= key >= 0
            known &= (code >= 0) & (code < size)
            key *= size
            key += code
        return np.where(known, self._groups.get_indexer(pd.Index(key)), -1)
