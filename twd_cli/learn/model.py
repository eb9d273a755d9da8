"""What every kind of model offers, and what `twd fit` saves."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from twd_cli.core.arrays import Bools, Ints
from twd_cli.core.costs import CostMatrix
from twd_cli.core.counts import Column, Counts
from twd_cli.core.risk import Beliefs
from twd_cli.learn.levels import Levels


class Predictor(Protocol):
    """Columns in, beliefs out. It knows nothing of costs."""

    @property
    def attributes(self) -> tuple[Levels, ...]:
        """The columns that it reads."""

    @property
    def class_sizes(self) -> Ints:
        """[class] training rows, in the order of the training table's classes."""

    def beliefs(self, columns: Sequence[Column], entries: int) -> Beliefs:
        """[entry, class] counts or probabilities, for `decide`. Columns are matched by name."""


class Savable(Predictor, Protocol):
    @property
    def method(self) -> str:
        """Its name in a model file."""

    def unseen(self, columns: Sequence[Column], entries: int) -> Bools:
        """[entry] whether training held nothing like it."""


Learner = Callable[[Counts], Predictor]


@dataclass(frozen=True, eq=False)
class Model:
    predictor: Savable
    costs: CostMatrix  # those it was fitted with; their classes are the predictor's
    decision: str
    exact: bool = False  # whether letter case tells values apart
