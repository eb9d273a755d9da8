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


@pytest.mark.parametrize("cells", ["nan,0.5", "-0.1,1.1", "0.5,0.4", "0.5,0.51", ",1", "2,3", "high,low"])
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


def test_empty_rows_are_left_out_with_a_note(decide):
    run = decide("yes,no\n0.9,0.1\n,\n0.2,0.8\n,\n")
    assert run.column("twd_action") == ["yes", "no"]
    assert "2 empty rows, first at stdin, line 3" in run.err


def test_one_column_is_not_enough_beside_other_classes_columns(decide):
    assert "no column for the class 'no'" in decide("p_yes,p_maybe\n0.05,0.9\n", code=1).err
