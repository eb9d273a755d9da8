"""Making a model's probabilities honest, by a logistic regression on their logarithms."""

import warnings
from dataclasses import dataclass

import numpy as np

from twd_cli.core.arrays import Floats, Ints
from twd_cli.core.bayes import softmax
from twd_cli.core.kernel import weigh

FLOOR = 1e-12  # a score of 0 says "very small", not "impossible"
PENALTIES = (0.01, 0.1, 1.0, 10.0)
FOLDS = 5
MOST_ROWS_TO_CHOOSE = 20_000


@dataclass(frozen=True, eq=False)
class Calibration:
    weights: Floats  # [class scored, class]
    bias: Floats
    rows: int

    def __call__(self, probabilities: Floats) -> Floats:
        return softmax(weigh(_features(probabilities), self.weights) + self.bias)


def fit_calibration(probabilities: Floats, truth: Ints) -> Calibration:
    """Every class needs a row. The penalty is chosen by cross-validation."""
    features = _features(probabilities)
    # Dealing each class's rows out in turn stratifies the folds, with no randomness.
    by_class = np.argsort(truth, kind="stable")[:: -(-len(truth) // MOST_ROWS_TO_CHOOSE)]
    folds = [(np.delete(by_class, slice(fold, None, FOLDS)), by_class[fold::FOLDS]) for fold in range(FOLDS)]
    usable = [(fit, test) for fit, test in folds if len(test) and len(set(truth[fit])) == features.shape[1]]

    def loss(strength: float) -> float:
        total = 0.0
        for fit, test in usable:
            held_out = _regression(features[fit], truth[fit], strength)(probabilities[test])
            total -= np.log(np.maximum(held_out[np.arange(len(test)), truth[test]], FLOOR)).sum()
        return total

    return _regression(features, truth, min(PENALTIES, key=loss) if usable else 1.0)


def _features(probabilities: Floats) -> Floats:
    logs = np.log(np.maximum(probabilities, FLOOR))
    return np.asarray(logs - (sum(logs.T) / logs.shape[1])[:, None])


def _regression(features: Floats, truth: Ints, strength: float) -> Calibration:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression

    centre, spread = features.mean(axis=0), features.std() or 1.0
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        # Weighting the rows sets the penalty, whose own parameter scikit-learn 1.10 renames.
        model = LogisticRegression(max_iter=500).fit(
            (features - centre) / spread, truth, np.full(len(truth), strength)
        )
    weights, bias = model.coef_.T / spread, model.intercept_
    if weights.shape[1] == 1:  # two classes get one log-odds
        weights, bias = np.column_stack([np.zeros(2), weights]), np.append(0.0, bias)
    return Calibration(weights, bias - centre @ weights, len(truth))
