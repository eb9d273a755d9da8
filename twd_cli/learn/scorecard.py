"""Fit a scorecard to a table."""

import numpy as np

from twd_cli.core.counts import Counts
from twd_cli.learn.features import Features, indicators
from twd_cli.learn.folds import held_out_weights
from twd_cli.learn.levels import Bins, levels_in
from twd_cli.learn.logistic import Regression, log_softmax
from twd_cli.learn.points import DIGITS, Effect, Scorecard

STRENGTHS = (0.02, 0.1, 0.5, 2.5, 12.0)


def fit_scorecard(counts: Counts, bins: Bins = "auto", seed: int = 0, conjunctions: bool = True) -> Scorecard:
    """Points for each attribute's values, as strong as inner cross-validation allows."""
    features = Features.of(counts, bins)
    cells = indicators(levels_in(counts.attributes, features.attributes), features.sizes)
    truth, variance = (
        np.eye(len(counts.classes))[counts.decision.codes],
        np.array([1, 0.3, 1])[features.kinds],
    )
    losses, fits = np.zeros(len(STRENGTHS)), []
    for held in held_out_weights(counts, 4, np.random.default_rng(seed)):
        regression, fit = Regression(cells, features.basis, truth * (counts.weights - held)[:, None]), None
        for index, strength in enumerate(STRENGTHS):
            fit = regression.solve(variance * strength, fit)
            losses[index] -= held @ (log_softmax(regression.scores_of(fit)) * truth).sum(axis=1)
            fits.append(np.vstack([features.basis @ fit.coefficients, fit.base]))
    points = np.mean(fits[int(losses.argmin()) :: len(STRENGTHS)], axis=0, dtype=np.float64)
    points = (np.hstack([0 * points, points]) if points.shape[1] == 1 else points).round(DIGITS)
    effects = map(Effect, np.split(points[:-1], np.cumsum(features.sizes)[:-1]), features.support)
    return Scorecard(features.attributes, counts.class_sizes, points[-1], tuple(effects))
