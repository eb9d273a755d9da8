"""A plan as a value: a tree in which each step looks at one attribute, or stops."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np

from twd_cli.analysis.price_list import PriceList
from twd_cli.analysis.subsets import Subset
from twd_cli.core.arrays import Bools, Floats, Ints
from twd_cli.core.counts import Column
from twd_cli.learn.levels import Levels, levels_in

STOP = -1


@dataclass(frozen=True, eq=False)
class Step:
    support: int  # training rows that reach it
    mass: Floats  # [class] the rows expected there, once the counts are smoothed
    attribute: int = STOP
    onward: tuple[int, ...] = ()  # [level of the attribute] → a later step

    @property
    def branches(self) -> list[int]:
        return sorted(set(self.onward))


@dataclass(frozen=True, eq=False)
class Plan:
    """Rows start at the first step. Every other step follows exactly one that stands before it."""

    attributes: tuple[Levels, ...]
    class_sizes: Ints
    prices: PriceList  # of `attributes`
    steps: tuple[Step, ...]

    @property
    def method(self) -> str:
        return "plan"

    @cached_property
    def asks(self) -> Ints:
        """[step] the attribute that it looks at, or STOP."""
        return np.array([step.attribute for step in self.steps])

    @cached_property
    def chances(self) -> Floats:
        """[step, class] given the results so far."""
        return np.array([step.mass / step.mass.sum() for step in self.steps])

    @cached_property
    def _history(self) -> list[tuple[Subset, Fraction]]:
        """[step] the tests done on the way to it, and what they cost in that order."""
        history = [(0, Fraction(0))] * len(self.steps)
        for number, step in enumerate(self.steps):
            done, paid = history[number]
            for later in step.branches:
                test = 1 << step.attribute
                history[later] = done | test, paid + self.prices.of(test, done)
        return history

    @cached_property
    def paid(self) -> list[Fraction]:
        """[step] what a row has paid on reaching it."""
        return [paid for _, paid in self._history]

    def is_new_test(self, step: int) -> bool:
        """Whether the step orders a test, rather than stopping or looking again at a known result."""
        attribute = self.steps[step].attribute
        return attribute != STOP and not self._history[step][0] >> attribute & 1

    def price(self, step: int) -> Fraction:
        """Of the step's own test."""
        branches = self.steps[step].branches
        return self.paid[branches[0]] - self.paid[step] if branches else Fraction(0)

    def expected(self, at_stops: Floats) -> Floats:
        """[step] the mean of a figure over the stops that the step's rows come to."""
        means = np.array(at_stops, dtype=np.float64)
        for number, step in reversed(list(enumerate(self.steps))):
            if later := step.branches:
                means[number] = np.average(means[later], weights=[self.steps[n].mass.sum() for n in later])
        return means

    def follow(self, columns: Sequence[Column], entries: int, wait: bool = False) -> Ints:
        """[entry] the step where it ends. With `wait`, that is the first step whose value is missing."""
        levels = levels_in(columns, self.attributes)
        ends = np.zeros(entries, dtype=np.int32)
        pending = [(0, np.arange(entries))]
        while pending:
            number, here = pending.pop()
            step = self.steps[number]
            ends[here] = number
            if step.attribute == STOP or not len(here):
                continue
            level = levels[step.attribute][here]
            onward = np.array(step.onward)[level]
            known: Bools | bool = level != self.attributes[step.attribute].missing if wait else True
            pending += [(later, here[(onward == later) & known]) for later in step.branches]
        return ends

    def beliefs(self, columns: Sequence[Column], entries: int) -> Floats:
        """[entry, class] probabilities where the plan stops."""
        return self.chances[self.follow(columns, entries)]

    def unseen(self, columns: Sequence[Column], entries: int, ends: Ints | None = None) -> Bools:
        """[entry] whether a test on its way gave a value that training never met."""
        ends = self.follow(columns, entries) if ends is None else ends
        unseen = np.zeros(entries, dtype=bool)
        for index, level in enumerate(levels_in(columns, self.attributes)):
            tested = np.array([bool(done >> index & 1) for done, _ in self._history])
            unseen |= tested[ends] & (level == self.attributes[index].unseen)
        return unseen
