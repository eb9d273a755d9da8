"""What `twd fit` saves, under the costs that it was fitted with or under others."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from twd_cli.core.arrays import Ints
from twd_cli.core.costs import CostMatrix
from twd_cli.core.counts import Column
from twd_cli.core.decisions import Beliefs, Decisions
from twd_cli.core.kernel import decide
from twd_cli.models.answers import Answers, Predictor
from twd_cli.models.plan import STOP


@dataclass(frozen=True, eq=False)
class Model:
    predictor: Predictor
    costs: CostMatrix  # those it was fitted with; their classes are the predictor's
    decision: str
    exact: bool = False  # whether letter case tells values apart
    missing: tuple[str, ...] = ()  # the user's own words for a missing value

    def as_fitted(self, name: str = "the model") -> "ModelInUse":
        return ModelInUse(self, name, replace(self.costs, name="as fitted"))


@dataclass(frozen=True, eq=False)
class ModelInUse:
    """A model on the classes of `costs`, which may be more than its own and in another order."""

    model: Model
    name: str
    costs: CostMatrix
    sources: Ints | None = None  # [class of costs] → the model's class, or -1; None where they are the same

    def __post_init__(self) -> None:
        if self.predictor.orders_tests:
            self.costs.require_one_action("A test plan")

    @property
    def predictor(self) -> Predictor:
        return self.model.predictor

    @property
    def class_sizes(self) -> Ints:
        return np.asarray(self.reordered(self.predictor.class_sizes), dtype=np.int64)

    @cached_property
    def answer_names(self) -> list[str]:
        """The actions, and then TEST for each attribute."""
        return [*self.costs.actions, *(f"TEST({attribute.name})" for attribute in self.predictor.attributes)]

    def answer_to(self, action: Ints, next_test: Ints) -> Ints:
        """Places in `answer_names`."""
        return np.where(next_test == STOP, action, len(self.costs.actions) + next_test)

    def answer(self, columns: Sequence[Column], entries: int, wait: bool = False) -> Answers:
        answers = self.predictor.answer(columns, entries, wait)
        return replace(answers, beliefs=self.reordered(answers.beliefs))

    def decide(self, own_beliefs: Beliefs) -> Decisions:
        return decide(self.reordered(own_beliefs), self.costs)

    def own_classes(self, classes: Ints) -> Ints:
        return classes if self.sources is None else self.sources[classes]

    def reordered(self, by_class: Beliefs) -> Beliefs:
        """[…, the model's class] as […, class of the costs], with 0 for a class that the model lacks."""
        if self.sources is None:
            return by_class
        return np.where(self.sources >= 0, by_class[..., self.sources], 0)
