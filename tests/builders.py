"""Core types from plain lists, for tests of the mathematics."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from twd_cli.core.counts import Column, Counts
from twd_cli.core.kinds import NUMBER


def counts_of(rows, names=None, classes=None, numeric=(), weights=None):
    """Rows of values with the class last. None is the missing value."""
    *cells, labels = [[None if v is None else str(v) for v in column] for column in zip(*rows, strict=True)]
    names = names or [f"a{index + 1}" for index in range(len(cells))]
    columns = [Column.of(name, column) for name, column in zip(names, cells, strict=True)]
    columns = [with_numbers(column) if column.name in numeric else column for column in columns]
    classes = list(classes or dict.fromkeys(labels))
    decision = Column("d", pa.array(classes), np.array([classes.index(label) for label in labels]))
    return Counts(tuple(columns), decision, np.array(weights or [1] * len(labels), dtype=np.int64))


def with_numbers(column):
    return replace(
        column, kind=NUMBER, numbers=column.values.cast(pa.float64()).to_numpy(zero_copy_only=False)
    )
