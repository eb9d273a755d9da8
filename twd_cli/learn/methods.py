"""--method: the paper's counts, a scorecard, or whichever inner cross-validation finds cheaper."""

from dataclasses import dataclass, field
from fractions import Fraction
from functools import partial
from typing import Literal

from twd_cli.core.costs import CostMatrix
from twd_cli.core.counts import Counts
from twd_cli.core.pricing import leave_one_out_cost
from twd_cli.learn.assessment import Assessment, Outcomes, cross_validate, splits
from twd_cli.learn.levels import Bins
from twd_cli.learn.lookup import fit_lookup
from twd_cli.learn.model import Savable

Method = Literal["auto", "table", "scorecard"]

FOLDS = 5


@dataclass(frozen=True, eq=False)
class Choice:
    predictor: Savable
    estimates: dict[str, Fraction] = field(default_factory=dict)  # by method tried: its inner cost per row


def fit_method(counts: Counts, costs: CostMatrix, method: Method, bins: Bins, seed: int) -> Choice:
    estimates = {}
    if method != "scorecard":
        table = fit_lookup(counts, bins)
        if not costs.per_class:
            estimates["table"] = leave_one_out_cost(table.groups, costs)
        if method == "table":
            return Choice(table, estimates)
    from twd_cli.learn.scorecard import fit_with_trial  # scikit-learn takes a second to load

    card, trial = fit_with_trial(counts, bins, seed)
    if costs.per_class:
        return Choice(card)
    bill = Assessment(Outcomes.of(trial.chances, trial.truth, trial.weights, costs), costs).bill
    estimates["scorecard"] = bill.mean
    # Raw counts know nothing of a new combination and claim certainty from one row, so they must win clearly.
    bar = bill.mean - bill.standard_error
    if method == "auto" and estimates["table"] < bar and counts.rows > 1:
        # Leaving one out is quick, but flatters cuts that were learned from that row too.
        outcomes = cross_validate(splits(counts, FOLDS, seed), partial(fit_lookup, bins=bins), costs)
        estimates["table"] = Assessment(outcomes, costs).bill.mean
        if estimates["table"] < bar:
            return Choice(table, estimates)
    return Choice(card, estimates)
