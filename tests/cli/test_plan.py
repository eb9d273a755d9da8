import csv
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import twd_cli
from benchmarks.populations import KINDS, KnownPopulation
from twd_cli.models.saved.file import model_bytes

MODELS = Path(__file__).parent.parent / "models"

# `cheap` settles the rows with low or high; `dear` settles the others; `junk` says nothing.
TABLE = "cheap,dear,junk,n,d\n" + "".join(
    f"{cheap},{dear},{junk},{rows},{truth}\n"
    for cheap, dear, rows, truth in [
        ("low", "x", 10, "no"),
        ("low", "y", 10, "no"),
        ("high", "x", 5, "yes"),
        ("high", "y", 5, "yes"),
        ("mid", "x", 10, "yes"),
        ("mid", "y", 10, "no"),
    ]
    for junk in "uv"
)
FILES = "t.csv --count n --costs c.csv --test-costs p.csv"
FLAGS = f"{FILES} --method table"


@pytest.fixture(autouse=True)
def files(twd):
    twd.write("t.csv", TABLE)
    twd.write("c.csv", "true,yes,no,defer\nyes,0,40,10\nno,40,0,10\n")
    twd.write("p.csv", "test,price\ncheap,1\ndear,5\njunk,1\n")
    twd(f"fit {FLAGS} -o m.json")


def answers(run):
    return [(row["twd_action"], float(row["twd_test_cost"])) for row in run.rows]


def test_the_next_test_depends_on_the_results(twd):
    run = twd("explain m.json --format json")
    assert [(step["if"], step["action"], step["support"]) for step in run.json["plan"]] == [
        ("", "TEST(cheap)", 100),
        ("cheap = high", "yes", 20),
        ("cheap = low", "no", 40),
        ("cheap = mid", "TEST(dear)", 40),
        ("cheap = mid and dear = x", "yes", 20),
        ("cheap = mid and dear = y", "no", 20),
    ]
    assert run.json["summary"]["expected_cost"] == pytest.approx(3)
    assert [(test["attribute"], test["share"]) for test in run.json["tests"]] == [("cheap", 1), ("dear", 0.4)]
    assert "└ cheap = mid: test dear (5)" in twd("explain m.json").out.replace("*", "")


def test_long_conditions_are_wrapped_within_the_tree(twd):
    words = [f"result {number} of the cheap test" for number in range(8)]
    twd.write("t.csv", TABLE.replace("mid,", f"{' '.join(words)},"))
    lines = twd(f"fit {FLAGS} -o m.json --show tree").out.splitlines()
    drawn = lines[lines.index(next(line for line in lines if line.startswith("test cheap"))) : -1]
    assert max(map(len, drawn)) <= 80
    assert sum(line.startswith("\u00a0\u00a0│") for line in drawn) >= 3


def test_a_row_is_asked_for_the_value_that_it_lacks(twd):
    run = twd("predict - --model m.json", stdin="dear,cheap\n,\nx,?\n,low\n,mid\nx,MID\ny,high\n")
    expected = [("TEST(cheap)", 0), ("TEST(cheap)", 0), ("no", 1), ("TEST(dear)", 1), ("yes", 6), ("yes", 1)]
    assert answers(run) == expected
    assert [float(risk) for risk in run.column("twd_risk")] == pytest.approx([3, 3, 0, 5, 0, 0])


def test_a_test_with_no_column_has_not_been_done(twd):
    run = twd("predict - --model m.json --explain", stdin="id,cheap\n1,mid\n2,low\n")
    assert answers(run) == [("TEST(dear)", 1), ("no", 1)]
    assert (run.column("twd_results"), run.column("twd_runner_up")) == (
        ["cheap = mid", "cheap = low"],
        ["", "defer"],
    )
    assert "no column for dear" in run.err
    assert "dear" in twd("predict - --model m.json --final", stdin="id,cheap\n1,mid\n", code=1).err


@pytest.mark.parametrize(
    "flags", ["", "--explain --capacity 1", "--format markdown --decision d", "--format json"]
)
def test_every_row_may_be_waiting(twd, flags):
    assert "TEST(cheap)" in twd(f"predict - --model m.json {flags}", stdin="id,cheap,dear,d\n1,,,no\n").out


def test_final_values_and_new_values_get_an_action(twd):
    run = twd("predict - --model m.json --final", stdin="cheap,dear\nmid,\nmid,z\nlow,z\n")
    assert {action for action, _ in answers(run)} <= {"yes", "no"}
    assert run.column("twd_unseen") == ["false", "true", "false"]


