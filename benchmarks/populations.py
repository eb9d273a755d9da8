"""Populations with a few noisy binary tests, small enough for the best plan to be computed exactly."""

from functools import cache
from itertools import product

import numpy as np
import pandas as pd

import twd_cli
from twd_cli.api.model import Fitted
from twd_cli.core.arrays import Floats

KINDS = ("independent", "correlated", "exclusive-or", "three classes")
TESTS = 6


class KnownPopulation:
    """Its rates, costs and prices are all drawn from the seed."""

    def __init__(self, kind: str, seed: int) -> None:
        self.rng = rng = np.random.default_rng([seed, KINDS.index(kind)])
        self.results = pd.DataFrame(
            product([0, 1], repeat=TESTS), columns=[f"t{n + 1}" for n in range(TESTS)]
        )
        self.classes = ["well", "ill", "other"][: 3 if kind == "three classes" else 2]
        self.joint = self._joint(kind)  # [results, class] probability

        error = rng.choice([20, 50, 100, 200])
        misses = error * np.array([1, *rng.choice([1, 2, 4], len(self.classes) - 1)])
        self.costs = pd.DataFrame(misses[:, None] * (1 - np.eye(len(misses))), columns=self.classes)
        self.costs.insert(0, "true", self.classes)
        self.costs["defer"] = error * rng.integers(2, 6) / 10

        tenths, grouped = rng.integers(2, 40, TESTS), rng.random(TESTS) < 0.4
        self.prices = pd.DataFrame(
            {
                "test": self.results.columns,
                "price": tenths / 10,
                "group": np.where(grouped, "blood", ""),
                "price_in_group": np.where(grouped, tenths / 50, np.nan),
            }
        )

    def _joint(self, kind: str) -> Floats:
        rng, results = self.rng, self.results.to_numpy()

        def given(positive: Floats) -> Floats:
            return np.where(results, positive, 1 - positive).prod(axis=1)

        rates = [rng.uniform(0.05, 0.4, TESTS), rng.uniform(0.6, 0.95, TESTS)]
        if kind == "independent":
            likelihoods = [given(rate) for rate in rates]
        elif kind == "correlated":  # in a fifth of the rows, half of the tests are wrong together
            wrong = rng.permutation(TESTS) < TESTS // 2
            likelihoods = [0.8 * given(rate) + 0.2 * given(np.where(wrong, 1 - rate, rate)) for rate in rates]
        elif kind == "exclusive-or":  # two tests say nothing apart, and much together
            pair = rng.permutation(TESTS) < 2
            odd = results[:, pair].sum(axis=1) % 2
            likelihoods = [
                given(np.where(pair, 0.5, rates[k])) * np.where(odd == k, 1.9, 0.1) for k in (0, 1)
            ]
        else:
            likelihoods = [given(rng.uniform(0.05, 0.95, TESTS)) for _ in self.classes]
        return np.array(likelihoods).T * rng.dirichlet(np.full(len(self.classes), 5.0))

    def draw(self, rows: int) -> pd.DataFrame:
        result, truth = np.divmod(
            self.rng.choice(self.joint.size, rows, p=self.joint.ravel()), len(self.classes)
        )
        return self.results.iloc[result].reset_index(drop=True).assign(truth=np.array(self.classes)[truth])

    def optimum(self) -> float:
        """Dynamic programming over every state of knowledge."""
        results, costs = self.results.to_numpy(), self.costs.iloc[:, 1:].to_numpy()
        prices = list(self.prices.itertuples())

        @cache
        def least(known: frozenset[tuple[int, int]]) -> float:
            done = [test for test, _ in known]
            mass = self.joint[(results[:, done] == [result for _, result in known]).all(axis=1)].sum(axis=0)
            opened = {prices[test].group for test in done} - {""}
            options = [(mass @ costs).min()]
            for test, price in enumerate(prices):
                if test not in done:
                    charge = (price.price_in_group if price.group in opened else price.price) * mass.sum()
                    options.append(charge + sum(least(known | {(test, result)}) for result in (0, 1)))
            return min(options)

        return least(frozenset())

    def true_cost(self, model: Fitted) -> float:
        """What a plan costs over the whole population."""
        decided = twd_cli.predict(self.results, model).to_frame()
        charges = self.costs[decided["twd_action"]].to_numpy().T + decided[["twd_test_cost"]].to_numpy()
        return float((self.joint * charges).sum())
