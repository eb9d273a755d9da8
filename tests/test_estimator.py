import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC
from sklearn.utils.estimator_checks import check_estimator

from twd_cli import InputError, ThreeWayClassifier


@pytest.fixture(scope="module")
def cases():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 2))
    return X, np.where(2 * X[:, 0] + rng.logistic(size=200) > 0, "ill", "well")


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "estimator", [ThreeWayClassifier((4, 1)), ThreeWayClassifier(None, LogisticRegression())]
)
def test_scikit_learns_checks(estimator):
    results = check_estimator(estimator)
    assert sum(result["status"] == "passed" for result in results) > 40


def test_decide_defers_between_the_thresholds_and_predict_never_does(cases):
    by_name = pd.DataFrame(
        {"well": [0, 9], "ask": [0.5, 0.5], "ill": [1, 0]}, index=pd.Index(["well", "ill"], name="true")
    )
    for costs, deferral in ((by_name, "ask"), ([[0, 9, 0.5], [1, 0, 0.5]], "defer")):
        classifier = ThreeWayClassifier(costs, LogisticRegression()).fit(*cases)
        ill = classifier.predict_proba(cases[0])[:, 0]
        assert (
            classifier.decide(cases[0]).tolist()
            == np.select([ill > 0.5, ill < 1 / 18], ["ill", "well"], deferral).tolist()
        )
        assert classifier.predict(cases[0]).tolist() == np.where(ill > 0.1, "ill", "well").tolist()
        assert classifier.risk(cases[0])[:, list(classifier.actions_).index("well")] == pytest.approx(9 * ill)


def test_a_classifier_without_probabilities_is_calibrated(cases):
    assert set(ThreeWayClassifier((4, 1), LinearSVC()).fit(*cases).decide(cases[0])) == {
        "ill",
        "well",
        "defer",
    }


def test_the_default_takes_text_gaps_and_new_values():
    X = pd.DataFrame(
        {"colour": ["red", "blue", None] * 20, "size": pd.array([*range(59), None], dtype="Int64")}
    )
    classifier = ThreeWayClassifier((4, 1)).fit(X, X.colour.eq("red").astype(int))
    new = pd.DataFrame({"colour": ["red", None, "green"], "size": [np.nan, 3.5, 1000]})
    assert classifier.predict(new)[:2].tolist() == [1, 0]
    assert classifier.predict_proba(new).sum(axis=1) == pytest.approx(1)


def test_costs_of_the_wrong_shape_are_refused(cases):
    with pytest.raises(InputError, match="2 classes"):
        ThreeWayClassifier(1 - np.eye(3), LogisticRegression()).fit(*cases)
