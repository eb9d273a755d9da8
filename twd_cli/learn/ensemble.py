"""The accurate model that nobody could read: a blend of regressions, tuned by cross-validation."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse
from scipy.optimize import minimize

from twd_cli.core.arrays import Floats, Ints
from twd_cli.learn.features import Features, indicators
from twd_cli.learn.logistic import Fit, Matrix, Reals, Regression, log_loss, slopes
from twd_cli.learn.similarity import Similarity
from twd_cli.learn.trees import Axes, Growth, grow

STRENGTHS = 0.02 * 5.0 ** np.arange(-1, 8)  # prior variances, tried in turn until the held-out loss rises
GREEDY = Growth(trees=24, depths=(2, 3, 4, 4), axes_tried=0.5, splitter="best")
RANDOM = Growth(trees=24, depths=(4, 5, 6), axes_tried=0.7, splitter="random")
WORTHWHILE_SHARE, WORTHWHILE_A_ROW = 0.005, 0.0003  # a smaller fall in that loss ends the search
NODE_VARIANCE = 0.3
EVEN_BLEND = 3.0  # the pull of the weights towards equal shares, and of their sum towards 1


@dataclass(frozen=True, eq=False)
class Rows:
    """Entries in each of the forms that a member reads."""

    cells: Matrix  # [entry, level of an attribute]
    points: Reals  # [entry, axis]

    @classmethod
    def of(cls, levels: Sequence[Ints], features: Features, axes: Axes) -> Self:
        return cls(indicators(levels, features.sizes), axes.points(levels))

    def take(self, entries: Ints) -> Self:
        return replace(self, cells=self.cells[entries], points=self.points[entries])


@dataclass(frozen=True, eq=False)
class Fold:
    training: Rows
    targets: Reals  # [training entry, class] rows
    held: Rows
    held_targets: Reals


@dataclass(frozen=True, eq=False)
class Member:
    """One regression on one fold's training rows."""

    fold: Fold
    cells_of: Callable[[Rows], Matrix]
    basis: Matrix
    variance: Reals

    @cached_property
    def regression(self) -> Regression:
        return Regression(self.cells_of(self.fold.training), self.basis, self.fold.targets)

    @cached_property
    def held_cells(self) -> Matrix:
        return self.cells_of(self.fold.held)


@dataclass(frozen=True, eq=False)
class Family:
    """One kind of member on every fold, at the strength that did best on the held-out rows."""

    members: Sequence[Member]
    fits: Sequence[Fit]
    held_scores: Reals  # [held-out entry, score], fold after fold
    strength: int

    @classmethod
    def tuned(cls, members: Sequence[Member], first: int, starts: Sequence[Fit] | None = None) -> "Family":
        truth = np.concatenate([member.fold.held_targets for member in members])

        def at(strength: int, starts: Sequence[Fit | None]) -> tuple[float, "Family"]:
            fits = [
                m.regression.solve(m.variance * STRENGTHS[strength], s)
                for m, s in zip(members, starts, strict=True)
            ]
            scores = np.concatenate(
                [fit.scores(m.held_cells, m.basis) for m, fit in zip(members, fits, strict=True)]
            )
            return log_loss(scores, truth), cls(members, fits, scores, strength)

        least, best = at(first, starts or [None] * len(members))
        for step in (1, -1):
            while 0 <= best.strength + step < len(STRENGTHS):
                loss, other = at(best.strength + step, best.fits)
                if loss > (1 - WORTHWHILE_SHARE) * least - 0.1 - WORTHWHILE_A_ROW * truth.sum():
                    break
                least, best = loss, other
            if best.strength != first:
                break
        return best

    def sharpened(self) -> "Family":
        """Each feature again, with a prior as wide as its coefficient was large, so that a few dominate."""
        members, fits = [], []
        for member, fit in zip(self.members, self.fits, strict=True):
            plain = member.variance[:, None]
            fit = member.regression.solve(plain * _relative(fit, plain) * STRENGTHS[self.strength], fit)
            members.append(replace(member, variance=plain * _relative(fit, plain) ** 1.3))
            fits.append(fit)
        return self.tuned(members, self.strength, fits)

    def scores(self, rows: Rows) -> Reals:
        each = (fit.scores(m.cells_of(rows), m.basis) for m, fit in zip(self.members, self.fits, strict=True))
        return np.asarray(sum(each) / len(self.members))


