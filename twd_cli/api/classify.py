"""Groups, risks, regions and conflicts."""

from fractions import Fraction
from typing import Unpack

from twd_cli.amounts import Amount
from twd_cli.api.checks import checked
from twd_cli.api.inputs import CostSource, Inputs
from twd_cli.api.result import Result
from twd_cli.core.costs import YaoCosts
from twd_cli.decisions.classification import Classification, UnevenClassification
from twd_cli.options import Bins, Switch, WeightedOptions
from twd_cli.reading.table import TableSource
from twd_cli.views.classify import classify_document

PAWLAK = YaoCosts.from_thresholds(Fraction(1), Fraction(0))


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

    With neither costs nor thresholds, the regions are Pawlak's.
    Without `reread`, no copy of stdin is kept for the section `rows`.
    Sections: summary, regions, groups, membership, risk, conflicts, approximations, rows.
    """
    inputs = Inputs(options)
    rule = PAWLAK if costs is None and alpha is None and beta is None else inputs.rule(costs, alpha, beta)
    read, matrix = inputs.table_under(rule, table, reread, by_row=True, bins=bins)
    kind = UnevenClassification if read.counts.is_uneven else Classification
    return Result(kind.of(*inputs.binned(read, bins), matrix), classify_document, inputs)