def test_testing_stops_where_it_is_not_worth_its_price(twd):
    twd.write("p.csv", "test,price\ncheap,1\ndear,11\njunk,0\n")
    twd(f"fit {FLAGS} -o m.json")
    new = "id,cheap\n1,mid\n2,mid\n3,\n"
    assert answers(twd("predict - --model m.json", stdin=new)) == [
        ("defer", 1),
        ("defer", 1),
        ("TEST(cheap)", 0),
    ]
    limited = twd("predict - --model m.json --capacity 1", stdin=new)
    assert limited.column("twd_action") == ["defer", "yes", "TEST(cheap)"]


def test_a_price_group_can_make_a_test_worth_it(twd):
    twd.write("p.csv", "test,price,group,price_in_group\ncheap,2,blood,1\ndear,11,blood,3\njunk,9,,\n")
    twd(f"fit {FLAGS} -o m.json")
    assert answers(twd("predict - --model m.json", stdin="cheap,dear\nmid,y\nlow,\n")) == [
        ("no", 5),
        ("no", 2),
    ]


@pytest.mark.parametrize("method", ["table", "auto"])
def test_when_no_test_pays(twd, method):
    twd.write("p.csv", "test,price\ncheap,50\ndear,50\njunk,50\n")
    assert "orders no test" in twd(f"fit {FILES} --method {method} -o m.json").out
    assert answers(twd("predict - --model m.json", stdin="id,cheap\n1,\n")) == [("defer", 0)]
    assert twd("evaluate t.csv --count n --model m.json --format json").json["summary"]["mean_cost"] == 10


def test_other_costs_change_the_actions_but_not_the_tests(twd):
    twd.write("other.csv", "true,no,yes,defer\nno,2,40,1\nyes,40,0,1\n")
    run = twd("predict - --model m.json --costs other.csv", stdin="cheap,dear\nlow,\nhigh,\nmid,\n")
    assert answers(run) == [("defer", 1), ("yes", 1), ("TEST(dear)", 1)]
    twd.write("yao.csv", "true,POS,BND,NEG\nin,0,2,6\nout,9,1,0\n")
    for line in (
        "explain m.json",
        "predict t.csv --model m.json",
        "fit t.csv --count n --test-costs p.csv -o y.json",
    ):
        assert "cost per row" in twd(f"{line} --costs yao.csv", code=2).err


def test_the_real_cost_and_its_gate_count_the_tests(twd):
    rows = "cheap,dear,d\nmid,x,no\nlow,x,no\n"
    run = twd("predict - --model m.json --decision d --format json --max-cost 23", stdin=rows, code=3)
    assert run.json["summary"]["mean_cost"] == (46 + 1) / 2


def test_held_out_cost_beside_the_baselines(twd):
    run = twd(f"evaluate {FLAGS} --folds 5 --format json --max-cost 3.5")
    costs = {
        row["policy"]: (row["mean_test_cost"], row["mean_decision_cost"]) for row in run.json["baselines"]
    }
    assert costs == {"model": (3, 0), "no_tests": (0, 10), "all_tests": (7, 0), "fixed_set": (1, 4)}
    summary = run.json["summary"]
    assert summary["mean_cost_low"] < summary["mean_cost"] == 3 < summary["mean_cost_high"]
    assert summary["standard_error"] == pytest.approx(np.std([1] * 60 + [6] * 40, ddof=1) / 10)


def test_a_saved_model_pays_for_its_tests(twd):
    def cost(flags):
        return twd(f"evaluate t.csv --count n --format json {flags}").json["summary"]["mean_cost"]

    twd.write("dearer.csv", "test,price\njunk,1\ndear,10\ncheap,2\n")
    twd("fit t.csv --count n --costs c.csv --method table -o all.json")
    assert cost("--model m.json") == 3
    assert cost("--model m.json --test-costs dearer.csv") == 6
    assert cost("--model all.json --test-costs dearer.csv") == 13


@pytest.mark.parametrize("kind", KINDS)
def test_the_plan_is_near_the_best_possible(kind):
    population = KnownPopulation(kind, seed=0)
    model = twd_cli.fit(population.draw(6000), population.costs, test_costs=population.prices)
    assert 1 - 1e-9 <= population.true_cost(model) / population.optimum() <= 1.05


def test_a_sampled_row_is_not_taken_for_many_that_agree(monkeypatch):
    monkeypatch.setattr("twd_cli.learn.plans.population.MOST_ENTRIES", 300)
    population = KnownPopulation("independent", seed=1)
    table = population.draw(6000)
    table.insert(0, "noise", population.rng.random(len(table)))
    prices = pd.concat([population.prices, pd.DataFrame({"test": ["noise"], "price": [1]})])
    assert "noise" not in twd_cli.fit(table, population.costs, test_costs=prices).data["attributes"]