def _relative(fit: Fit, variance: Reals) -> Reals:
    size = np.abs(fit.coefficients) / np.sqrt(variance)
    return np.asarray(size / (np.sqrt((size**2).mean()) + 1e-12))


@dataclass(frozen=True, eq=False)
class Ensemble:
    families: Sequence[Family]
    weights: Floats

    def scores(self, rows: Rows) -> Reals:
        """[entry, score]."""
        parts = (float(w) * f.scores(rows) for w, f in zip(self.weights, self.families, strict=True) if w)
        return np.asarray(sum(parts))

    @property
    def held_scores(self) -> Floats:
        """[held-out entry, score] from members that never saw it."""
        return np.tensordot(self.weights, [family.held_scores for family in self.families], 1)


def fit_ensemble(
    features: Features, folds: Sequence[Fold], joint: bool, rng: np.random.Generator
) -> Ensemble:
    """Without `joint`, each attribute acts alone."""
    smooth, stepped = features.variances(1, 0.1, 1), features.variances(0.5, 1, 1)

    def alone(variance: Floats) -> Family:
        return Family.tuned(
            [Member(fold, lambda rows: rows.cells, features.basis, variance) for fold in folds], 2
        )

    def with_trees(member: Member, fit: Fit, growth: Growth) -> Member:
        # Halved, the attributes' own effects leave the trees something to refine.
        fold, scores = member.fold, member.regression.scores_of(fit) / 2
        forest = grow(fold.training.points, fold.targets, scores, growth, rng)
        return Member(
            fold,
            lambda rows: sparse.hstack([rows.cells, forest.cells(rows.points)], format="csr"),
            sparse.block_diag([features.basis, forest.basis], format="csr"),
            np.append(stepped, np.full(forest.basis.shape[1], NODE_VARIANCE)),
        )

    def by_similarity(fold: Fold) -> Member:
        similarity = Similarity.of(fold.training.points, fold.targets, rng)
        size = len(similarity.landmarks)
        basis = sparse.eye_array(size, dtype=np.float32, format="csr")
        return Member(fold, lambda rows: similarity.features(rows.points), basis, np.full(size, 50.0))

    families = [alone(smooth)]
    if joint:
        plain = families[0].members
        starts = [
            m.regression.solve(smooth * 0.1, fit) for m, fit in zip(plain, families[0].fits, strict=True)
        ]
        greedy, random = (
            [with_trees(*pair, growth) for pair in zip(plain, starts, strict=True)]
            for growth in (GREEDY, RANDOM)
        )
        families += [Family.tuned(greedy, 2).sharpened(), Family.tuned(random, 1)]
        families.append(Family.tuned([by_similarity(fold) for fold in folds], 2))
    else:
        families.append(alone(stepped).sharpened())
    truth = np.concatenate([fold.held_targets for fold in folds])
    return Ensemble(families, _blend(np.array([family.held_scores for family in families]), truth))


def _blend(scores: Reals, truth: Reals) -> Floats:
    """[family] the weights of least held-out loss. Their sum is free, so they calibrate too."""
    even = np.full(len(scores), 1 / len(scores))

    def objective(weights: Floats) -> tuple[float, Floats]:
        blended, drift = np.tensordot(weights, scores, 1), weights - even
        loss = log_loss(blended, truth) + EVEN_BLEND * (drift @ drift + drift.sum() ** 2)
        return loss, 2 * EVEN_BLEND * (drift + drift.sum()) - np.tensordot(
            scores, slopes(blended, truth)[0], 2
        )

    found = minimize(
        objective, even, jac=True, bounds=[(1e-3, 3)] * len(even), options={"maxiter": 20, "ftol": 1e-6}
    )
    return np.asarray(found.x)
