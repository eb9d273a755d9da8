"""Groups, risks, regions and conflicts."""

from fractions import Fraction
from typing import Unpack

from twd_cli.amounts import Amount
from twd_cli.analysis.classification import Classification
from twd_cli.api.result import Result, gauges_for
from twd_cli.files.cost_file import CostSource
from twd_cli.files.inputs import one_rule, read_inputs
from twd_cli.files.spec import Bins, TableOptions, TableSpec
from twd_cli.files.table import TableSource
from twd_cli.views.classify import ClassifyView


def classify(
    table: TableSource,
    costs: CostSource | None = None,
    *,
    alpha: Amount | None = None,
    beta: Amount | None = None,
    bins: Bins = "none",
    **options: Unpack[TableOptions],
) -> Result:
    """Group the rows that are equal on the attributes, and give each group its action of least risk.

    Sections: summary, regions, groups, membership, risk, conflicts, approximations, rows.
    """
    inputs = read_inputs(table, costs, TableSpec(**options), one_rule(costs, alpha, beta)).binned(bins)
    outcome = Classification(inputs.counts, inputs.costs)
    gauges = gauges_for(
        inputs.costs,
        "the leave-one-out cost per row",
        cost=lambda: outcome.loo_mean_cost or 0,
        deferral=lambda: Fraction(outcome.deferred, inputs.counts.rows),
        conflicts=lambda: outcome.conflicts,
    )
    return Result(ClassifyView(inputs, outcome).document(), inputs.paths, gauges)