@pytest.mark.parametrize(
    "rows",
    ["a,x,u,1,no\n", "a,x,u,3,no\nb,y,u,1,no\n", ",,,1,no\n,,,1,yes\n", f"a,1,u,{10**14},no\nb,2,u,3,yes\n"],
    ids=["one row", "one class", "no values", "huge counts"],
)
def test_degenerate_tables(twd, rows):
    twd.write("t.csv", f"cheap,dear,junk,n,d\n{rows}")
    assert "orders no test" in twd(f"fit {FILES} --method auto -o m.json").out
    assert "No test pays" in twd("sequential t.csv --count n --costs c.csv --test-costs p.csv").out


def test_numbers_gaps_and_very_many_values_and_attributes(monkeypatch):
    monkeypatch.setattr("twd_cli.learn.plans.fit.MOST_CANDIDATES", 3)
    rng = np.random.default_rng(0)
    table = pd.DataFrame({f"noise{n}": rng.integers(0, 2, 600) for n in range(4)})
    table["town"] = [f"town {n}" for n in rng.integers(0, 50, 600)]
    table["level"] = np.where(rng.random(600) < 0.2, np.nan, rng.uniform(0, 10, 600).round(1))
    table["d"] = np.where(table["level"].isna() | table["level"].between(3, 6), "yes", "no")
    prices = pd.DataFrame({"test": table.columns[:-1], "price": 1})
    model = twd_cli.fit(table, "c.csv", test_costs=prices, method="table")
    assert model.data["attributes"] == ["level"]
    new = pd.DataFrame({"id": [1, 2, 3, 4], "level": [-5, 4.5, 99, np.nan]})
    assert twd_cli.predict(new, model).to_frame()["twd_action"].tolist() == ["no", "yes", "no", "TEST(level)"]
    assert twd_cli.predict(new, model, final=True).to_frame()["twd_action"].tolist()[3] == "yes"


def test_the_same_input_gives_the_same_file(twd, samples):
    clinic = samples / "clinic"
    line = f"fit {clinic}/patients.csv --costs {clinic}/costs.csv --test-costs {clinic}/tests.csv -o"
    twd(f"{line} one.json")
    twd(f"{line} two.json")
    assert (
        Path("one.json").read_bytes()
        == Path("two.json").read_bytes()
        == model_bytes(twd_cli.load("one.json").model)
    )


def test_heart_disease_is_no_dearer_than_the_best_baseline(twd, shared):
    twd.write("c.csv", "true,<50,>50_1,defer\n<50,0,200,80\n>50_1,400,0,80\n")
    files = f"{shared}/data/heart-c.csv --costs c.csv --test-costs {shared}/data/costs/heart-c-tests.csv"
    found = twd(f"evaluate {files} --folds 3 --format json").json["summary"]
    best = min(found["no_tests_cost"], found["all_tests_cost"], found["fixed_set_cost"])
    assert found["mean_cost"] <= best + found["standard_error"]


def test_a_plan_of_format_1_still_gives_its_answers(twd):
    run = twd(f"predict {MODELS}/plan-new.csv --model {MODELS}/1-plan.json")
    with open(MODELS / "1-plan.csv", newline="") as file:
        assert answers(run) == [
            (row["twd_action"], float(row["twd_test_cost"])) for row in csv.DictReader(file)
        ]


@pytest.mark.parametrize(
    ("path", "value", "said"),
    [
        (("steps",), [], "length >= 1"),
        (("steps", 3, "next"), [0, 0, 0, 0], "leads back"),
        (("steps", 3, "next"), [4, 4, 4, 4], "not a tree"),
        (("steps", 0, "attribute"), 2, "out of range"),
        (("steps", 1, "expected"), [0, 0], "out of range"),
        (("steps", 1), 7, "Expected `object`"),
        (("prices", 0, "price"), "-1", "a price is out of range"),
        (("prices",), [], "wrong length"),
    ],
)
def test_a_damaged_plan(twd, path, value, said):
    content = json.loads(Path("m.json").read_text())
    holder = content["plan"]
    for key in path[:-1]:
        holder = holder[key]
    holder[path[-1]] = value
    twd.write("m.json", json.dumps(content))
    assert said in twd("explain m.json", code=1).err


def test_reducts_and_following_a_plan_load_no_learning_library():
    script = (
        "import sys, twd_cli; twd_cli.reduct('t.csv', 'c.csv').to_text();"
        "twd_cli.predict('t.csv', 'm.json').summary; print({'scipy', 'sklearn'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
