import json
import math
import random
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from writing import COSTS, as_csv, cost_csv

import twd_cli


@pytest.fixture
def decide(twd):
    twd.write("c.csv", COSTS)
    return lambda scores, flags="", code=0: twd(f"decide - --costs c.csv {flags}", scores, code)


def test_rows_pass_through(decide):
    assert decide('id,p_no,note,p_yes\n007,0.10,"a,b",0.90\n').out.splitlines() == [
        "id,p_no,note,p_yes,twd_action,twd_risk,twd_p_yes,twd_p_no",
        '007,0.10,"a,b",0.90,yes,0.4,0.90,0.10',
    ]


@pytest.mark.parametrize(
    ("scores", "flags"),
    [
        (".pred_yes,.pred_no\n0.8,0.2\n", ""),
        ("Prob_No\n0.2\n", ""),
        ("yes;no\n0,800;0,200\n", ""),
        ("yes,no\n80%,1/5\n", ""),
        (f"yes,no\n{1000 + math.log(4)},1000\n", "--logits"),
        (f"no\n{-math.log(4)}\n", "--logits"),
    ],
)
def test_ways_to_write_one_belief(decide, scores, flags):
    (row,) = decide(scores, f"{flags} --format json").json["rows"]
    assert row["membership"] == pytest.approx({"yes": 0.8, "no": 0.2})
    assert (row["action"], row["risk"]) == ("yes", pytest.approx(0.8))


@pytest.mark.parametrize("cells", ["nan,0.5", "-0.1,1.1", "0.5,0.4", "0.5,0.52", ",1", "2,3", "high,low"])
def test_rows_that_are_not_probabilities(decide, cells):
    err = decide(f"yes,no\n0.5,0.5\n\n{cells}\n", code=1).err
    assert "line 4" in err
    assert "--logits" in err


def test_rounded_probabilities_are_rescaled(twd):
    row = twd("decide - --alpha 0.6 --beta 0.2", "a,b,c\n0.33,0.33,0.33\n").rows[0]
    assert float(row["twd_p_a"]) == pytest.approx(1 / 3)
    assert (row["twd_action"], row["twd_risk"]) == ("BND(a) BND(b) BND(c)", "")


def test_truth_gives_the_real_cost_and_the_gates_use_it(decide):
    scores = "yes,no,was\n0.9,0.1,no\n0.5,0.5,yes\n0,1,no\n1,0,yes\n"
    found = decide(scores, "--decision was --format json").json
    assert (found["summary"]["mean_cost"], found["summary"]["expected_cost"]) == (1.25, 0.35)
    assert found["confusion"][0] == {"class": "yes", "rows": {"yes": 1, "no": 0, "defer": 1}}
    assert "really cost 1.25" in decide(scores, "--decision was").err
    assert "Confusion" in decide(scores, "--decision was --format table").out
    assert len(decide(scores, "--decision was --max-cost 1", code=3).rows) == 4
    decide(scores, "--max-cost 0.35 --max-deferral 1/4")
    decide(scores, "--max-cost 0.34", code=3)
    assert "line 3" in decide("yes,no,was\n1,0,no\n1,0,maybe\n", "--decision was", code=1).err


@pytest.mark.parametrize("seed", range(20))
def test_capacity_equals_brute_force(twd, seed):
    draw, classes = random.Random(seed), ["red", "green", "blue"]
    costs = {
        k: {a: draw.randint(3, 9) * (a != k) for a in classes} | {"defer": draw.randint(1, 2)}
        for k in classes
    }
    rows = [
        [a / 10, (b - a) / 10, (10 - b) / 10]
        for a, b in (sorted(draw.choices(range(11), k=2)) for _ in range(8))
    ]
    risks = [
        {a: sum(p * costs[k][a] for p, k in zip(row, classes, strict=True)) for a in costs["red"]}
        for row in rows
    ]

    def least_total(places):
        sets = (chosen for size in range(places + 1) for chosen in combinations(range(8), size))
        return min(
            sum(r["defer"] if n in chosen else min(r[k] for k in classes) for n, r in enumerate(risks))
            for chosen in sets
        )

    places = draw.randint(0, 5)
    twd.write("c.csv", cost_csv(costs))
    found = twd(f"decide - --costs c.csv --capacity {places} --format json", as_csv([classes, *rows])).json
    assert sum(row["action"] == "defer" for row in found["rows"]) == found["summary"]["deferred"] <= places
    assert sum(risk[row["action"]] for risk, row in zip(risks, found["rows"], strict=True)) == pytest.approx(
        least_total(places)
    )
    assert found["summary"]["capacity_cost"] == pytest.approx(least_total(places) - least_total(8))
    assert found["summary"]["next_place_saves"] == pytest.approx(
        least_total(places) - least_total(places + 1)
    )


def test_capacity_rounds_down_and_needs_a_deferral(twd, decide):
    assert (
        decide("yes\n" + "0.5\n" * 100, "--capacity 29.9%").column("twd_action")
        == ["defer"] * 29 + ["yes"] * 71
    )
    twd.write("c.csv", "true,yes,no\nyes,0,1\nno,1,0\n")
    assert "--defer" in decide("yes\n0.5\n", "--capacity 1", code=2).err


def test_batches_change_no_byte(samples):
    files = samples / "voters" / "scores.csv", samples / "voters" / "costs.csv"
    settings = {"decision": "vote", "capacity": "5%", "calibrate": files[0]}
    whole = twd_cli.decide(*files, **settings, jobs=1)
    pieces = twd_cli.decide(*files, **settings, jobs=3, block_bytes=300)
    assert pieces.to_text("csv") == whole.to_text("csv")
    assert pieces.summary == pytest.approx(whole.summary, rel=1e-15)


