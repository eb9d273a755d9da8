from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from builders import counts_of

from twd_cli.core.bill import cost_interval
from twd_cli.core.costs import error_costs
from twd_cli.evaluation.assessment import Assessment, PricedRows
from twd_cli.evaluation.validation import cross_validate
from twd_cli.learn.folds import held_out_weights, part_of, sample, splits
from twd_cli.learn.methods import fit_method, fit_table
from twd_cli.models.file import model_bytes
from twd_cli.models.model import Model
from twd_cli.options import FitOptions

COSTS = error_costs(["no", "yes"], 4, 1)


def noisy_table(rows=150):
    rng = np.random.default_rng(0)
    cells = [
        (round(x, 2), rng.choice(list("abc")), "yes" if x + rng.normal() / 2 > 0 else "no")
        for x in rng.normal(size=rows)
    ]
    return counts_of(cells, classes=COSTS.classes, numeric=["a1"])


@pytest.mark.parametrize("weights", [[1] * 8, [1, 7, 2, 40, 3, 1, 1, 1]])
def test_folds_hold_each_row_once_and_share_each_class_evenly(weights):
    counts = counts_of(list(enumerate("aaaabbbc")), classes="abcd", weights=weights)
    held = np.array(list(held_out_weights(counts, 3, np.random.default_rng(0))))
    assert held.sum(axis=0).tolist() == weights
    assert np.ptp(held.sum(axis=1)) <= 1
    assert np.ptp([part_of(counts, fold).class_sizes for fold in held], axis=0).max() <= 1


def test_folds_of_trillions_of_rows_hold_each_row_once():
    counts = counts_of(list(enumerate("aab")), weights=[10**12, 3 * 10**12, 1])
    held = [part.rows for _, part in splits(counts, 4, 0)]
    assert sum(held) == counts.rows
    assert held == pytest.approx([10**12] * 4, rel=1e-4)


def test_a_sample_keeps_rare_classes_whole_and_the_others_sizes():
    counts = counts_of([(index, "rare" if index < 5 else "common") for index in range(2005)])
    small = sample(counts, 105, np.random.default_rng(0))
    assert Counter(small.decision.codes.tolist()) == {0: 5, 1: 100}
    assert small.class_sizes.tolist() == [5, 2000]


@pytest.mark.parametrize("method", ["auto", "table"])
def test_changing_held_out_labels_leaves_that_folds_model_alone(monkeypatch, method):
    counts, models = noisy_table(), []
    held = next(held_out_weights(counts, 3, np.random.default_rng(0)))

    def one_fold(table, *_):
        return [(part_of(table, 1 - held), part_of(table, held))]

    def recorded(*arguments):
        learned = fit_method(*arguments)
        models.append(model_bytes(Model(learned.predictor, COSTS, "d")))
        return learned

    def cost_with_flipped(rows):
        table = replace(counts, decision=replace(counts.decision, codes=counts.decision.codes ^ rows))
        return Assessment(
            cross_validate(table, COSTS, FitOptions(method), 3, None).priced["model"], COSTS
        ).bill.mean

    monkeypatch.setattr("twd_cli.evaluation.validation.splits", one_fold)
    monkeypatch.setattr("twd_cli.evaluation.validation.fit_method", recorded)
    assert cost_with_flipped(0 * held) < 1 < cost_with_flipped(held)
    cost_with_flipped(1 - held)
    assert models[0] == models[1] != models[2]


@pytest.mark.parametrize("shares", [(0.6, 0.3, 0.1), (0.97, 0.02, 0.01)])
def test_the_interval_covers_the_true_cost(shares):
    prices, rng = np.array([0.0, 1.0, 6.0]), np.random.default_rng(0)
    low, high = np.array([cost_interval(prices, rows) for rows in rng.multinomial(150, shares, 600)]).T
    assert ((low <= prices @ shares) & (prices @ shares <= high)).mean() > 0.93
    assert (high - low).mean() < 2 * 2 * 1.96 * np.sqrt((prices**2 @ shares) / 150)


def test_a_capacity_defers_the_rows_that_save_most_even_within_an_entry():
    past = [(value, truth) for value in "xyz" for truth in COSTS.classes]
    table = fit_table(counts_of(past, weights=[5, 5, 7, 3, 9, 1]), FitOptions())
    held = counts_of([("x", "yes"), ("y", "yes"), ("z", "no")], classes=COSTS.classes, weights=[2, 5, 3])
    outcomes = PricedRows.of(held, Model(table, COSTS, "d").as_fitted())
    limited = Assessment(outcomes, COSTS, places=4)
    assert limited.bill.confusion.tolist() == [[3, 0, 0], [3, 0, 4]]
    assert limited.expected_cost == pytest.approx((4 * 1 + 3 * 1.2 + 3 * 0.4) / 10)
    shares, costs = limited.deferral_curve()
    assert (shares[0], costs[0], shares[-1], costs[-1]) == pytest.approx((0, 2.8, 0.7, 0.7))
