"""The four rules, through the real command, against the oracle."""

import random
from fractions import Fraction

import numpy as np
import oracle
import pytest
from builders import counts_of
from writing import as_csv, cost_csv, random_costs, random_rows, table_csv

from twd_cli.core.costs import error_costs
from twd_cli.core.kernel import decide
from twd_cli.core.keys import GroupIndex, partition

CLASSES = ["red", "green", "blue"]
SEEDS = range(15)


def classified(twd, rows, rule):
    twd.write("t.csv", table_csv(rows))
    return twd(f"classify t.csv {rule} --format json").json


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(
    ("rule", "actions"), [("deferment", [*CLASSES, "BND"]), ("min-risk", ["buy", "sell"])]
)
def test_one_question(twd, seed, rule, actions):
    draw = random.Random(seed)
    rows, costs = random_rows(draw, CLASSES), random_costs(draw, CLASSES, actions)
    twd.write("c.csv", cost_csv(costs, sorted(actions, key=lambda action: action != "BND")))
    found = classified(twd, rows, "--costs c.csv --positive each")
    assert found["rule"] == rule
    for group, (key, counts) in zip(found["groups"], oracle.groups(rows).items(), strict=True):
        assert tuple(group["key"].values()) == key
        assert (group["action"], group["tie"]) == oracle.choose(counts, costs, actions)
        assert group["risk"] == {a: float(risk) for a, risk in oracle.risks(counts, costs, actions).items()}
    three = [found["summary"][key] for key in ("mean_cost", "loo_mean_cost", "baseline_cost")]
    assert three == list(map(float, oracle.three_costs(rows, costs, actions)))
    assert sum(region["cost"] for region in found["regions"]) == pytest.approx(found["summary"]["total_cost"])


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("rule", ["zhou", "yao"])
def test_a_question_for_each_class(twd, seed, rule):
    draw = random.Random(seed)
    rows = random_rows(draw, CLASSES)
    if rule == "zhou":
        actions = [f"{word}({k})" for word in ("NEG", "BND", "POS") for k in CLASSES]
        classes, costs = CLASSES, random_costs(draw, CLASSES, actions)
        twd.write("c.csv", cost_csv(costs))
    else:
        classes, pair = (
            list(dict.fromkeys(row[-1] for row in rows)),
            random_costs(draw, ["out", "in"], ["NEG", "POS", "BND"]),
        )
        costs = oracle.yao_as_zhou(pair["in"], pair["out"], classes)
        twd.write("c.csv", cost_csv(pair))
    found = classified(twd, rows, "--costs c.csv --positive each")
    wanted = dict.fromkeys(["conflicts", "deferred", "redundant"], 0)
    for group, counts in zip(found["groups"], oracle.groups(rows).values(), strict=True):
        said, tie = oracle.statements(counts, costs, classes)
        assert (group["action"], group["tie"]) == (" ".join(said), tie)
        wanted["conflicts"] += counts.total() * (group["action"].count("POS") > 1)
        wanted["deferred"] += counts.total() * ("POS" not in group["action"])
        wanted["redundant"] += group["action"].count("NEG")
    assert found["rule"] == rule
    assert found["summary"] == found["summary"] | wanted | {"mean_cost": None}


@pytest.mark.parametrize("seed", SEEDS)
def test_bare_thresholds_are_inclusive(twd, seed):
    draw = random.Random(seed)
    beta, alpha = sorted(Fraction(draw.randint(0, 6), 6) for _ in range(2))
    for group in classified(
        twd, random_rows(draw, CLASSES), f"--alpha {alpha} --beta {beta} --positive each"
    )["groups"]:
        shares = {k: Fraction(n, group["size"]) for k, n in group["counts"].items()}
        said = (f"{'POS' if p >= alpha else 'NEG' if p <= beta else 'BND'}({k})" for k, p in shares.items())
        assert group["action"] == " ".join(said)


@pytest.mark.parametrize("seed", SEEDS)
def test_order_changes_no_action(twd, seed):
    draw = random.Random(seed)
    rows = [[f"r{n}", *row] for n, row in enumerate(random_rows(draw, CLASSES, 3))]
    actions = [*CLASSES, "defer"]
    costs = random_costs(draw, CLASSES, actions)

    def decided(rows, columns, costs, actions):
        table = [["id", "a", "b", "c", "d"], *rows]
        twd.write("t.csv", as_csv([row[at] for at in columns] for row in table))
        twd.write("c.csv", cost_csv(costs, actions))
        found = twd("classify t.csv --costs c.csv --decision d --show rows,groups --format json").json
        ties = {group["group"] for group in found["groups"] if group["tie"]}
        return {row["input"]["id"]: (row["action"], row["group"] in ties) for row in found["rows"]}

    before = decided(rows, range(5), costs, actions)
    assert decided(draw.sample(rows, len(rows)), draw.sample(range(5), 5), costs, actions) == before
    after = decided(rows, range(5), dict(reversed(costs.items())), draw.sample(actions, 4))
    assert all(
        after[name] == (action, tie) or (tie and after[name][1]) for name, (action, tie) in before.items()
    )


def test_keys_do_not_wrap_past_64_binary_columns():
    rows = [[int(row == column) for column in range(200)] + ["yes"] for row in range(200)] * 2
    counts = counts_of(rows)
    assert counts.groups.sizes.tolist() == [2] * 200
    index = GroupIndex([column.take(counts.groups.first).coded for column in counts.attributes], 200)
    assert index.find([column.codes for column in counts.attributes], 400).tolist() == [*range(200)] * 2
    assert index.find([np.array([1])] * 200, 1).tolist() == [-1]


def test_huge_counts_stay_exact(twd):
    twd.write("t.csv", f"a,d,n\nx,yes,{2**51}\nx,no,{2**51 + 1}\n")
    twd.write("c.csv", "true,yes,no\nyes,0,1000000.001\nno,1000000.001,0\n")
    group = twd("classify t.csv --costs c.csv --count n --format json").json["groups"][0]
    assert (group["action"], group["tie"]) == ("no", False)


def test_floats_tie_within_the_tolerance_and_no_further():
    costs = error_costs(["yes", "no"], 3, Fraction(3, 10))
    decisions = decide(np.array([[0.9, 0.1], [0.9 - 1e-9, 0.1 + 1e-9]]), costs)
    assert decisions.action.tolist() == [0, 2]
    assert decisions.tie.tolist() == [True, False]


@pytest.mark.parametrize("repeats", [0, 300, 9000])
def test_nearly_distinct_rows_are_numbered_by_first_appearance(repeats):
    draw = random.Random(repeats)
    rows = [[draw.randrange(500) for _ in range(4)] for _ in range(12_000)]
    rows += draw.choices(rows, k=repeats)
    draw.shuffle(rows)
    numbers = {}
    wanted = [numbers.setdefault(tuple(row), len(numbers)) for row in rows]
    assert counts_of([[*row, "yes"] for row in rows]).groups.of_entry.tolist() == wanted


def test_mostly_distinct_keys_are_numbered_in_order_of_first_appearance():
    keys = np.random.default_rng(0).integers(10**6, size=20_000)
    numbers = {}
    assert partition([(keys, 10**6)], len(keys)).tolist() == [
        numbers.setdefault(k, len(numbers)) for k in keys
    ]
