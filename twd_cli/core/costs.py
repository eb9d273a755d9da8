"""Costs shaped [class, question, action]. The four rules differ only in this data."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from fractions import Fraction
from functools import cached_property
from math import lcm
from typing import Literal, Self

import numpy as np

from twd_cli.core.arrays import SAFE_IN_INT64, Bools, Exact, Floats, Ints, exact_ratio
from twd_cli.errors import UsageError
from twd_cli.words import exact

Rule = Literal["deferment", "min-risk", "zhou", "yao"]
Cost = Fraction | int


class Stance(IntEnum):
    """What an action does, in the order in which ties are broken."""

    ACCEPT = 0
    REJECT = 1
    DEFER = 2


DEFERRALS = (
    "bnd",
    "defer",
    "refer",
    "review",
    "manual",
    "abstain",
    "ask",
    "undecided",
)  # unless a class's name
STATEMENTS = {"POS": Stance.ACCEPT, "BND": Stance.DEFER, "NEG": Stance.REJECT}


@dataclass(frozen=True)
class Action:
    name: str
    stance: Stance = Stance.ACCEPT
    target: int | None = None  # the class that it speaks of, if any


@dataclass(frozen=True, eq=False)
class CostMatrix:
    """Exact costs: units / scale.

    `deferment` and `min-risk` ask one question. `zhou` and `yao` ask one per class, each answered
    POS, BND or NEG; `choices` and the columns of `units` then run question by question.
    """

    rule: Rule
    classes: tuple[str, ...]
    choices: tuple[Action, ...]
    units: Exact  # [true class, action]
    scale: int
    priced: bool = True  # False for bare α and β, whose risks rank the actions but are not costs
    name: str = ""  # where they came from, in words

    @classmethod
    def of(
        cls, rule: Rule, classes: Sequence[str], choices: Sequence[Action], rows: Sequence[Sequence[Cost]]
    ) -> Self:
        scale = lcm(*{cost.denominator for row in rows for cost in row})
        units = np.array(
            [[c.numerator * (scale // c.denominator) for c in row] for row in rows], dtype=object
        )
        fits = np.abs(units).max() < SAFE_IN_INT64
        return cls(rule, tuple(classes), tuple(choices), units.astype(np.int64) if fits else units, scale)

    @cached_property
    def actions(self) -> tuple[str, ...]:
        return tuple(choice.name for choice in self.choices)

    @property
    def per_class(self) -> bool:
        """Whether each class is a question of its own."""
        return self.rule in ("zhou", "yao")

    @property
    def questions(self) -> int:
        return len(self.choices) // len(STATEMENTS) if self.per_class else 1

    @cached_property
    def stances(self) -> Ints:
        return np.array([choice.stance for choice in self.choices], dtype=np.int8)

    @cached_property
    def defers(self) -> Bools:
        """[action] whether it hands the row to a person."""
        return np.asarray(self.stances == Stance.DEFER)

    @cached_property
    def floats(self) -> Floats:
        """[true class, action]."""
        return exact_ratio(self.units, np.ones(1, dtype=np.int64), self.scale)

    @cached_property
    def accepting(self) -> dict[int, int]:
        """The action that accepts each class, for the classes that have one."""
        actions = (a for a, choice in enumerate(self.choices) if choice.stance is Stance.ACCEPT)
        return {target: a for a in actions if (target := self.choices[a].target) is not None}

    def require_one_action(self, feature: str) -> None:
        if self.per_class:
            raise UsageError(
                f"{feature} needs a cost per row, which the {self.rule} rule does not give.",
                "Give --costs a file with one action for each row; twd costs --for TABLE writes one.",
            )

    def cost(self, truth: int, action: int) -> Fraction:
        return Fraction(int(self.units[truth, action]), self.scale)

    def fractions(self) -> list[list[Fraction]]:
        return [[Fraction(unit, self.scale) for unit in row] for row in self.units.tolist()]

    def only(self, actions: Sequence[int]) -> Self:
        """The one-question matrix with just these actions."""
        choices = tuple(self.choices[action] for action in actions)
        defers = any(choice.stance is Stance.DEFER for choice in choices)
        rule: Rule = "deferment" if defers else "min-risk"
        return replace(self, rule=rule, choices=choices, units=self.units[:, list(actions)])

    def on(self, classes: Sequence[str], places: Sequence[int | None]) -> Self:
        """The same costs under another list of classes, given each own class's place in it."""
        units = np.zeros((len(classes), len(self.choices)), dtype=self.units.dtype)
        for row, place in zip(self.units, places, strict=True):
            if place is not None:
                units[place] = row
        choices = tuple(c if c.target is None else replace(c, target=places[c.target]) for c in self.choices)
        return replace(self, classes=tuple(classes), choices=choices, units=units)

    def without_deferral(self) -> Self:
        return self.only(np.flatnonzero(~self.defers).tolist())


def statements(classes: Sequence[str]) -> list[Action]:
    """POS, BND and NEG for each class."""
    return [
        Action(f"{word}({name})", stance, index)
        for index, name in enumerate(classes)
        for word, stance in STATEMENTS.items()
    ]


@dataclass(frozen=True)
class YaoCosts:
    """POS, BND and NEG costs for a row in the class and out of it, whatever the class."""

    inside: tuple[Cost, ...]
    outside: tuple[Cost, ...]
    priced: bool = True
    name: str = ""

    @classmethod
    def from_thresholds(cls, alpha: Fraction, beta: Fraction) -> Self:
        """Costs whose risks are α − p, 0 and p − β, so that the kernel applies the thresholds."""
        name = f"α = {exact(alpha)}, β = {exact(beta)}"
        return cls((alpha - 1, 0, 1 - beta), (alpha, 0, -beta), False, name)

    def matrix(self, classes: Sequence[str]) -> CostMatrix:
        base = CostMatrix.of("yao", classes, statements(classes), [self.outside, self.inside])
        units = base.units[np.eye(len(classes), dtype=np.int8)].reshape(len(classes), -1)
        return replace(base, units=units, priced=self.priced, name=self.name)


def error_costs(classes: Sequence[str], error: Cost = 1, deferral: Cost | None = None) -> CostMatrix:
    """One price for every mistake. With the defaults, least risk is least error."""
    choices = [Action(name, Stance.ACCEPT, index) for index, name in enumerate(classes)]
    rows: list[list[Cost]] = [[0 if name == truth else error for name in classes] for truth in classes]
    if deferral is None:
        return CostMatrix.of("min-risk", classes, choices, rows)
    taken, name = set(map(str.lower, classes)), "defer"
    while name in taken:
        name += "_row"
    defer = Action(name, Stance.DEFER)
    return CostMatrix.of("deferment", classes, [*choices, defer], [[*row, deferral] for row in rows])
