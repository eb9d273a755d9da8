"""Groups, risks, regions and conflicts."""

from typing import Unpack

from twd_cli.amounts import Amount
from twd_cli.api.checks import checked
from twd_cli.api.inputs import CostSource, Inputs
from twd_cli.api.result import Result
from twd_cli.decisions.classification import Classification, UnevenClassification
from twd_cli.options import Bins, Switch, WeightedOptions
from twd_cli.reading.table import TableSource
from twd_cli.views.classify import classify_document


@checked
def classify(
    table: TableSource,
    costs: CostSource | None = None,
    *,
    alpha: Amount | None = None,
    beta: Amount | None = None,
    bins: Bins = "none",
    reread: Switch = True,
    **options: Unpack[WeightedOptions],
) -> Result:
    """Group the rows that are equal on the attributes, and give each group its action of least risk.

    Without `reread`, no copy of stdin is kept for the section `rows`.
    Sections: summary, regions, groups, membership, risk, conflicts, approximations, rows.
    """
    inputs = Inputs(options)
    read, matrix = inputs.table_under(inputs.rule(costs, alpha, beta), table, reread, by_row=True)
    kind = UnevenClassification if read.counts.is_uneven else Classification
    return Result(kind.of(*inputs.binned(read, bins), matrix), classify_document, inputs)
