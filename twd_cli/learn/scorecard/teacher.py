"""The accurate model that nobody could read: a blend of regressions, tuned by cross-validation."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.optimize import minimize

from twd_cli.core.arrays import Bools, Floats
from twd_cli.learn.scorecard.families import MIDDLING, STRENGTHS, WEAK, Design, Family, FoldDesign, Member
from twd_cli.learn.scorecard.features import Features
from twd_cli.learn.scorecard.logistic import Fit, Reals, log_loss, slopes
from twd_cli.learn.scorecard.similarity import Similarity
from twd_cli.learn.scorecard.trees import Axes, Forest, Growth, grow

SMOOTH, STEPPED = (1, 0.1, 1), (0.5, 1, 1)  # relative prior variances of a trend, a step and a value
NODE_VARIANCE, SIMILARITY_VARIANCE = 0.3, 50.0
GREEDY = Growth(trees=24, depths=(2, 3, 4, 4), axes_tried=0.5, splitter="best")
RANDOM = Growth(trees=24, depths=(4, 5, 6), axes_tried=0.7, splitter="random")
EVEN_BLEND = 3.0  # the pull of the weights towards equal shares, and of their sum towards 1

# Times the median, which is taken for noise. Among more attributes, noise reaches further.
STRONG_SPLIT, STRONG_SPREAD = 2.5, 4.0
LEAST_TO_SCREEN = 8  # attributes
SCREENING_GAIN = 0.02  # the share of held-out loss that leaving attributes out must save
LEAST_SCREENING_GAIN = 5.0  # the same in all, since a small table can save a share by luck


@dataclass(frozen=True, eq=False)
class Ensemble:
    families: Sequence[Family]
    weights: Floats

    def scores(self, rows: Design) -> Reals:
        """[entry, score]."""
        parts = (float(w) * f.scores(rows) for w, f in zip(self.weights, self.families, strict=True) if w)
        return np.asarray(sum(parts))

    @property
    def held_scores(self) -> Floats:
        """[held-out entry, score] from members that never saw it."""
        return np.tensordot(self.weights, [family.held_scores for family in self.families], 1)


@dataclass(frozen=True, eq=False)
class Teacher:
    """Builds the families, each once."""

    features: Features
    axes: Axes
    folds: Sequence[FoldDesign]
    rng: np.random.Generator

    def ensemble(self, joint: bool) -> Ensemble:
        """Without `joint`, each attribute acts alone."""
        if joint:
            random = Family.tuned([member for member, _ in self._with_trees(RANDOM)], WEAK)
            similar = Family.tuned([self._by_similarity(fold) for fold in self.folds], MIDDLING)
            families = [self._smooth, self._greedy.sharpened(), random, similar]
        else:
            families = [self._smooth, self._alone(STEPPED).sharpened()]
        truth = np.concatenate([fold.held_targets for fold in self.folds])
        return Ensemble(families, _blend(np.array([family.held_scores for family in families]), truth))

    def telling_attributes(self) -> Bools | None:
        """[attribute] those that stand out, if they are few and the held-out rows do better on them alone."""
        if len(self.features.attributes) < LEAST_TO_SCREEN:
            return None
        chosen = np.array(
            [
                self._standing_out(fit, forest)
                for fit, (_, forest) in zip(self._mild, self._grown, strict=True)
            ]
        )
        agreed = chosen.mean(axis=0) >= 0.5
        if not (chosen[:, self.axes.attribute].any(axis=1).all() and 0 < agreed.mean() <= 0.5):
            return None
        narrow = Family.tuned(
            [member for member, _ in self._with_trees(GREEDY, chosen)], self._greedy.strength
        )
        saved = self._greedy.loss - narrow.loss
        return agreed if saved > max(SCREENING_GAIN * self._greedy.loss, LEAST_SCREENING_GAIN) else None

    def _standing_out(self, fit: Fit, forest: Forest) -> Bools:
        """[attribute] whether its own points, or a split on it, are far larger than most."""
        features, count = self.features, len(self.features.attributes)
        points = np.split(features.basis @ fit.coefficients, np.cumsum(features.sizes)[:-1])
        spreads = np.array(
            [
                (rows @ (own - np.average(own, axis=0, weights=rows)) ** 2).sum()
                for own, rows in zip(points, features.support, strict=True)
            ]
        )
        axis, gain = forest.splits()
        strong = self.axes.attribute[axis[gain > STRONG_SPLIT * np.median(gain)] if len(gain) else axis]
        return np.asarray(
            (spreads > STRONG_SPREAD * np.log(count) * np.median(spreads)) | np.isin(np.arange(count), strong)
        )

    def _alone(self, variances: tuple[float, float, float]) -> Family:
        basis, variance = self.features.basis, self.features.variances(*variances)
        return Family.tuned(
            [Member(fold, lambda rows: rows.cells, basis, variance) for fold in self.folds], MIDDLING
        )

    @cached_property
    def _smooth(self) -> Family:
        return self._alone(SMOOTH)

    @cached_property
    def _mild(self) -> list[Fit]:
        """[fold] the attributes' own effects, shrunk so that trees have something left to find."""
        pairs = zip(self._smooth.members, self._smooth.fits, strict=True)
        strength = STRENGTHS[min(self._smooth.strength, MIDDLING)]
        return [member.regression.solve(member.variance * strength, fit) for member, fit in pairs]

    @cached_property
    def _grown(self) -> list[tuple[Member, Forest]]:
        return self._with_trees(GREEDY)

    @cached_property
    def _greedy(self) -> Family:
        return Family.tuned([member for member, _ in self._grown], MIDDLING)

    def _with_trees(self, growth: Growth, allowed: Bools | None = None) -> list[tuple[Member, Forest]]:
        """`allowed` is [fold, attribute]."""
        features = self.features

        def grown(plain: Member, fit: Fit, used: Bools) -> tuple[Member, Forest]:
            fold, axes, own = plain.fold, used[self.axes.attribute], used[features.owners]
            scores = plain.regression.scores_of(Fit(fit.base, fit.coefficients * own[:, None])) / 2
            forest = grow(fold.training.points.compress(axes, axis=1), fold.targets, scores, growth, self.rng)
            return Member(
                fold,
                lambda rows: sparse.hstack(
                    [rows.cells, forest.cells(rows.points.compress(axes, axis=1))], format="csr"
                ),
                sparse.block_diag([features.basis, forest.basis], format="csr"),
                np.append(features.variances(*STEPPED) * own, np.full(forest.basis.shape[1], NODE_VARIANCE)),
            ), forest

        every = np.ones((len(self.folds), len(features.attributes)), dtype=bool)
        return list(map(grown, self._smooth.members, self._mild, every if allowed is None else allowed))

    def _by_similarity(self, fold: FoldDesign) -> Member:
        similarity = Similarity.of(fold.training.points, fold.targets, self.rng)
        size = len(similarity.landmarks)
        basis = sparse.eye_array(size, dtype=np.float32, format="csr")
        return Member(
            fold, lambda rows: similarity.features(rows.points), basis, np.full(size, SIMILARITY_VARIANCE)
        )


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
