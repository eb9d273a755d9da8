"""A few conjunctions that, with each attribute's own points, copy the ensemble's probabilities."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Self

import numpy as np
from scipy import sparse
from scipy.linalg.blas import dger

from twd_cli.core.arrays import Bools, Ints
from twd_cli.learn.scorecard.families import Design
from twd_cli.learn.scorecard.features import Features
from twd_cli.learn.scorecard.logistic import Fit, Matrix, Reals, Regression, slopes
from twd_cli.learn.scorecard.trees import Axes, Growth, grow
from twd_cli.models.levels import Condition, holds

Conditions = tuple[Condition, ...]

LEAST_LIMIT, LIMIT_A_CLASS, MOST_LIMIT = 120, 30, 400  # on the number of conjunctions
ROUNDS = (0.07, 0.2, 0.4, 0.67, 1, 1)  # the share of that limit that each round may fill
SEARCH = Growth(trees=8, depths=(2, 3, 4, 4), axes_tried=0.6, splitter="best")
PRICE_OF_A_CONDITION = 0.15  # a longer conjunction must gain this share more
VARIANCE = 1.0
MANY_VALUES = 30  # an attribute counts as no more features than this
FREE_FEATURES = 250  # with more, the prior narrows, or they would learn the probes by heart


@dataclass(frozen=True, eq=False)
class Draft:
    """A scorecard before its intervals are merged."""

    features: Features
    terms: Sequence[Conditions]
    fit: Fit  # over the features, then the terms

    @property
    def basis(self) -> Matrix:
        own = sparse.eye_array(len(self.terms), dtype=np.float32)
        return sparse.block_diag([self.features.basis, own], format="csr")

    @property
    def variance(self) -> Reals:
        return np.append(_own_variance(self.features), np.full(len(self.terms), VARIANCE))

    def cells(self, own: Matrix, levels: Sequence[Ints]) -> Matrix:
        """[entry, cell] the attributes' own cells, then one for each term."""
        return sparse.hstack(
            [own, sparse.csr_array(_met(self.terms, levels).T, dtype=np.float32)], format="csr"
        )

    def scores(self, cells: Matrix) -> Reals:
        return self.fit.scores(cells, self.basis)

    def shifted(self, scores: Reals) -> Self:
        return replace(self, fit=replace(self.fit, base=(self.fit.base + scores).astype(np.float32)))

    def with_terms(self, kept: Ints, added: Sequence[Conditions]) -> Self:
        own, terms = np.split(self.fit.coefficients, [len(self.features.shapes)])
        coefficients = np.vstack([own, terms[kept], np.zeros((len(added), own.shape[1]), own.dtype)])
        return type(self)(
            self.features, [*(self.terms[k] for k in kept), *added], Fit(self.fit.base, coefficients)
        )


def distil(
    features: Features,
    axes: Axes | None,
    levels: Sequence[Ints],
    rows: Design,
    targets: Reals,
    price: float,
    rng: np.random.Generator,
) -> Draft:
    """Add conjunctions while each lowers the log loss on `targets` by `price`. Without axes, add none."""
    regression = Regression(rows.cells, features.basis, targets)
    draft = Draft(features, [], regression.solve(_own_variance(features)))
    if axes is None:
        return draft
    most = min(max(LEAST_LIMIT, LIMIT_A_CLASS * targets.shape[1]), MOST_LIMIT)
    for limit in (int(share * most) for share in ROUNDS):
        scores = regression.scores_of(draft.fit)
        forest = grow(rows.points, targets, scores, SEARCH, rng)
        candidates = _candidates(forest.paths(axes), draft)
        if not candidates:
            break
        kept, added = _choose(draft, candidates, levels, *slopes(scores, targets), limit, price)
        if not added and len(kept) == len(draft.terms):
            break
        draft = draft.with_terms(kept, added)
        regression = Regression(draft.cells(rows.cells, levels), draft.basis, targets)
        draft = Draft(features, draft.terms, regression.solve(draft.variance, draft.fit, tolerance=2e-3))
        if len(added) < 3:
            break
    return draft


def _own_variance(features: Features) -> Reals:
    count = np.minimum(np.bincount(features.owners), MANY_VALUES).sum()
    # The probes all lie near real rows, so with more features than rows, those too could be learned by heart.
    rows = features.support[0].sum()
    return np.full(len(features.shapes), VARIANCE * min(1, FREE_FEATURES / count) ** 2 * min(1, rows / count))


def _key(conditions: Conditions) -> tuple[tuple[int, bytes], ...]:
    return tuple((condition.attribute, condition.allows.tobytes()) for condition in conditions)