def test_calibration_needs_every_class(twd, decide):
    twd.write("past.csv", "yes,was\n0.9,yes\n0.8,yes\n")
    assert "no row of the class no" in decide("yes\n0.5\n", "--calibrate past.csv", code=1).err


def relative_cost(twd, scores, costs, flags=""):
    twd.write("c.csv", cost_csv(costs))
    summary = twd(
        f"decide {scores} --costs c.csv --decision truth {flags} --show summary --format json"
    ).json["summary"]
    return summary["mean_cost"] / summary["baseline_cost"]


def three_matrices(path):
    classes = list(pd.read_csv(path, nrows=0))[:-1]
    plain = {truth: {action: int(action != truth) for action in classes} for truth in classes}
    dear = plain | {classes[-1]: {action: 10 * cost for action, cost in plain[classes[-1]].items()}}
    return plain, {truth: row | {"defer": 0.1} for truth, row in plain.items()}, dear


def test_ferrer_and_ramos_figures(twd, shared):
    published = json.loads((shared / "scores" / "published.json").read_text())["published"]
    paths = {name: shared / "scores" / f"{name}.csv" for name in published}
    found = {
        name: [round(relative_cost(twd, path, c), 3) for c in three_matrices(path)]
        for name, path in paths.items()
    }
    assert found == published


def test_calibration_cuts_the_cost_on_other_rows(twd, shared):
    costs = []
    for path in sorted((shared / "scores").glob("*.csv")):
        rows = pd.read_csv(path, dtype=str).sample(frac=1, random_state=0)
        rows[::2].to_csv("past.csv", index=False)
        rows[1::2].to_csv("new.csv", index=False)
        costs.append(
            [relative_cost(twd, "new.csv", three_matrices(path)[1], f) for f in ("", "--calibrate past.csv")]
        )
    raw, calibrated = np.mean(costs, axis=0)
    print(f"relative cost: {raw:.3f} raw, {calibrated:.3f} calibrated")
    assert calibrated <= 0.8 * raw


def test_an_empty_row_is_left_out_only_at_the_end(decide):
    run = decide("yes,no\n0.9,0.1\n0.2,0.8\n,\n,\n")
    assert run.column("twd_action") == ["yes", "no"]
    assert "2 empty rows at the end, from stdin, line 4" in run.err
    assert "line 3" in decide("yes,no\n0.9,0.1\n,\n0.2,0.8\n", code=1).err


def test_one_column_is_not_enough_beside_other_classes_columns(decide):
    assert "no column for the class 'no'" in decide("p_yes,p_maybe\n0.05,0.9\n", code=1).err


@pytest.mark.parametrize("header", ["p0,p1", "prob.0,prob.1", "prediction_0,prediction_1"])
def test_class_columns_under_any_shared_prefix(twd, header):
    twd.write("c.csv", "true,0,1,defer\n0,0,5,1\n1,5,0,1\n")
    assert twd("decide - --costs c.csv", f"x1,{header}\n7,0.1,0.9\n").column("twd_action") == ["1"]


def test_a_column_of_labels_is_not_taken_for_a_score(decide):
    text = "SCORE,YES\n0.1,1\n0.9,0\n"
    assert "--score" in decide(text, code=1).err
    assert decide(text, "--score yes=score").column("twd_action") == ["no", "yes"]


def test_calibration_leaves_good_scores_good():
    rng = np.random.default_rng(0)
    chance = np.concatenate([rng.uniform(0.05, 0.95, 3000), [0.01, 0.99] * 500])
    truth = np.where(rng.random(len(chance)) < chance, "b", "a")
    for extreme in (0, 1e-300):
        scores = (
            pd.DataFrame({"p_a": 1 - chance, "p_b": chance})
            .mask(lambda p: p < 0.011, extreme)
            .mask(lambda p: p > 0.98, 1)
        )
        found = twd_cli.decide(scores, (5, 1), calibrate=scores.assign(d=truth)).to_frame()
        assert np.abs(found["twd_p_b"] - chance).mean() < 0.025


def test_the_scale_of_logits_does_not_matter_once_calibrated():
    rng = np.random.default_rng(0)
    logits = pd.DataFrame(rng.normal(size=(600, 3)) * 2, columns=list("abc"))
    truth = (logits + rng.gumbel(size=logits.shape)).idxmax(axis=1)
    small, large = (
        twd_cli.decide(
            logits * scale, (5, 1), logits=True, calibrate=(logits * scale).assign(d=truth)
        ).to_frame()
        for scale in (1, 1000)
    )
    assert large["twd_p_a"].to_numpy() == pytest.approx(small["twd_p_a"].to_numpy(), abs=1e-6)


@pytest.mark.parametrize("word", ["refer", "Review", "manual", "abstain", "ask", "undecided"])
def test_the_words_that_defer(twd, word):
    twd.write("c.csv", f"true,approve,decline,{word}\nno,0,2,1\nyes,6,0,1.2\n")
    assert twd("decide - --costs c.csv --format json", "p_yes\n0.35\n0.9\n").json["summary"]["deferred"] == 1


def test_no_deferral_rate_is_shown_where_none_is_known(twd):
    twd.write("c.csv", "true,approve,decline,hold\nno,0,2,1\nyes,6,0,1.2\n")
    for line in ("evaluate - --method table", "compare -", "sequential -"):
        out = twd(f"{line} --costs c.csv", "a,d\nx,yes\nx,no\ny,no\n").out
        assert ("Deferred  " in out, "--defer ACTION" in out) == (False, True)
