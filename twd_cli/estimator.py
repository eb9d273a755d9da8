"""Least-risk decisions as a scikit-learn classifier."""

import os
from fractions import Fraction
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.utils import Tags, get_tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from twd_cli.amounts import as_amount
from twd_cli.core.arrays import Floats, Ints
from twd_cli.core.costs import CostMatrix, Stance, error_costs
from twd_cli.core.counts import Column, Counts
from twd_cli.core.risk import decide
from twd_cli.errors import InputError, UsageError
from twd_cli.files.cost_file import CostSource, read_cost_file
from twd_cli.files.spec import TableSpec
from twd_cli.files.values import match_labels
from twd_cli.learn.bins import number_text
from twd_cli.learn.scorecard import fit_scorecard
from twd_cli.words import listed, quoted


class ScorecardClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """The scorecard of `twd fit`. X may hold text, missing values and values that training never met."""

    def __init__(self, seed: int = 0) -> None:
        self.seed = seed

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        cells, labels = validate_data(self, _loose(X), y, dtype=None, ensure_all_finite=False)
        check_classification_targets(labels)
        self.classes_, truth = np.unique(labels, return_inverse=True)
        columns = _columns(cells)
        decision = Column.of("class", [str(index) for index in range(len(self.classes_))]).take(truth)
        self.scorecard_ = fit_scorecard(
            Counts(columns, decision, np.ones(len(truth), np.int64)), seed=self.seed
        )
        return self

    def predict_proba(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        cells = validate_data(self, _loose(X), reset=False, dtype=None, ensure_all_finite=False)
        return self.scorecard_.beliefs(_columns(cells), len(cells))

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[likeliest])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags


class ThreeWayClassifier(MetaEstimatorMixin, ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Any classifier's probabilities, weighed by costs. `decide` may defer; `predict` never does.

    `costs` is one of:
    - a cost file's path, or a DataFrame like one; labels are matched by name;
    - a pair: the cost of any mistake, and the cost of deferring;
    - an array [true class, action] in the order of `classes_`, whose one extra column, if any, defers;
    - None: every mistake costs 1, and there is no deferring.

    `estimator` defaults to twd's scorecard. One without `predict_proba` is calibrated to give probabilities.
    """

    def __init__(self, costs: CostSource | ArrayLike | None = None, estimator: Any = None) -> None:
        self.costs = costs
        self.estimator = estimator

    def fit(self, X: ArrayLike, y: ArrayLike, **fit_params: Any) -> Self:
        validate_data(self, X, y, skip_check_array=True)
        labels = column_or_1d(y, warn=True)
        estimator = clone(self._inner())
        if not hasattr(estimator, "predict_proba"):
            estimator = CalibratedClassifierCV(estimator)
        self.estimator_ = estimator.fit(X, labels, **fit_params)
        self.classes_ = self.estimator_.classes_
        self.costs_, self.places_ = _matrix(self.costs, [str(label) for label in self.classes_])
        self.actions_ = np.array(self.costs_.actions, dtype=object)
        return self

    def predict_proba(self, X: ArrayLike) -> Floats:
        """[row, class] in the order of `classes_`."""
        check_is_fitted(self)
        return np.asarray(self.estimator_.predict_proba(X))

    def risk(self, X: ArrayLike) -> Floats:
        """[row, action] expected cost, in the order of `actions_`."""
        return decide(self._beliefs(X), self.costs_).risk

    def decide(self, X: ArrayLike) -> NDArray[Any]:
        """[row] the name of its action of least risk, deferring included."""
        action = decide(self._beliefs(X), self.costs_).action
        return np.asarray(self.actions_[action])

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """[row] the class of least risk; or the likeliest, if the actions are not classes."""
        beliefs = self._beliefs(X)
        own = {place: index for index, place in enumerate(self.places_.tolist())}
        accepting = {
            a: own[c.target]
            for a, c in enumerate(self.costs_.choices)
            if c.stance is Stance.ACCEPT and c.target in own
        }
        if len(accepting) < len(own):
            return np.asarray(self.classes_[beliefs[:, self.places_].argmax(axis=1)])
        chosen = decide(beliefs, self.costs_.only(list(accepting))).action
        return np.asarray(self.classes_[list(accepting.values())][chosen])

    def _beliefs(self, X: ArrayLike) -> Floats:
        chances = self.predict_proba(X)
        beliefs = np.zeros((len(chances), len(self.costs_.classes)))
        beliefs[:, self.places_] = chances
        return beliefs

    def _inner(self) -> Any:
        return ScorecardClassifier() if self.estimator is None else self.estimator

    def __sklearn_tags__(self) -> Tags:
        tags, inner = super().__sklearn_tags__(), get_tags(self._inner())
        tags.input_tags, tags.non_deterministic = inner.input_tags, inner.non_deterministic
        tags.classifier_tags.multi_class = inner.classifier_tags.multi_class
        tags.classifier_tags.poor_score = inner.classifier_tags.poor_score
        return tags


def _matrix(costs: Any, classes: list[str]) -> tuple[CostMatrix, Ints]:
    """The costs, and [class] its row in them."""
    if isinstance(costs, str | os.PathLike | pd.DataFrame):
        matrix = read_cost_file(costs, TableSpec()).matrix(classes)
        places = match_labels(classes, matrix.classes)
        if None in places:
            raise InputError(
                f"The costs have no row for the class {quoted(classes[places.index(None)])}.",
                f"Classes in the costs: {listed(matrix.classes)}",
            )
        if matrix.per_class:
            raise UsageError(f"The {matrix.rule} rule gives several statements for a row, not one action.")
        return matrix, np.array(places)
    every = np.arange(len(classes))
    if costs is None:
        return error_costs(classes), every
    cells = np.vectorize(_exact, otypes=[object])(np.array(costs, dtype=object))
    if cells.shape == (2,):
        return error_costs(classes, *cells), every
    if cells.shape not in [(len(classes), len(classes) + extra) for extra in (0, 1)]:
        raise InputError(
            f"The costs have the shape {cells.shape}, but there are {len(classes)} classes.",
            "Give a row and a column for each class, and a last column for deferring.",
        )
    like = error_costs(classes, 1, 1 if cells.shape[1] > len(classes) else None)
    return CostMatrix.of(like.rule, classes, like.choices, cells.tolist()), every


def _exact(cost: Any) -> Fraction:
    return as_amount(str(cost), "costs")


def _loose(X: Any) -> Any:
    """Columns of several types as objects, which scikit-learn then leaves alone."""
    return X.astype(object).where(X.notna(), None) if isinstance(X, pd.DataFrame) else X


def _columns(cells: NDArray[Any]) -> tuple[Column, ...]:
    return tuple(_column(str(index), column) for index, column in enumerate(cells.T))


def _column(name: str, cells: NDArray[Any]) -> Column:
    if pd.api.types.infer_dtype(cells) in ("integer", "floating", "mixed-integer-float", "decimal"):
        numbers, codes = np.unique(
            pd.Series(cells).to_numpy(np.float64, na_value=np.nan), return_inverse=True
        )
        texts = Column.of(name, [None if np.isnan(number) else number_text(number) for number in numbers])
        return Column(name, texts.values, codes, numbers)
    return Column.of(
        name, [None if absent else str(cell) for cell, absent in zip(cells, pd.isna(cells), strict=True)]
    )
