"""A table and its costs, read and matched: where every command on a decision table starts."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

from twd_cli.amounts import Amount, as_amount
from twd_cli.core.arrays import Floats
from twd_cli.core.costs import CostMatrix, YaoCosts
from twd_cli.core.counts import Counts
from twd_cli.errors import UsageError
from twd_cli.files.cost_file import CostFile, CostSource, read_cost_file
from twd_cli.files.decision_table import DecisionTable, read_table
from twd_cli.files.spec import Bins, TableSpec
from twd_cli.files.table import TableSource
from twd_cli.learn.bins import apply_cuts, learn_cuts
from twd_cli.words import exact, listed


@dataclass(frozen=True, eq=False)
class Inputs:
    table: DecisionTable
    counts: Counts  # on the costs' classes, and binned by `cuts`
    given_costs: CostMatrix | None
    costs_name: str
    paths: tuple[str, ...]
    notes: tuple[str, ...]
    cuts: Mapping[str, Floats] | None = None

    @property
    def costs(self) -> CostMatrix:
        if self.given_costs is None:
            raise UsageError(
                "This needs costs.", "Give --costs FILE; twd costs --for TABLE writes one to start from."
            )
        return self.given_costs

    def binned(self, bins: Bins, min_distinct: int = 0) -> Self:
        if check_bins(bins) == "none":
            return self
        cuts = learn_cuts(self.counts, "auto" if isinstance(bins, str) else bins, min_distinct)
        uncut = [name for name, found in cuts.items() if not len(found)]
        notes = [f"No cut was found in {listed(uncut)}, so each is a single bin."] if uncut else []
        return replace(self, counts=apply_cuts(self.counts, cuts), cuts=cuts, notes=(*self.notes, *notes))


def check_bins(bins: Bins) -> Bins:
    if bins not in ("none", "auto") and not (isinstance(bins, int) and bins >= 2):
        raise UsageError(f"--bins takes none, auto, or a number of bins from 2 up, not '{bins}'.")
    return bins


def read_inputs(
    source: TableSource, costs: CostSource | None, spec: TableSpec, thresholds: YaoCosts | None = None
) -> Inputs:
    # The cost file is small, so its faults are found before a long count.
    file = None if costs is None else read_cost_file(costs, spec)
    return matched(read_table(source, spec), file or thresholds)


def matched(table: DecisionTable, costs: CostFile | YaoCosts | None) -> Inputs:
    paths, notes = table.table.paths, table.notes
    if costs is None:
        return Inputs(table, table.counts, None, "", paths, notes)
    if isinstance(costs, YaoCosts):
        return Inputs(
            table, table.counts, costs.over(table.counts.classes), thresholds_name(costs), paths, notes
        )
    matrix = costs.matrix(table.counts.classes)
    table = table.with_classes(matrix.classes, costs.name)
    return Inputs(table, table.counts, matrix, costs.name, (*paths, *costs.paths), (*costs.notes, *notes))


def thresholds_name(thresholds: YaoCosts) -> str:
    return f"α = {exact(thresholds.alpha)}, β = {exact(thresholds.beta)}"


def typed_thresholds(alpha: Amount | None, beta: Amount | None) -> YaoCosts | None:
    if alpha is None and beta is None:
        return None
    if alpha is None or beta is None:
        raise UsageError("--alpha and --beta go together.")
    high, low = as_amount(alpha, "alpha"), as_amount(beta, "beta")
    if not 0 <= low <= high <= 1:
        raise UsageError(f"The thresholds need 0 ≤ --beta ≤ --alpha ≤ 1, but α is {alpha} and β is {beta}.")
    return YaoCosts.from_thresholds(high, low)


def one_rule(costs: CostSource | None, alpha: Amount | None, beta: Amount | None) -> YaoCosts | None:
    """The typed thresholds, if any, having checked that exactly one of the two ways to decide is given."""
    thresholds = typed_thresholds(alpha, beta)
    if (costs is None) == (thresholds is None):
        raise UsageError(
            "Give either --costs FILE, or --alpha and --beta.",
            "twd costs --for TABLE writes a cost file to start from.",
        )
    return thresholds