def _candidates(paths: Iterable[Conditions], draft: Draft) -> list[Conditions]:
    """The paths; and paths and known terms less one condition, as a first split is often beside the point."""
    paths, known = [*paths], draft.terms
    shorter = (part for path in [*paths, *known] for part in combinations(path, len(path) - 1))
    terms = (_plainest(term, draft.features) for term in [*paths, *shorter] if len(term) > 1)
    found = {_key(term): term for term in terms}
    for term in known:
        found.pop(_key(term), None)
    return list(found.values())


def _plainest(term: Conditions, features: Features) -> Conditions:
    """The smallest of the four corners that two conditions make. With single points, any would do."""

    def rarer(condition: Condition) -> Condition:
        rows, allows = features.support[condition.attribute], condition.allows
        is_middle = (
            features.ordered[condition.attribute]
            and allows[0] == allows[features.attributes[condition.attribute].intervals - 1]
        )
        return (
            condition
            if is_middle or 2 * rows[allows].sum() <= rows.sum()
            else replace(condition, allows=~allows)
        )

    return tuple(map(rarer, term)) if len(term) == 2 else term


def _met(terms: Sequence[Conditions], levels: Sequence[Ints]) -> Bools:
    """[term, entry]."""
    return np.array([holds(term, levels) for term in terms], dtype=bool).reshape(len(terms), len(levels[0]))


def _choose(
    draft: Draft,
    candidates: Sequence[Conditions],
    levels: Sequence[Ints],
    rise: Reals,
    curvature: Reals,
    limit: int,
    price: float,
) -> tuple[Ints, list[Conditions]]:
    """Stepwise least squares on the loss's quadratic approximation: which terms stay, and which join."""
    singles = {_key((c,)): (c,) for term in [*draft.terms, *candidates] for c in term}
    # A condition and its opposite say the same, given the base.
    singles = {_key((Condition(c.attribute, c.allows ^ c.allows[0]),)): (c,) for (c,) in singles.values()}
    terms = [*singles.values(), *draft.terms, *candidates]
    weight = curvature.sum(axis=1) / min(2, curvature.shape[1]) + 1e-3 * curvature.mean()
    met = _met(terms, levels).astype(np.float32)
    met -= (met @ weight / weight.sum())[:, None]
    pull = (met @ rise).astype(np.float64)
    met *= np.sqrt(weight)
    gram = (met @ met.T).astype(np.float64)
    gram[np.diag_indices(len(gram))] += 1 / VARIANCE + 1e-4 * gram.diagonal()
    # Each attribute's own points can already do what single conditions can, so only the rest counts.
    own = len(singles)
    overlap = np.linalg.solve(gram[:own, :own], gram[:own, own:]).T
    gram, pull = gram[own:, own:] - overlap @ gram[:own, own:], pull[own:] - overlap @ pull[:own]
    known = len(draft.terms)
    coefficients = draft.fit.coefficients[len(draft.features.shapes) :].astype(np.float64)
    pull[:known] -= coefficients / VARIANCE
    pull += gram[:, :known] @ coefficients
    prices = price * (1 + PRICE_OF_A_CONDITION * np.array([len(term) - 2 for term in terms[own:]]))
    chosen = _stepwise(gram, pull, prices, known, limit)
    return chosen[chosen < known], [candidates[index - known] for index in chosen[chosen >= known]]


def _stepwise(gram: Reals, pull: Reals, prices: Reals, known: int, limit: int) -> Ints:
    """From the first `known` terms, add the best and drop the worst. Each step is one sweep of the matrix."""
    table, inside = np.hstack([gram, pull]), np.zeros(len(gram), dtype=bool)

    def sweep(term: int) -> None:
        pivot, row, column = table[term, term], table[term].copy(), table[:, term].copy()
        table[:] = dger(-1 / pivot, row, column, a=table.T, overwrite_a=True).T
        table[term], table[:, term], table[term, term] = row / pivot, -column / pivot, 1 / pivot
        inside[term] = not inside[term]

    for term in range(known):
        sweep(term)
    for _ in range(2 * limit):
        worth = (table[:, len(gram) :] ** 2).sum(axis=1) / (2 * np.maximum(table.diagonal(), 1e-12) * prices)
        best, worst = np.where(inside, -np.inf, worth).argmax(), np.where(inside, worth, np.inf).argmin()
        gain = 0 if inside.all() else worth[best]
        if inside.any() and (worth[worst] < 0.7 or (inside.sum() >= limit and gain > 2 * worth[worst])):
            sweep(int(worst))
        elif gain > 1 and inside.sum() < limit:
            sweep(int(best))
        else:
            break
    return np.flatnonzero(inside)
