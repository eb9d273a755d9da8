"""A second pass over a table, which finds each row's group."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from twd_cli.core.arrays import Ints
from twd_cli.core.counts import Counts
from twd_cli.core.lookup import GroupIndex
from twd_cli.files.cells import Batch, joined
from twd_cli.files.decision_table import DecisionTable
from twd_cli.threads import ordered_map


@dataclass(frozen=True, eq=False)
class GroupedRows:
    records: Batch
    group: Ints  # [record]; -1 for a row that was not counted and matches no group
    order: Ints | None  # each row's record, unless they are one to one


class RowGroups:
    """`counts` has the table's entries, though its attributes may have been binned."""

    def __init__(self, table: DecisionTable, counts: Counts) -> None:
        self._table = table
        first = counts.groups.first
        self._index = GroupIndex([attribute.take(first) for attribute in counts.attributes], len(first))
        self._recodings = []
        for spelt, attribute in zip(table.spelt, counts.attributes, strict=True):
            recoding = np.full(len(spelt.values) + 1, -1, dtype=attribute.codes.dtype)
            recoding[spelt.codes] = attribute.codes
            self._recodings.append(recoding)

    def of(self, batch: Batch) -> Ints:
        codes = [
            recoding.take(pc.index_in(batch.cells(spelt.name), value_set=spelt.values).fill_null(-1))
            for spelt, recoding in zip(self._table.spelt, self._recodings, strict=True)
        ]
        return self._index.find(codes, len(batch))

    def __iter__(self) -> Iterator[GroupedRows]:
        def grouped(rows: tuple[Batch, Ints | None]) -> tuple[Batch, Ints | None, Ints | None]:
            return *rows, self.of(rows[0]) if rows[1] is None else None

        batches, jobs = self._large_batches(), self._table.table.spec.jobs
        known = None  # only the first file's lines are remembered
        for batch, order, group in ordered_map(grouped, batches, jobs, lambda rows: rows[1] is not None):
            if group is None:
                group = known = self.of(batch) if known is None else known
            yield GroupedRows(batch, group, order)

    def _large_batches(self) -> Iterator[tuple[Batch, Ints | None]]:
        """Each look-up hashes all of a column's values, so a batch should be about as long."""
        enough = max((len(spelt.values) for spelt in self._table.spelt), default=0) // 2
        held: list[Batch] = []
        for batch, order in self._table.rows_again():
            if order is None:
                held.append(batch)
            if held and (order is not None or sum(map(len, held)) >= enough):
                yield joined(held), None
                held = []
            if order is not None:
                yield batch, order
        if held:
            yield joined(held), None
