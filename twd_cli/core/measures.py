"""A column whose numbers are kept one for each entry and without their text, since they seldom repeat."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa

from twd_cli.core.arrays import Floats, Ints
from twd_cli.core.counts import Column
from twd_cli.core.keys import Coded

NO_VALUE = pa.nulls(1, pa.string())


@dataclass(frozen=True, eq=False)
class Measures(Column):
    """The codes speak only for the entries that have no `bare` number: gaps, words, and other spellings."""

    bare: Floats = field(kw_only=True)  # [entry] NaN where its code speaks

    @classmethod
    def of_entries(cls, name: str, numbers: Floats) -> Self:
        """NaN is a gap."""
        return cls(name, NO_VALUE, np.zeros(len(numbers), np.int8), bare=numbers)

    @classmethod
    def beside(cls, others: Column, bare: Floats) -> Self:
        return cls(others.name, others.values, others.codes, others.numbers, others.kind, bare=bare)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls.beside(Column.joined(parts), np.concatenate([part.bare for part in parts]))

    def take(self, entries: Ints | slice) -> Self:
        return replace(self, codes=self.codes[entries], bare=self.bare[entries])

    @cached_property
    def entry_numbers(self) -> Floats:
        if self.numbers is None or not len(others := np.flatnonzero(np.isnan(self.bare))):
            return self.bare
        numbers = self.bare.copy()
        numbers[others] = self.numbers[self.codes[others]]
        return numbers

    @cached_property
    def coded(self) -> Coded:
        numbers = self.entry_numbers
        distinct, rank = np.unique(numbers, return_inverse=True)
        return np.where(np.isnan(numbers), self.codes, len(self.values) + rank), len(self.values) + len(
            distinct
        )
