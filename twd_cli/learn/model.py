"""What every kind of model offers."""

from collections.abc import Callable, Sequence
from typing import Protocol

from twd_cli.core.arrays import Ints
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


Learner = Callable[[Counts], Predictor]
