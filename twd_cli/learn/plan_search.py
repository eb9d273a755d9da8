"""The search for the tree of tests that costs least.

A tree's cost is computed backwards: rows go on only where the price plus the best continuation is below the
risk of stopping. With no foresight, each step takes the cut that gains most for its price. Each degree of
foresight tries several cuts at every step, and judges each by the whole tree that the degree below grows.
The effort is counted, not timed, so the same table always gives the same plan.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from twd_cli.analysis.price_list import PriceList
from twd_cli.analysis.subsets import Subset
from twd_cli.core.arrays import Bools, Floats, Ints
from twd_cli.learn.plan_cuts import Cutter
from twd_cli.learn.plan_population import MOST_ENTRIES, Population

CUTS_TRIED = 6
MOST_FORESIGHT = 4
MOST_DEPTH = 24
EFFORT = 6e7  # in cells looked at
EFFORT_PER_ROW = 1e4  # on a small table, a longer search only fits the noise better
EFFORT_PER_STEP = 5e4
# A branch has to save this much, or it is noise, or more to read than it is worth.
BRANCH_IN_ROWS = 0.5  # times what is at stake in a mean row
BRANCH_IN_SHARE = 2e-4  # of what is at stake in the whole table
PRICE_OF_A_LOOK = 0.1  # of the stake; keeps free cuts that say little from always coming first

Known = frozenset[tuple[int, bytes]]  # for each attribute looked at, the slots still possible


class Cut(NamedTuple):
    attribute: int
    first_side: Bools  # [slot]
    charge: float  # for all the rows


@dataclass(frozen=True, eq=False)
class Tree:
    cost: float
    mass: Floats  # [class]
    cut: Cut | None = None
    sides: tuple["Tree", ...] = ()


@dataclass(eq=False)
class _Situation:
    """The rows that some results leave."""

    known: dict[int, Bools]
    done: Subset
    entries: Ints
    stop: Tree
    floor: float  # their risk if every result were free
    cuts: list[Cut] | None = None
    sides: dict[int, tuple["_Situation", ...]] = field(default_factory=dict)
    trees: dict[int, Tree] = field(default_factory=dict)  # by foresight


class PlanSearch:
    def __init__(self, population: Population, costs: Floats, prices: PriceList) -> None:
        """costs [true class, action]."""
        self.population, self.prices = population, prices
        self.costs = costs - costs.min(axis=1, keepdims=True)  # what no action can save changes no plan
        self.cutter = Cutter(population, self.costs)
        self.floors = (population.mass @ self.costs).min(axis=1)
        self.situations: dict[Known, _Situation] = {}
        self.next_prices: dict[Subset, Floats] = {}
        self.spent = 0.0
        self.effort = EFFORT + EFFORT_PER_ROW * min(population.evidence, MOST_ENTRIES)
        self.start = self._situation({}, 0, np.arange(len(self.floors), dtype=np.int32))
        self.branch_cost = self.start.stop.cost * max(BRANCH_IN_ROWS / population.evidence, BRANCH_IN_SHARE)

    def best(self) -> Tree:
        foresight = 0
        tree = self._solve(self.start, foresight, 0)
        while self.spent < self.effort and foresight < MOST_FORESIGHT:
            foresight += 1
            tree = self._solve(self.start, foresight, 0)
        return tree

    def _solve(self, situation: _Situation, foresight: int, depth: int) -> Tree:
        if foresight in situation.trees:
            return situation.trees[foresight]
        cuts = self._cuts(situation) if depth < MOST_DEPTH else []
        tree = self._solve(situation, foresight - 1, depth) if foresight else situation.stop
        if cuts and (not foresight or self.spent < self.effort):
            cut = cuts[0]
            if foresight:
                tried = (c for c in cuts if c is cuts[0] or self.spent < self.effort)
                cut = min(tried, key=lambda c: self._through(situation, c, foresight - 1, depth).cost)
            tree = min(tree, self._through(situation, cut, foresight, depth), key=lambda t: t.cost)
        situation.trees[foresight] = tree
        return tree

    def _through(self, situation: _Situation, cut: Cut, foresight: int, depth: int) -> Tree:
        sides = tuple(self._solve(side, foresight, depth + 1) for side in self._sides(situation, cut))
        cost = cut.charge + self.branch_cost + sum(side.cost for side in sides)
        return Tree(cost, situation.stop.mass, cut, sides)

    def _cuts(self, situation: _Situation) -> list[Cut]:
        """The most promising cuts, of those that could pay if they led to perfect decisions."""
        if situation.cuts is None:
            situation.cuts = []
            stake = situation.stop.cost - situation.floor
            charges = self._next_prices(situation.done) * situation.stop.mass.sum()
            affordable = charges + self.branch_cost < stake
            if affordable.any():
                gains, first_sides = self.cutter.best(situation.entries, stake)
                cells = self.cutter.attributes * (
                    len(situation.entries) + 4 * self.cutter.width * len(self.costs)
                )
                self.spent += EFFORT_PER_STEP + cells * (1 + len(self.costs) / 8)
                usable = np.flatnonzero(affordable & (gains > -np.inf))
                worth = gains[usable] / (charges[usable] + PRICE_OF_A_LOOK * stake)
                tried = usable[np.argsort(-worth, kind="stable")[:CUTS_TRIED]].tolist()
                situation.cuts = [Cut(a, first_sides[a], float(charges[a])) for a in tried]
        return situation.cuts

    def _next_prices(self, done: Subset) -> Floats:
        if done not in self.next_prices:
            self.next_prices[done] = np.array(self.prices.next_prices(done))
        return self.next_prices[done]

    def _sides(self, situation: _Situation, cut: Cut) -> tuple[_Situation, ...]:
        attribute, entries = cut.attribute, situation.entries
        if attribute not in situation.sides:
            first = cut.first_side[self.population.slots[entries, attribute]]
            possible = situation.known.get(attribute, True)
            situation.sides[attribute] = tuple(
                self._situation(
                    situation.known | {attribute: side & possible},
                    situation.done | 1 << attribute,
                    entries[on],
                )
                for side, on in ((cut.first_side, first), (~cut.first_side, ~first))
            )
        return situation.sides[attribute]

    def _situation(self, known: dict[int, Bools], done: Subset, entries: Ints) -> _Situation:
        """The same results in another order are the same situation."""
        key = frozenset((attribute, slots.tobytes()) for attribute, slots in known.items())
        if key not in self.situations:
            mass = self.population.mass[entries].sum(axis=0)
            stop = Tree(float((mass @ self.costs).min()), mass)
            self.situations[key] = _Situation(known, done, entries, stop, float(self.floors[entries].sum()))
        return self.situations[key]
