"""Fields of few distinct numbers, such as ages or a card's probabilities, so that each is written once."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from twd_cli.core.arrays import Ints
from twd_cli.render.document import Field

SAMPLE_ROWS = 1024
FEWEST_REPEATS = 4  # of a number, on average, for finding them to be quicker than writing them all


class Repeats:
    """For the fields of one table, from left to right."""

    def __init__(self) -> None:
        self._last: tuple[Ints, Ints] | None = None  # the last such field's index, and a row for each number

    def shared(self, field: Field) -> Field:
        """With an index, if that is worth it."""
        if field.index is not None or len(field) < FEWEST_REPEATS * SAMPLE_ROWS:
            return field
        values = field.array()
        if values.type == pa.bool_() and not values.null_count:
            return replace(field, values=pa.array([False, True]), index=np.asarray(values).view(np.int8))
        if values.type != pa.float64():
            return field
        bits = values.to_numpy(zero_copy_only=False).view(np.int64)
        if not repeats_often(bits[:SAMPLE_ROWS], len(bits)):
            return field
        if self._last is None or not np.array_equal(bits[self._last[1]].take(self._last[0]), bits):
            coded = pa.array(bits).dictionary_encode()
            index, exemplars = coded.indices.to_numpy(), np.empty(len(coded.dictionary), dtype=np.int64)
            exemplars[index] = np.arange(len(index))
            self._last = index, exemplars
        return replace(field, values=values.take(self._last[1]), index=self._last[0])


def repeats_often(sample: Ints | pa.ChunkedArray, rows: int) -> bool:
    """By Chao's (1984) estimate of the distinct values, from those that the sample has once and twice."""
    times = np.asarray(pc.value_counts(sample).field("counts"))
    once, twice = int((times == 1).sum()), int((times == 2).sum())
    return FEWEST_REPEATS * (len(times) + once * (once - 1) / (2 * twice + 2)) < rows
