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
    chances: Floats  # [class] given the results so far
    attribute: int = STOP
    onward: tuple[int, ...] = ()  # [level of the attribute] → a later step


@dataclass(frozen=True, eq=False)
class Plan:
    """Rows start at the first step. Every other step follows exactly one that stands before it."""

    attributes: tuple[Levels, ...]
    class_sizes: Ints
    prices: PriceList  # of `attributes`
    steps: tuple[Step, ...]

    @cached_property
    def asks(self) -> Ints:
        """[step] the attribute that it looks at, or STOP."""
        return np.array([step.attribute for step in self.steps])

    @cached_property
    def chances(self) -> Floats:
        """[step, class]."""
        return np.array([step.chances for step in self.steps])

    @cached_property
    def _history(self) -> list[tuple[Subset, Fraction]]:
        """[step] the tests done on the way to it, and what they cost in that order."""
        history = [(0, Fraction(0))] * len(self.steps)
        for number, step in enumerate(self.steps):
            done, paid = history[number]
            for later in set(step.onward):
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
            pending += [(later, here[(onward == later) & known]) for later in set(step.onward)]
        return ends

    def beliefs(self, columns: Sequence[Column], entries: int) -> Floats:
        """[entry, class] probabilities where the plan stops."""
        return self.chances[self.follow(columns, entries)]
