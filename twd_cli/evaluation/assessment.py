"""What a model's decisions cost on rows that it did not learn from."""

from collections.abc import Iterable
from dataclasses import dataclass, field, fields, replace
from fractions import Fraction
from functools import cached_property
from typing import Self

import numpy as np

from twd_cli.core.arrays import Floats, Ints
from twd_cli.core.bill import Bill
from twd_cli.core.capacity import Rationing, best_other_actions, ration, savings
from twd_cli.core.costs import CostMatrix
from twd_cli.core.counts import Counts
from twd_cli.core.kernel import decide
from twd_cli.core.prices import PriceList
from twd_cli.core.subsets import first_attributes
from twd_cli.limits import MAX_ROWS
from twd_cli.models.model import ModelInUse
from twd_cli.models.plan import Progress

RELIABILITY_BINS = 10


@dataclass(frozen=True, eq=False)
class PricedRows:
    """[entry] what became of labelled rows. Nothing here grows with the number of classes."""

    truth: Ints
    weights: Ints
    action: Ints
    risk: Floats
    fallback: Ints  # the action if it may not be deferred
    saving: Floats  # what deferring it is expected to save
    claimed: Ints  # the class whose probability is checked: the second of two, or else the likeliest
    chance: Floats  # of that class
    paid: Floats  # for its tests
    total_paid: Fraction = field(kw_only=True)  # by all the rows, exactly

    @classmethod
    def of(cls, held: Counts, use: ModelInUse, prices: PriceList | None = None) -> Self:
        """A plan pays for what it orders, at its own prices unless given others. Other models pay for all."""
        return cls.joined(cls._of_part(part, use, prices) for part in held.in_parts(len(use.costs.actions)))

    @classmethod
    def _of_part(cls, held: Counts, use: ModelInUse, prices: PriceList | None) -> Self:
        answers, every = use.answer(held.attributes, len(held.weights)), np.arange(len(held.weights))
        decisions = decide(answers.beliefs, use.costs)
        claimed = np.ones_like(every) if len(use.costs.classes) == 2 else decisions.membership.argmax(axis=1)
        if progress := answers.progress:
            progress = Progress(replace(progress.plan, prices=prices), progress.step) if prices else progress
            paid, total_paid = progress.plan.paid[progress.step], progress.total_paid(held.weights)
        else:
            price = prices.of(first_attributes(len(prices.prices))) if prices else Fraction(0)
            paid, total_paid = np.full(len(every), float(price)), price * held.rows
        choices = (
            decisions.action,
            decisions.least_risk,
            best_other_actions(decisions, every),
            savings(decisions),
        )
        chance = decisions.membership[every, claimed]
        return cls(held.decision.codes, held.weights, *choices, claimed, chance, paid, total_paid=total_paid)

    @classmethod
    def joined(cls, parts: Iterable[Self]) -> Self:
        every = list(parts)
        arrays = (
            np.concatenate([getattr(p, own.name) for p in every]) for own in fields(cls) if not own.kw_only
        )
        return cls(*arrays, total_paid=sum((part.total_paid for part in every), Fraction()))


@dataclass(frozen=True, eq=False)
class Assessment:
    rows: PricedRows
    costs: CostMatrix
    places: int | None = None  # the most rows that may be deferred

    @cached_property
    def bill(self) -> Bill:
        return self._bill_refusing(self._rationing.refused)

    @property
    def never_deferring(self) -> Bill:
        return self._bill_refusing(self.rows.weights)

    @property
    def expected_cost(self) -> float:
        """Per row, if the probabilities were right."""
        risk = (self.rows.risk * self.rows.weights).sum() + (self.rows.saving * self._rationing.refused).sum()
        return float(risk / self.bill.rows) + float(self.bill.tests)

    def reliability(self) -> tuple[Ints, Floats, Floats]:
        """By tenth of probability: the rows, their mean probability, and how often that class was true."""
        rows = self.rows
        tenth = np.minimum(rows.chance * RELIABILITY_BINS, RELIABILITY_BINS - 1).astype(np.int64)
        sizes, claimed, true = (
            np.bincount(tenth, rows.weights * x) for x in (1, rows.chance, rows.claimed == rows.truth)
        )
        used = sizes > 0
        return sizes[used].astype(np.int64), claimed[used] / sizes[used], true[used] / sizes[used]

    def deferral_curve(self) -> tuple[Floats, Floats]:
        """Shares of rows deferred, those that save most first, and the real cost per row at each."""
        rows, prices = self.rows, self.costs.floats
        change = (prices[rows.truth, rows.action] - prices[rows.truth, rows.fallback]) * rows.weights
        places, changed = self._rationing.curve(change)
        return places / self.bill.rows, float(self.never_deferring.mean) + changed / self.bill.rows

    @cached_property
    def _rationing(self) -> Rationing:
        return ration(self.rows.saving, MAX_ROWS if self.places is None else self.places, self.rows.weights)

    def _bill_refusing(self, refused: Ints) -> Bill:
        rows = self.rows
        truth, actions = np.tile(rows.truth, 2), np.append(rows.action, rows.fallback)
        weights = np.append(rows.weights - refused, refused)
        bill = Bill.of(truth, actions, weights, self.costs)
        if not rows.total_paid:
            return bill
        totals = self.costs.floats[truth, actions] + np.tile(rows.paid, 2)
        return replace(
            bill, tests=rows.total_paid / bill.rows, totals=(totals[weights > 0], weights[weights > 0])
        )
