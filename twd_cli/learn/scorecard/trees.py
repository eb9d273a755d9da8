"""Small boosted trees. They only propose conjunctions: a regression weighs their nodes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
from scipy import sparse
from sklearn import config_context
from sklearn.tree import DecisionTreeRegressor

from twd_cli.core.arrays import Floats, Ints
from twd_cli.learn.scorecard.features import Features, indicators
from twd_cli.learn.scorecard.logistic import Matrix, Reals, slopes
from twd_cli.models.levels import Condition

COMMON_VALUES = 24  # of a text attribute that a tree may single out
MOST_AXES = 600
MOST_TARGETS = 8  # the residuals of more classes are projected onto this many random directions
LEARNING_RATE = 0.4
LEAF_PRIOR = 2.0


@dataclass(frozen=True, eq=False)
class Axes:
    """Attributes as numbers that a tree can split: a rank for numbers, 0 or 1 for each common value."""

    attribute: Ints  # [axis]
    places: tuple[Reals, ...]  # [axis][level]

    @classmethod
    def of(cls, features: Features, levels: Sequence[Ints], targets: Reals) -> Self:
        found: list[tuple[int, Reals]] = []
        for index, (attribute, rows) in enumerate(zip(features.attributes, features.support, strict=True)):
            every = np.arange(attribute.size, dtype=np.float32)
            common = np.argsort(-rows, kind="stable")[: min(np.count_nonzero(rows), COMMON_VALUES)]
            if features.ordered[index]:
                middle = np.searchsorted(np.cumsum(rows), rows[: attribute.intervals].sum() / 2)
                found.append((index, np.where(every < attribute.intervals, every, np.float32(middle))))
                common = np.flatnonzero(rows * (every >= attribute.intervals))[:COMMON_VALUES]
            found += [
                (index, (every == level).astype(np.float32))
                for level in common[: 1 if len(common) == 2 and not features.ordered[index] else None]
            ]
        if len(found) > MOST_AXES:
            residuals = targets - np.outer(targets.sum(axis=1), targets.sum(axis=0) / targets.sum())
            links = [_link(places[levels[index]], residuals) for index, places in found]
            found = [found[axis] for axis in np.sort(np.argsort(links, kind="stable")[-MOST_AXES:])]
        return cls(np.array([index for index, _ in found]), tuple(places for _, places in found))

    def points(self, levels: Sequence[Ints]) -> Reals:
        """[entry, axis]."""
        along = [
            places.take(levels[index]) for index, places in zip(self.attribute, self.places, strict=True)
        ]
        return np.ascontiguousarray(np.array(along).T)


def _link(places: Reals, residuals: Reals) -> float:
    return float(np.abs(places @ residuals).max() / (places.std() + 1e-9))


@dataclass(frozen=True)
class Growth:
    trees: int
    depths: tuple[int, ...]  # taken in turn
    axes_tried: float  # the share, at each node
    splitter: Literal["best", "random"]


@dataclass(frozen=True, eq=False)
class Forest:
    trees: tuple[Any, ...]  # scikit-learn's

    def cells(self, points: Reals) -> Matrix:
        """[entry, node] 1 at the leaf that it reaches in each tree."""
        return indicators(
            [tree.apply(points) for tree in self.trees], [tree.node_count for tree in self.trees]
        )

    @cached_property
    def basis(self) -> Matrix:
        """[node, node] 1 where the first is a leaf that lies under the second. Roots say nothing."""
        starts = np.cumsum([0, *(tree.node_count for tree in self.trees)])
        parent, leaves = np.full(starts[-1], -1), []
        for tree, start in zip(self.trees, starts, strict=False):
            inner = np.flatnonzero(tree.children_left > 0)
            parent[start + tree.children_left[inner]] = parent[start + tree.children_right[inner]] = (
                start + inner
            )
            leaves.append(start + np.flatnonzero(tree.children_left < 0))
        leaf = node = np.concatenate(leaves)
        pairs = []
        while len(node):
            leaf, node = leaf[parent[node] >= 0], node[parent[node] >= 0]
            pairs.append((leaf, node))
            node = parent[node]
        under = np.concatenate(pairs, axis=1).astype(np.int32)
        return sparse.csr_array((np.ones(under.shape[1], np.float32), tuple(under)), shape=(len(parent),) * 2)

    def splits(self) -> tuple[Ints, Floats]:
        """[split] its axis, and the squared error that it removes."""
        axes, gains = [], []
        for tree in self.trees:
            error, inner = tree.impurity * tree.weighted_n_node_samples, tree.feature >= 0
            axes.append(tree.feature[inner])
            gains.append((error - error[tree.children_left] - error[tree.children_right])[inner])
        return np.concatenate(axes), np.concatenate(gains)

    def paths(self, axes: Axes) -> Iterator[tuple[Condition, ...]]:
        """The way to each node, with one condition for each attribute on it."""
        for tree in self.trees:
            ways: dict[int, dict[int, Condition]] = {0: {}}
            children = zip(tree.children_left.tolist(), tree.children_right.tolist(), strict=True)
            for node, (sides, axis, threshold) in enumerate(
                zip(children, tree.feature, tree.threshold, strict=True)
            ):
                if axis < 0:
                    continue
                attribute, low = int(axes.attribute[axis]), axes.places[axis] <= threshold
                for child, allows in zip(sides, (low, ~low), strict=True):
                    earlier = ways[node].get(attribute)
                    ways[child] = ways[node] | {
                        attribute: Condition(attribute, allows & earlier.allows if earlier else allows)
                    }
                    yield tuple(condition for _, condition in sorted(ways[child].items()))


def grow(points: Reals, targets: Reals, scores: Reals, growth: Growth, rng: np.random.Generator) -> Forest:
    """Each tree is fitted to what `scores` and the trees before it get wrong."""
    trees, scores = [], scores.copy()
    state = np.random.RandomState(rng.integers(2**32))
    floor = 0.02 * targets.sum(axis=1)
    drawn = min(len(points), 1000 + len(points) // 10)
    for index in range(growth.trees):
        rise, curvature = slopes(scores, targets)
        weight: Floats = curvature.sum(axis=1, dtype=np.float64) + floor
        wanted = (
            rise if rise.shape[1] <= MOST_TARGETS else rise @ rng.normal(size=(rise.shape[1], MOST_TARGETS))
        )
        # Design that are already right teach little, so they are drawn less often and weigh more.
        interest = weight + np.abs(rise).sum(axis=1)
        expected = interest * (drawn / interest.sum())
        if growth.splitter == "best":
            times = rng.poisson(expected) / expected
        else:
            expected = np.minimum(1, 2 * expected)
            times = (rng.random(len(points)) < expected) / expected
        used = np.flatnonzero(times) if times.any() else np.arange(len(points))
        heft = (weight * times)[used] if times.any() else weight
        learner = DecisionTreeRegressor(
            splitter=growth.splitter,
            max_depth=growth.depths[index % len(growth.depths)],
            max_features=growth.axes_tried,
            min_weight_fraction_leaf=min(0.1, 0.7 / heft.sum()),
            random_state=state,
        )
        with config_context(skip_parameter_validation=True, assume_finite=True):
            tree = learner.fit(points[used], wanted[used] / weight[used, None], heft, check_input=False).tree_
        leaves = indicators([tree.apply(points)], [tree.node_count])
        scores += leaves @ (LEARNING_RATE * (leaves.T @ rise) / (leaves.T @ curvature + LEAF_PRIOR))
        trees.append(tree)
    return Forest(tuple(trees))
