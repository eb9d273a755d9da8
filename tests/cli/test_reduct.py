import json

import numpy as np
import pandas as pd
import pytest

import twd_cli

COSTS = "true,yes,no,defer\nyes,0,4,1\nno,4,0,1\n"
TWINS = "a,b,d\n0,0,no\n1,1,yes\n0,0,no\n"
# a tells the class by itself, and so do b and c together.
ONE_OR_TWO = "a,b,c,d\n" + "0,0,0,no\n1,0,1,yes\n1,1,0,yes\n0,1,1,no\n" * 3


@pytest.fixture(autouse=True)
def files(twd):
    twd.write("c.csv", COSTS)
    twd.write("t.csv", ONE_OR_TWO)


def reducts(run):
    return [reduct["attributes"] for reduct in run.json["reducts"]]


def test_twin_attributes(twd):
    run = twd("reduct - --all --format json", stdin=TWINS)
    assert (reducts(run), run.json["core"], run.json["summary"]["exact"]) == ([["a"], ["b"]], [], True)


def test_exclusive_or(twd):
    rows = "".join(
        f"{a},{b},{c},{'yes' if a ^ b else 'no'}\n" for c in (0, 1) for a in (0, 1) for b in (0, 1)
    )
    assert reducts(twd("reduct - --costs c.csv --keep cost --format json", stdin=f"a,b,c,d\n{rows}")) == [
        ["a", "b"]
    ]


def test_cost_is_not_pairwise(twd):
    twd.write("t.csv", "a,d\np,k\np,l\nq,l\nq,m\nr,k\nr,m\n")
    twd.write("c.csv", "true,k,l,m\nk,0,1,1\nl,1,0,1\nm,1,1,0\n")
    assert reducts(twd("reduct t.csv --costs c.csv --keep cost --format json")) == [["a"]]
    assert reducts(twd("reduct t.csv --costs c.csv --keep cost --tolerance 1/6 --format json")) == [[]]
    assert reducts(twd("reduct t.csv --costs c.csv --keep cost --tolerance 0.166 --format json")) == [["a"]]


def test_cores_and_reducts_equal_roughsets(twd, shared):
    answers = json.loads((shared / "answers/roughsets.json").read_text())["tables"]
    answers = {name: answer for name, answer in answers.items() if "reducts" in answer}
    assert answers
    for name, answer in answers.items():
        run = twd(f"reduct {shared}/data/{name}.csv --all --time-limit inf --format json")
        assert set(run.json["core"]) == set(answer["core"])
        assert sorted(map(sorted, reducts(run))) == sorted(map(sorted, answer["reducts"]))


@pytest.mark.parametrize(
    ("prices", "cheapest", "price"),
    [
        ("test,price\na,5\nb,3\nc,3\n", ["a"], 5),
        ("test,price,group,price_in_group\na,5,,\nb,3,blood,1\nc,3,Blood,1\n", ["b", "c"], 4),
        ("Price;Test\n5;A\n1,5;c\n1/2;b\n9;unused\n", ["b", "c"], 2),
    ],
)
def test_prices_choose_the_cheapest(twd, prices, cheapest, price):
    twd.write("p.csv", prices)
    run = twd("reduct t.csv --test-costs p.csv --format json")
    assert (reducts(run), run.json["summary"]["price"]) == ([cheapest], price)
    listing = twd("reduct t.csv --test-costs p.csv --all --format csv")
    assert listing.column("twd_attributes") == ["a", "b,c"]
    assert [row["twd_attributes"] for row in listing.rows if row["twd_best"] == "true"] == [
        ",".join(cheapest)
    ]


def test_with_costs_a_test_has_to_be_worth_its_price(twd):
    twd.write("p.csv", "test,price\na,1.5\nb,1\nc,1\n")
    run = twd("reduct t.csv --costs c.csv --test-costs p.csv --format json")
    assert (run.json["keep"], reducts(run)) == ("loo-cost", [[]])
    assert "No attribute is needed" in twd("reduct t.csv --costs c.csv --test-costs p.csv").out


def test_only_loo_cost_bins_numbers_by_itself(twd):
    twd.write("t.csv", "x,d\n" + "".join(f"{n / 2},{'yes' if n < 15 else 'no'}\n" for n in range(30)))
    binned = twd("reduct t.csv --costs c.csv --format json").json
    assert (binned["cuts"], binned["summary"]["loo_mean_cost"]) == ({"x": [7.25]}, 0)
    as_given = twd("reduct t.csv --costs c.csv --keep cost")
    assert "says little about new ones" in " ".join(as_given.out.split())


