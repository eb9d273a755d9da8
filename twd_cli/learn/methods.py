"""--method: the paper's counts, a scorecard, or whichever inner cross-validation finds cheaper."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import reduce

import numpy as np
import pyarrow as pa

from twd_cli.core.bill import Bill
from twd_cli.core.charges import Charges
from twd_cli.core.costs import CostMatrix
from twd_cli.core.counts import Column, Counts
from twd_cli.core.kernel import decide
from twd_cli.core.pricing import leave_one_out_bill
from twd_cli.core.row_hashes import in_own_order
from twd_cli.learn.folds import fold_weights, part_of
from twd_cli.learn.levels import learn_levels
from twd_cli.models.answers import Predictor
from twd_cli.models.levels import levels_in
from twd_cli.models.table import CountTable
from twd_cli.options import FitOptions

FOLDS = 5


@dataclass(frozen=True, eq=False)
class Learned:
    predictor: Predictor
    estimates: dict[str, Fraction | float] = field(
        default_factory=dict
    )  # by method tried: its inner cost per row


def fit_method(counts: Counts, costs: CostMatrix, options: FitOptions) -> Learned:
    estimates: dict[str, Fraction | float] = {}
    if options.method != "scorecard":
        table = fit_table(counts, options)
        if not costs.per_class:
            estimates["table"] = leave_one_out_bill(table.groups, costs).mean
        if options.method == "table":
            return Learned(table, estimates)
    from twd_cli.learn.scorecard.fit import fit_scorecard  # scikit-learn takes a second to load

    card, held = fit_scorecard(in_own_order(counts), options)
    if costs.per_class:
        return Learned(card)
    rows = Counts((), replace(counts.decision, codes=held.truth), held.weights)
    bill = Charges(rows, decide(held.chances, costs).action, costs)
    estimates["scorecard"] = bill.mean
    # Raw counts know nothing of a new combination and claim certainty from one row, so they must win clearly.
    bar = bill.mean - bill.standard_error
    if options.method == "auto" and estimates["table"] < bar and counts.rows > 1:
        # Leaving one out is quick, but flatters cuts that were learned from that row too.
        bills = list(_table_bills(counts, costs, options))
        estimates["table"] = reduce(Bill.__add__, bills).mean if bills else bill.mean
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
    for training, held in fold_weights(counts, FOLDS, np.random.default_rng(options.seed)):
        table = fit_table(part_of(counts, training), options)
        for part in part_of(counts, held).in_parts(len(costs.actions)):
            actions = decide(table.answer(part.attributes, len(part.weights)).beliefs, costs).action
            yield Bill.of(part.decision.codes, actions, part.weights, costs)
