"""Names for the array types, and exact integer arithmetic on them."""

from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

Ints: TypeAlias = NDArray[np.integer[Any]]
Floats: TypeAlias = NDArray[np.float64]
Bools: TypeAlias = NDArray[np.bool_]
Exact: TypeAlias = NDArray[Any]  # int64 where that is safe, else Python integers
Texts: TypeAlias = pa.Array  # of strings; null is the missing value

EXACT_IN_FLOAT = 2**53
SAFE_IN_INT64 = 2**62  # leaves room to add or subtract two such numbers
CELLS_AT_ONCE = 1 << 21  # 16 MiB of floats, which bounds the memory of a step on a wide matrix


def exact_product(counts: Ints, units: Exact) -> Exact:
    """counts @ units with no rounding and no overflow, in the fastest type that holds the result."""
    bound = max(int(counts.sum(axis=-1).max(initial=0)), 1) * int(np.abs(units).max(initial=0))
    if bound < EXACT_IN_FLOAT:
        return np.asarray(counts.astype(np.float64) @ units.astype(np.float64)).astype(np.int64)
    kind = np.int64 if bound < SAFE_IN_INT64 else object
    return np.asarray(counts.astype(kind) @ units.astype(kind))


def exact_ratio(numerators: Exact, denominators: Ints, scale: int) -> Floats:
    """numerators / (denominators × scale), rounded once."""
    largest = max(int(denominators.max(initial=1)) * scale, int(np.abs(numerators).max(initial=0)))
    kind = np.float64 if largest < EXACT_IN_FLOAT else object
    return np.asarray(numerators.astype(kind) / (denominators.astype(kind) * scale), dtype=np.float64)


def sum_by(index: Ints, weights: Ints, size: int) -> Ints:
    """Integer weights summed by index. np.bincount would pass them through floats."""
    sums = np.zeros(size, dtype=np.int64)
    np.add.at(sums, index, weights.astype(np.int64, copy=False))
    return sums


def first_positions(index: Ints) -> Ints:
    """Where each number first stands, for numbers that were given out in order of first appearance."""
    highest = np.maximum.accumulate(index)
    return np.flatnonzero(np.append(highest[:1] >= 0, highest[1:] != highest[:-1]))


def text_buffer(cells: Texts) -> memoryview:
    """The cells' bytes end to end, not copied."""
    if not len(cells):
        return memoryview(b"")
    _, bounds, data = cells.buffers()
    starts = np.frombuffer(
        bounds, np.int64 if pa.types.is_large_string(cells.type) else np.int32, len(cells) + cells.offset + 1
    )
    return memoryview(data or b"")[starts[cells.offset] : starts[-1]]


def text_bytes(cells: Texts) -> bytes:
    """The cells' bytes, in which one search stands for a search of each cell."""
    return text_buffer(cells).tobytes()


def code_type(values: int) -> np.dtype[Any]:
    """The narrowest signed type that can number so many values."""
    return np.min_scalar_type(-max(values, 1) - 1)


def slices(entries: int, width: int) -> list[slice]:
    """The entries in runs that are short enough to have `width` cells each."""
    step = max(1, CELLS_AT_ONCE // max(width, 1))
    return [slice(start, min(start + step, entries)) for start in range(0, entries, step)]


def as_texts(values: Iterable[str | None]) -> Texts:
    """Of strings, even where there are none to show it."""
    return pa.array(list(values), pa.string())