def test_dropping_each_attribute(twd):
    run = twd("reduct t.csv --costs c.csv --ignore a --show dropping --format json")
    found = [(row["attribute"], row["mean_cost"], row["changed"]) for row in run.json["dropping"]]
    assert found == [("b", 1, 12), ("c", 1, 12)]


def test_thresholds_keep_the_decisions(twd):
    run = twd("reduct t.csv --alpha 0.8 --beta 0.2 --all --format json")
    assert (run.json["keep"], reducts(run)) == ("decisions", [["a"], ["b", "c"]])
    assert run.json["summary"]["mean_cost"] is None


def test_an_empty_positive_region_is_pointed_out(twd, samples):
    assert "nothing to keep" in twd(f"reduct {samples}/paper/table.csv").out


def test_a_search_cut_short_says_so(twd):
    run = twd("reduct t.csv --all --time-limit 0 --format json")
    assert (run.json["summary"]["exact"], reducts(run)) == (False, [["a"]])
    assert "not exact" in run.err
    assert "not exact" in twd("reduct t.csv --time-limit 0 -q").out


@pytest.mark.parametrize("format", ["table", "csv", "json", "markdown", "latex"])
@pytest.mark.parametrize("section", ["summary", "reducts", "dropping"])
def test_one_class_needs_no_attribute(twd, format, section):
    run = twd(f"reduct - --costs c.csv --show {section} --format {format}", stdin="a,d\n0,yes\n1,yes\n")
    assert run.out.strip()


@pytest.mark.parametrize(
    ("flags", "advice"),
    [
        ("--keep cost", "needs --costs"),
        ("--costs c.csv --tolerance 1", "goes with --keep cost"),
        ("--costs c.csv --keep cost --tolerance -1", "0 or more"),
        ("--costs c.csv --keep cost --tolerance 5%", "a cost per row"),
        ("--time-limit nan", "takes seconds"),
        ("--costs yao.csv", "one action for each row"),
    ],
)
def test_flags_that_make_no_sense(twd, flags, advice):
    twd.write("yao.csv", "true,POS,BND,NEG\nin,0,2,6\nout,9,1,0\n")
    assert advice in twd(f"reduct t.csv {flags}", code=2).err


@pytest.mark.parametrize(
    ("prices", "words"),
    [
        ("test,price\na,1\nb,1\n", ["no price for 'c'", "--ignore"]),
        ("test,cost\na,1\n", ["test,price"]),
        ("test,price\na,1\nb,free\nc,1\n", ["line 3", "'free'"]),
        ("test,price\na,1\nb,1\nc,-1\n", ["line 4", "0 or more"]),
        ("test,price\na,1\nb,1\nc,1\nA,2\n", ["line 5", "already"]),
        ("test,price,group,price_in_group\na,1,,\nb,2,g,\nc,2,g,1\n", ["line 3", "empty"]),
        ("test,price,group,price_in_group\na,1,,\nb,2,g,3\nc,2,g,1\n", ["line 3", "at most its price"]),
        ("test,price,group,price_in_group\na,2,,1\nb,2,g,1\nc,2,g,1\n", ["line 2", "no group"]),
    ],
)
def test_bad_price_files(twd, prices, words):
    twd.write("p.csv", prices)
    error = twd("reduct t.csv --test-costs p.csv", code=1).err
    assert all(word in error for word in words), error


def test_the_price_file_is_not_overwritten(twd):
    prices = twd.write("p.csv", "test,price\na,1\nb,1\nc,1\n")
    assert twd("reduct t.csv --test-costs p.csv -o p.csv", code=None).code
    assert prices.read_text().startswith("test,price")


def test_from_python():
    prices = pd.DataFrame({"test": ["a", "b", "c"], "price": [0.5, 0.1, 0.2]})
    result = twd_cli.reduct(pd.read_csv("t.csv"), test_costs=prices)
    assert result["reducts"]["twd_attributes"].tolist() == ["b,c"]
    assert result.summary["price"] == 0.3


def test_giving_up_on_noise_is_exact_only_if_the_folds_searches_were():
    noise = pd.DataFrame(np.random.default_rng(3).integers(3, size=(300, 61))).add_prefix("x")
    few, many = (
        twd_cli.reduct(noise.iloc[:, start:], (3, 1), time_limit=limit).summary
        for start, limit in ((58, 60), (0, 0.01))
    )
    assert (few["size"], few["exact"], many["size"], many["exact"]) == (0, True, 0, False)
