"""The one way in to every kind of model: columns in, answers and reasons out. It knows nothing of costs."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from twd_cli.core.arrays import Bools, Floats, Ints, Texts
from twd_cli.core.counts import Column
from twd_cli.core.decisions import Beliefs
from twd_cli.models.levels import Levels

if TYPE_CHECKING:
    from twd_cli.models.plan import Progress


@dataclass(frozen=True, eq=False)
class Answers:
    beliefs: Beliefs
    unseen: Bools | None = None  # [entry] whether training held nothing like it
    levels: Sequence[Ints] = ()  # [attribute][entry] as the model saw it
    progress: "Progress | None" = None  # from a model that orders tests: what is paid, and the next test


@dataclass(frozen=True, eq=False)
class Reasons:
    """Why one class is likelier than another. Figures are NaN where the odds are infinite."""

    words: Sequence[Texts]  # [reason][entry], strongest first; null where there is no further reason
    points: Floats  # [entry, reason]
    log_odds: Floats  # [entry]


@dataclass(frozen=True, eq=False)
class Predictor(ABC):
    method: ClassVar[str]  # its name in a model file
    orders_tests: ClassVar[bool] = False
    unseen_means: ClassVar[str] = "had a value or gap that training never met"

    attributes: tuple[Levels, ...]  # the columns that it reads
    class_sizes: Ints  # [class] training rows

    @property
    def in_words(self) -> str:
        return f"{'an' if self.method[0] in 'aeiou' else 'a'} {self.method}"

    @abstractmethod
    def answer(self, columns: Sequence[Column], entries: int, wait: bool = False) -> Answers:
        """Columns are matched by name. With `wait`, a missing value is a test that is still to be done."""

    @abstractmethod
    def reasons(self, answers: Answers, favoured: Ints, rival: Ints, shown: int) -> Reasons:
        """At most `shown` reasons for each entry's `favoured` class against its `rival`."""


def strongest(points: Floats, shown: int) -> tuple[Ints, Ints]:
    """An index into [term, entry] points that gives [entry, reason]. There must be `shown` terms."""
    strength, entries = np.ascontiguousarray(np.abs(points).T), np.arange(points.shape[1])
    places = np.empty((len(entries), shown), dtype=np.intp)
    for place in places.T:
        place[:] = strength.argmax(axis=1)
        strength[entries, place] = -1
    return places, entries[:, None]
