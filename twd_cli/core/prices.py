"""What it costs to learn a row's attributes. Tests in a price group share a cost, such as drawing blood."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from math import lcm
from typing import Self

from twd_cli.core.subsets import Subset, members, subset_of


@dataclass(frozen=True)
class Price:
    test: str
    full: Fraction
    group: str | None
    in_group: Fraction  # once another test of the group has been paid for; at most `full`


@dataclass(frozen=True)
class PriceList:
    """A price for each attribute, in the table's order. Sums are whole units of 1 / scale."""

    prices: tuple[Price, ...]
    name: str = ""  # where they came from; empty where tests are free

    @classmethod
    def free(cls, names: Sequence[str]) -> Self:
        return cls(tuple(Price(name, Fraction(0), None, Fraction(0)) for name in names))

    def project(self, names: Sequence[str]) -> Self:
        by_name = {price.test: price for price in self.prices}
        return replace(self, prices=tuple(by_name[name] for name in names))

    @cached_property
    def scale(self) -> int:
        return lcm(*(part.denominator for price in self.prices for part in (price.full, price.in_group)))

    @cached_property
    def own_units(self) -> list[int]:
        """[test] what it costs whatever else is bought."""
        return [int(price.in_group * self.scale) for price in self.prices]

    @cached_property
    def groups(self) -> list[Subset]:
        names = dict.fromkeys(price.group for price in self.prices if price.group is not None)
        return [subset_of(i for i, price in enumerate(self.prices) if price.group == name) for name in names]

    @cached_property
    def _opening_units(self) -> list[int]:
        """[test] what it costs on top, as the first of its group."""
        return [int((price.full - price.in_group) * self.scale) for price in self.prices]

    def units(self, tests: Subset, paid: Subset = 0, optional: Subset = 0) -> int:
        """The price of `tests`, bought in their cheapest order by a row that has had the `paid` ones.

        With `optional` tests that might be bought too, it is a lower bound on the price of any such purchase.
        """
        tests &= ~paid
        total = sum(self.own_units[test] for test in members(tests))
        for group in self.groups:
            if group & tests and not group & paid:
                total += min(self._opening_units[test] for test in members(group & (tests | optional)))
        return total

    def of(self, tests: Subset, paid: Subset = 0) -> Fraction:
        return Fraction(self.units(tests, paid), self.scale)

    def next_prices(self, paid: Subset) -> list[float]:
        """[test] its price as the one next test."""
        opened = {self.prices[test].group for test in members(paid)} - {None}
        return [
            0.0 if paid >> test & 1 else float(price.in_group if price.group in opened else price.full)
            for test, price in enumerate(self.prices)
        ]
