"""Sets of attributes as the bits of an integer."""

from collections.abc import Iterable
from typing import TypeAlias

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
