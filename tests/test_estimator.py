import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from sklearn.utils.estimator_checks import check_estimator

import twd_cli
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
    reason = "a weight of k is one observation, not k repeats"
    results = check_estimator(
        estimator, expected_failed_checks={"check_sample_weight_equivalence_on_dense_data": reason}
    )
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


def mixed_table(rng, rows):
    size, colour = rng.normal(size=rows).round(2), rng.choice(["red", "green", "blue"], rows)
    ill = 2 * size + 2 * (colour == "red") + rng.logistic(size=rows) > 1
    cells = {"size": np.where(rng.random(rows) < 0.05, "?", size.astype(str)), "colour": colour}
    return pd.DataFrame(cells | {"visits": rng.integers(0, 4, rows), "d": np.where(ill, "ill", "well")})


@pytest.mark.parametrize("seed", range(3))
def test_the_command_the_functions_and_the_estimator_agree_row_by_row(twd, seed):
    rng = np.random.default_rng(seed)
    past, new = mixed_table(rng, 300), mixed_table(rng, 40).drop(columns="d")
    new["colour"] = [rng.choice([colour, colour.title(), "mauve"]) for colour in new["colour"]]
    twd.write("c.csv", f"true,well,ill,defer\nwell,0,{rng.integers(3, 9)},1\nill,{rng.integers(3, 9)},0,1\n")
    past.to_csv("past.csv", index=False)
    new.to_csv("new.csv", index=False)
    twd("fit past.csv --costs c.csv --method scorecard -o m.json")
    wanted = twd("predict new.csv --model m.json").column("twd_action")
    assert len(set(wanted)) == 3

    model = twd_cli.fit(past, "c.csv", method="scorecard")
    classifier = ThreeWayClassifier("c.csv").fit(past.drop(columns="d"), past["d"])
    from_lists = ThreeWayClassifier("c.csv").fit(past.drop(columns="d").to_numpy().tolist(), past["d"])
    assert model.predict(new).to_frame()["twd_action"].tolist() == wanted
    assert classifier.decide(new).tolist() == from_lists.decide(new.to_numpy().tolist()).tolist() == wanted
    alone = [new[row : row + 1] for row in range(len(new))]
    assert [model.predict(row).to_frame()["twd_action"].item() for row in alone] == wanted
    assert [classifier.decide(row)[0] for row in alone] == wanted
    classifier.model_.save("again.json")
    assert (twd.folder / "again.json").read_bytes() == (twd.folder / "m.json").read_bytes()
    assert twd_cli.explain(classifier.model_).data["attributes"][:2] == ["size", "colour"]


@pytest.mark.parametrize("estimator", [None, LogisticRegression()])
@pytest.mark.parametrize("kind", [int, bool, float])
def test_labels_keep_their_type(cases, estimator, kind):
    X, y = cases[0], (cases[1] == "ill").astype(kind)
    assert ThreeWayClassifier(None, estimator).fit(X, y).decide(X).dtype == y.dtype
    decided = ThreeWayClassifier((4, 1), estimator).fit(X, y).decide(X)
    assert (decided == y)[decided != "defer"].mean() > 0.8


@pytest.mark.parametrize("estimator", [None, LogisticRegression()])
def test_two_labels_of_one_cost_row_add_up(cases, estimator):
    X, y = cases
    y = np.where((y == "ill") & (np.arange(len(y)) % 2 == 0), "Ill", y)
    classifier = ThreeWayClassifier(
        {"ill": {"ill": 0, "well": 9}, "well": {"ill": 1, "well": 0}}, estimator
    ).fit(X, y)
    assert classifier.risk(X)[:, 1] == pytest.approx(9 * classifier.predict_proba(X)[:, :2].sum(axis=1))
    assert classifier.predict_proba(X).sum(axis=1) == pytest.approx(1)


def test_a_search_can_go_by_the_costs(cases):
    X, y = cases
    classifier = ThreeWayClassifier((4, 1), LogisticRegression())
    search = GridSearchCV(classifier, {"estimator__C": [1e-6, 1]}, scoring=twd_cli.cost_scorer((4, 1))).fit(
        X, y
    )
    decided = search.best_estimator_.decide(X)
    assert search.best_params_ == {"estimator__C": 1}
    assert search.score(X, y) == pytest.approx(-np.select([decided == "defer", decided != y], [1, 4]).mean())


def test_weights_are_routed_and_restore_the_base_rate(cases):
    X, y = cases
    weights = np.where(y == "well", 9.0, 1.0)
    with sklearn.config_context(enable_metadata_routing=True):
        own = ThreeWayClassifier((4, 1)).set_fit_request(sample_weight=True)
        wrapping = ThreeWayClassifier((4, 1), LogisticRegression().set_fit_request(sample_weight=True))
        for classifier in (own, wrapping):
            ill = make_pipeline(classifier).fit(X, y, sample_weight=weights).predict_proba(X)[:, 0]
            assert np.average(ill, weights=weights) == pytest.approx(
                np.average(y == "ill", weights=weights), abs=0.02
            )


@pytest.mark.parametrize("inner", [None, LogisticRegression()])
def test_costs_follow_a_column_of_x(cases, inner):
    X, y = pd.DataFrame(cases[0], columns=["a", "b"]).assign(size=np.arange(200.0)), cases[1]
    costs = {"ill": {"ill": 0, "well": "size", "ask": 7}, "well": {"ill": 30, "well": 0, "ask": 7}}
    classifier = ThreeWayClassifier(costs, inner, {"id": "none"}).fit(X, y)
    ill = classifier.predict_proba(X)[:, 0]
    risks = np.column_stack([30 * (1 - ill), ill * X["size"], np.full(200, 7)])
    assert classifier.risk(X) == pytest.approx(risks)
    assert classifier.predict(X).tolist() == np.where(risks[:, 0] <= risks[:, 1], "ill", "well").tolist()
    paid = np.choose(risks.argmin(axis=1), [30 * (y == "well"), X["size"] * (y == "ill"), 7])
    assert twd_cli.cost_scorer(costs)(classifier, X, y) == pytest.approx(-paid.mean())
