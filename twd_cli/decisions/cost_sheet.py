"""What some costs say by themselves: thresholds, surfaces, and the actions that never win."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from twd_cli.core.arrays import Floats
from twd_cli.core.costs import STATEMENTS, CostMatrix, Stance
from twd_cli.core.kernel import decide
from twd_cli.core.thresholds import (
    Thresholds,
    accepting_actions,
    action_bands,
    never_chosen,
    rivals,
    sure_probability,
    thresholds,
)


@dataclass(frozen=True, eq=False)
class CostSheet:
    costs: CostMatrix

    @cached_property
    def idle(self) -> list[int]:
        """The actions that no probability leads to."""
        return [] if self.costs.formulas or self.costs.decider else never_chosen(self.costs)

    @cached_property
    def bounds(self) -> Thresholds | None:
        return thresholds(self.costs)

    @property
    def without_idle_deferral(self) -> "CostSheet | None":
        is_idle = self.costs.rule == "deferment" and int(self.costs.defers.argmax()) in self.idle
        return CostSheet(self.costs.without_deferral()) if is_idle else None

    @cached_property
    def asked(self) -> list[str]:
        """The actions. Yao's costs are the same for every class, so one question tells all."""
        return list(STATEMENTS if self.costs.rule == "yao" else self.costs.actions)

    def threshold_data(self, priors: tuple[Fraction, ...] | None) -> dict[str, Any] | None:
        if self.bounds is None:
            return None
        data: dict[str, Any] = {"class": self.costs.classes[0], **self.bounds.named}
        if priors and len(priors) == 2:
            data["likelihood_ratio"] = self.bounds.on_likelihood_ratio(priors)
        return data

    @cached_property
    def bands(self) -> list[tuple[int, Fraction, Fraction]]:
        return action_bands(self.costs)

    def acceptance(self) -> list[tuple[int, int, Fraction | None]]:
        """Each action that is right for a class, that class, and the probability from which it is taken."""
        pairs = (
            pair
            for pair in accepting_actions(self.costs)
            if pair[0] < len(self.asked) and not self.costs.formulas
        )
        # An action may win only in a middle band, where certainty is not enough.
        starts = {
            (action, k): start for action, low, high in self.bands for k, start in enumerate((low, 1 - high))
        }
        return [
            (*pair, starts[pair] if pair in starts else sure_probability(self.costs, *pair)) for pair in pairs
        ]

    def surfaces(self) -> Iterator[tuple[int, int]]:
        """The pairs of actions that compete. Deferring comes first: its surfaces bound the regions."""
        costs = self.costs
        live = sorted(
            set(range(0 if costs.formulas else len(self.asked))).difference(self.idle),
            key=lambda a: (not costs.defers[a], a),
        )
        rank = {action: place for place, action in enumerate(live)}
        for action in live:
            later = (other for other in rivals(costs, action) if rank.get(other, -1) > rank[action])
            yield from ((other, action) if costs.defers[action] else (action, other) for other in later)

    def telling_amounts(self) -> tuple[float, float]:
        """For costs that follow one column: a range from where it hardly matters to where it alone does."""
        cells = np.nan_to_num(
            np.array(list(self.costs.on_rows([np.array([1.0, 2.0])]).by_row.values())), posinf=0, neginf=0
        )
        slope = np.abs(np.diff(cells)).max()
        fixed = max(np.abs(self.costs.floats).max(), np.abs(2 * cells[:, 0] - cells[:, 1]).max())
        even = float(fixed / slope) if slope > 0 and fixed > 1e-9 else 100.0
        return even / 2, even * 2000

    def regions(self, probabilities: Floats, amounts: Sequence[Floats] = ()) -> list[str]:
        """[point] the name of the region that it lies in."""
        decisions = decide(probabilities, self.costs.on_rows(amounts))
        if not self.costs.per_class:
            return [self.costs.actions[action] for action in decisions.action]
        accepted = self.costs.stances[decisions.answers] == Stance.ACCEPT
        first = decisions.answers[np.arange(len(accepted)), accepted.argmax(axis=1)]
        labels = np.array([*self.costs.actions, "no POS", "conflict"], dtype=object)
        return list(labels[np.where(decisions.conflict, -1, np.where(decisions.deferred, -2, first))])
