"""--method: the paper's counts, a scorecard, or whichever inner cross-validation finds cheaper."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import reduce

import pyarrow as pa

from twd_cli.core.bill import Bill
from twd_cli.core.costs import CostMatrix
from twd_cli.core.counts import Column, Counts
from twd_cli.core.kernel import decide
from twd_cli.core.pricing import leave_one_out_cost
from twd_cli.learn.folds import splits
from twd_cli.learn.levels import learn_levels
from twd_cli.models.answers import Predictor
from twd_cli.models.levels import levels_in
from twd_cli.models.table import CountTable
from twd_cli.options import FitOptions

FOLDS = 5


@dataclass(frozen=True, eq=False)
class Learned:
    predictor: Predictor
    estimates: dict[str, Fraction] = field(default_factory=dict)  # by method tried: its inner cost per row


def fit_method(counts: Counts, costs: CostMatrix, options: FitOptions) -> Learned:
    estimates = {}
    if options.method != "scorecard":
        table = fit_table(counts, options)
        if not costs.per_class:
            estimates["table"] = leave_one_out_cost(table.groups, costs)
        if options.method == "table":
            return Learned(table, estimates)
    from twd_cli.learn.scorecard.fit import fit_scorecard  # scikit-learn takes a second to load

    card, held = fit_scorecard(counts, options)
    if costs.per_class:
        return Learned(card)
    bill = Bill.of(held.truth, decide(held.chances, costs).action, held.weights, costs)
    estimates["scorecard"] = bill.mean
    # Raw counts know nothing of a new combination and claim certainty from one row, so they must win clearly.
    bar = bill.mean - bill.standard_error
    if options.method == "auto" and estimates["table"] < bar and counts.rows > 1:
        # Leaving one out is quick, but flatters cuts that were learned from that row too.
        estimates["table"] = reduce(Bill.__add__, _table_bills(counts, costs, options)).mean
        if estimates["table"] < bar:
            return Learned(table, estimates)
    return Learned(card, estimates)


def fit_table(counts: Counts, options: FitOptions) -> CountTable:
    attributes = learn_levels(counts, options.bins)
    levels = levels_in(counts.attributes, attributes)
    columns = (Column(a.name, pa.nulls(a.size), level) for a, level in zip(attributes, levels, strict=True))
    groups = replace(counts, attributes=tuple(columns)).groups
    keys = tuple(level[groups.first] for level in levels)
    return CountTable(attributes, counts.class_sizes, keys, groups.pattern, groups.patterns)


def _table_bills(counts: Counts, costs: CostMatrix, options: FitOptions) -> Iterator[Bill]:
    for training, held in splits(counts, FOLDS, options.seed):
        table = fit_table(training, options)
        for part in held.in_parts(len(costs.actions)):
            actions = decide(table.answer(part.attributes, len(part.weights)).beliefs, costs).action
            yield Bill.of(part.decision.codes, actions, part.weights, costs)
