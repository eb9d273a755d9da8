"""Populations with a few noisy binary tests, small enough for the best plan to be computed exactly."""

from fractions import Fraction
from functools import cache
from itertools import product

import numpy as np
from builders import counts_of

from twd_cli.analysis.price_list import Price, PriceList
from twd_cli.core.costs import Action, CostMatrix, Stance
from twd_cli.core.risk import decide

KINDS = ("independent", "correlated", "exclusive-or", "three classes")


class KnownPopulation:
    def __init__(self, kind, seed, tests=6):
        self.rng = rng = np.random.default_rng([seed, KINDS.index(kind)])
        self.results = np.array(list(product([0, 1], repeat=tests)))
        self.names = [f"t{number + 1}" for number in range(tests)]
        self.classes = ["well", "ill", "other"][: 3 if kind == "three classes" else 2]
        self.joint = self._joint(kind)  # [results, class] probability

        error = int(rng.choice([20, 50, 100, 200]))
        misses = [error * int(rng.choice([1, 2, 4])) if k else error for k in range(len(self.classes))]
        deferral = Fraction(error * int(rng.integers(2, 6)), 10)
        actions = [Action(name, Stance.ACCEPT, k) for k, name in enumerate(self.classes)]
        matrix = [
            [0 if a == k else miss for a in range(len(misses))] + [deferral] for k, miss in enumerate(misses)
        ]
        self.costs = CostMatrix.of(
            "deferment", self.classes, [*actions, Action("defer", Stance.DEFER)], matrix
        )

        full = [Fraction(int(tenths), 10) for tenths in rng.integers(2, 40, tests)]
        grouped = rng.random(tests) < 0.4
        self.prices = PriceList(
            tuple(
                Price(name, price, "blood", price / 5) if shares else Price(name, price, None, price)
                for name, price, shares in zip(self.names, full, grouped, strict=True)
            )
        )

    def _joint(self, kind):
        rng, results = self.rng, self.results
        classes, tests = len(self.classes), results.shape[1]

        def given(positive):
            return np.where(results, positive, 1 - positive).prod(axis=1)

        if kind == "three classes":
            likelihoods = [given(rng.uniform(0.05, 0.95, tests)) for _ in range(classes)]
        else:
            rates = [rng.uniform(0.05, 0.4, tests), rng.uniform(0.6, 0.95, tests)]
            likelihoods = [given(rate) for rate in rates]
        if kind == "correlated":  # in some rows, half of the tests are wrong together
            wrong = rng.permutation(tests) < tests // 2
            likelihoods = [0.8 * given(r) + 0.2 * given(np.where(wrong, 1 - r, r)) for r in rates]
        if kind == "exclusive-or":  # two tests say nothing apart, and much together
            pair = rng.permutation(tests) < 2
            odd = results[:, pair].sum(axis=1) % 2
            likelihoods = [
                given(np.where(pair, 0.5, r)) * np.where(odd == k, 1.9, 0.1) for k, r in enumerate(rates)
            ]
        return np.array(likelihoods).T * rng.dirichlet(np.full(classes, 5.0))

    def draw(self, rows):
        drawn = self.rng.multinomial(rows, self.joint.ravel()).reshape(self.joint.shape)
        cells = np.argwhere(drawn)
        entries = [(*self.results[place], self.classes[k]) for place, k in cells]
        return counts_of(entries, self.names, self.classes, weights=drawn[drawn > 0].tolist())

    def optimum(self):
        """Dynamic programming over every state of knowledge."""

        @cache
        def least(known):
            here = (
                np.all([self.results[:, test] == result for test, result in known], axis=0) if known else ...
            )
            mass = self.joint[here].sum(axis=0)
            done = {test for test, _ in known}
            groups = {self.prices.prices[test].group for test in done} - {None}
            options = [(mass @ self.costs.floats).min()]
            for test, price in enumerate(self.prices.prices):
                if test not in done:
                    charge = float(price.in_group if price.group in groups else price.full) * mass.sum()
                    options.append(charge + sum(least(known | {(test, result)}) for result in (0, 1)))
            return min(options)

        return least(frozenset())

    def true_cost(self, plan):
        table = counts_of([(*results, self.classes[0]) for results in self.results], self.names)
        ends = plan.follow(table.attributes, len(self.results))
        actions = decide(plan.chances, self.costs).action[ends]
        paid = np.array(plan.paid, dtype=float)[ends]
        return float((self.joint * (self.costs.floats[:, actions].T + paid[:, None])).sum())
