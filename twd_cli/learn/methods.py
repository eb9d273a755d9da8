"""--method: a scorecard, the ensemble that it is distilled from, or the paper's counts."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
import pyarrow as pa

from twd_cli.core.charges import Charges
from twd_cli.core.costs import CostMatrix
from twd_cli.core.counts import Column, Counts
from twd_cli.core.kernel import decide
from twd_cli.core.keys import in_rank, pack
from twd_cli.core.pricing import leave_one_out_bill
from twd_cli.core.row_hashes import in_own_order
from twd_cli.learn.folds import fold_weights, part_of
from twd_cli.learn.learned import Learned
from twd_cli.learn.levels import learn_levels
from twd_cli.models.levels import levels_in
from twd_cli.models.table import CountTable
from twd_cli.options import FitOptions

FOLDS = 5


def fit_method(counts: Counts, costs: CostMatrix, options: FitOptions, with_lengths: bool = False) -> Learned:
    counts = in_own_order(counts)
    if options.method == "table":
        table = fit_table(counts, options)
        return Learned(table, {} if costs.per_class else {"table": _left_out_cost(table, costs)})
    from twd_cli.learn.teaching import teach  # scikit-learn takes a second to load

    learned = teach(counts, costs, options, with_lengths)
    if options.method != "auto" or options.limits or "scorecard" not in learned.estimates:
        return learned
    # Raw counts know nothing of a new combination and claim certainty from one row, so they must win clearly.
    bar = learned.estimates["scorecard"] - learned.standard_error
    table = fit_table(counts, options)
    estimate: Fraction | float = _left_out_cost(table, costs)
    if estimate < bar:  # leaving one out is quick, but flatters cuts that were learned from that row too
        estimate = _cost_in_folds(counts, costs, options)
    estimates = {"table": estimate, **learned.estimates}
    return Learned(table, estimates) if estimate < bar else replace(learned, estimates=estimates)


def fit_table(counts: Counts, options: FitOptions) -> CountTable:
    attributes = learn_levels(counts, options.bins)
    levels = levels_in(counts.attributes, attributes)
    columns = (Column(a.name, pa.nulls(a.size), level) for a, level in zip(attributes, levels, strict=True))
    keyed = replace(counts, attributes=tuple(columns))
    keys = pack(
        (np.zeros(len(counts.weights), dtype=np.int8), 1),
        (column.coded for column in keyed.attributes),
        in_rank,
    )[0]
    keyed = keyed.take(np.argsort(keys, kind="stable"))
    groups = keyed.groups
    own_keys = tuple(column.codes[groups.first] for column in keyed.attributes)
    return CountTable(
        attributes,
        counts.class_sizes,
        own_keys,
        groups.pattern,
        groups.patterns,
        points_to_double=options.points_to_double,
    )


def _left_out_cost(table: CountTable, costs: CostMatrix) -> Fraction:
    return leave_one_out_bill(table.groups, costs).mean


def _cost_in_folds(counts: Counts, costs: CostMatrix, options: FitOptions) -> float:
    """Infinite if no row can be held out."""
    total = mass = 0.0
    for training, held in fold_weights(counts, FOLDS, np.random.default_rng(options.seed)):
        table = fit_table(part_of(counts, training), options)
        for part in part_of(counts, held).in_parts(len(costs.actions)):
            actions = decide(table.answer(part.attributes, len(part.weights)).beliefs, costs).action
            total, mass = total + float(Charges(part, actions, costs).total), mass + float(part.mass.sum())
    return total / mass if mass else np.inf
