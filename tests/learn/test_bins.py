import json
import math
import random
from collections import Counter

import numpy as np
import pytest
from builders import counts_of

from twd_cli.learn.bins import apply_cuts, learn_cuts


def numeric(rows, **options):
    return counts_of(rows, numeric=["a1"], **options)


def entropy(labels):
    return -sum(n / len(labels) * math.log2(n / len(labels)) for n in Counter(labels).values())


def plain_mdl(rows):
    """Fayyad and Irani, row by row, on rows in order of their number."""
    labels, n = [label for _, label in rows], len(rows)
    places = [i for i in range(1, n) if rows[i - 1][0] < rows[i][0]]
    if not places:
        return []
    after = {i: (i * entropy(labels[:i]) + (n - i) * entropy(labels[i:])) / n for i in places}
    best = min(places, key=lambda i: round(after[i], 10))
    whole, low, high = (len(set(side)) * entropy(side) for side in (labels, labels[:best], labels[best:]))
    price = math.log2(n - 1) + math.log2(3 ** len(set(labels)) - 2) - (whole - low - high)
    if entropy(labels) - after[best] <= max(price / n, 1e-10):
        return []
    return [*plain_mdl(rows[:best]), (rows[best - 1][0] + rows[best][0]) / 2, *plain_mdl(rows[best:])]


def test_mdl_equals_a_plain_version_whatever_the_order_and_the_counting():
    found = 0
    for seed in range(40):
        rng = random.Random(seed)
        numbers = [rng.randrange(30) for _ in range(rng.randrange(2, 200))]
        rows = [(x, x // 7 % 3 if rng.random() < 0.85 else rng.randrange(4)) for x in numbers]
        expected, counted = plain_mdl(sorted(rows)), Counter(rows)
        assert learn_cuts(numeric([*rows, (None, 0)]), "auto")["a1"].tolist() == expected
        assert (
            learn_cuts(numeric(sorted(counted), weights=[counted[r] for r in sorted(counted)]), "auto")[
                "a1"
            ].tolist()
            == expected
        )
        found += len(expected)
    assert found > 40


@pytest.mark.parametrize("name", ["iris", "wine", "diabetes"])
def test_mdl_equals_weka(twd, shared, name):
    expected = json.loads((shared / "answers/weka-cuts.json").read_text())["datasets"][name]["cuts"]
    inputs = f"{shared}/data/{name}.csv --costs {shared}/data/costs/{name}.csv"
    run = twd(f"fit {inputs} --method table -o m.json --format json")
    assert run.json["cuts"] == {column: pytest.approx(cuts, rel=1e-14) for column, cuts in expected.items()}
    assert all(column in run.err for column, cuts in expected.items() if not cuts)


def test_equal_frequency_never_parts_equal_values():
    assert learn_cuts(numeric([(x, "k") for x in range(12)]), 4)["a1"].tolist() == [2.5, 5.5, 8.5]
    assert learn_cuts(numeric([(x, "k") for x in [0] * 20 + [1, 2, 3, 4, 5]]), 3)["a1"].tolist() == [0.5]
    assert learn_cuts(numeric([(1, "k"), ("1.0", "k")]), 3)["a1"].tolist() == []
    assert learn_cuts(numeric([(x, "k") for x in range(10)]), 2, min_distinct=10) == {}


def test_every_number_lies_in_the_interval_that_its_label_names():
    numbers = [-math.inf, -1.7e308, 0.1, 0.1 + 2**-56, 3.3, 3.4, 1000000.01, 1000000.02, 1.7e308, math.inf]
    counts = numeric([(x, "k") for x in [*numbers, None]])
    cuts = learn_cuts(counts, 100)
    (binned,) = apply_cuts(counts, cuts).attributes
    *labels, missing = binned.values.take(binned.codes).to_pylist()
    assert missing is None
    assert len(set(labels)) == len(numbers)
    assert np.isfinite(cuts["a1"]).all()
    assert labels[4].endswith(", 3.35]")
    for number, label in zip(numbers[1:], labels[1:], strict=True):
        low, high = map(float, label[1:-1].split(", "))
        assert low < number <= high
