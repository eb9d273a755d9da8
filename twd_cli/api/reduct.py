"""Which attributes are needed."""

from typing import Unpack, get_args

from twd_cli.amounts import Amount, as_amount
from twd_cli.analysis.reduct import Keep, find_reducts
from twd_cli.api.result import Result
from twd_cli.errors import UsageError
from twd_cli.files.cost_file import CostSource
from twd_cli.files.inputs import read_inputs, typed_thresholds
from twd_cli.files.price_file import PriceSource, read_price_file, with_prices
from twd_cli.files.spec import Bins, TableOptions, TableSpec
from twd_cli.files.table import TableSource
from twd_cli.learn.levels import FEW_NUMBERS
from twd_cli.views.reduct import ReductView
from twd_cli.words import listed


def reduct(
    table: TableSource,
    costs: CostSource | None = None,
    *,
    keep: Keep | None = None,
    all: bool = False,
    tolerance: Amount | None = None,
    test_costs: PriceSource | None = None,
    time_limit: float = 10,
    alpha: Amount | None = None,
    beta: Amount | None = None,
    bins: Bins | None = None,
    **options: Unpack[TableOptions],
) -> Result:
    """Find the core and the smallest reduct: the cheapest with `test_costs`, every one with `all`.

    `keep` defaults to "loo-cost" with costs, "decisions" with thresholds, and else "positive-region".
    `bins` defaults to "auto" for "loo-cost", and else "none". `summary["exact"]` says whether the search
    ended within `time_limit` seconds.

    Sections: summary, reducts, dropping.
    """
    thresholds = typed_thresholds(alpha, beta)
    keep = keep or ("loo-cost" if costs is not None else "decisions" if thresholds else "positive-region")
    _check(keep, costs is not None, thresholds is not None, tolerance, time_limit)
    allowance = as_amount(tolerance or 0, "tolerance")
    if allowance < 0:
        raise UsageError(f"--tolerance is how much more a row may cost: 0 or more, not {tolerance}.")

    spec = TableSpec(**options)
    price_file = None if test_costs is None else read_price_file(test_costs, spec)
    inputs, prices = with_prices(read_inputs(table, costs, spec, thresholds), price_file)
    if keep in ("cost", "loo-cost") and inputs.costs.per_class:
        raise UsageError(
            f"--keep {keep} needs a cost per row, which the {inputs.costs.rule} rule does not give.",
            "Use --keep decisions, or a cost file with one action for each row.",
        )
    inputs = (
        inputs.binned(bins or "auto", FEW_NUMBERS) if keep == "loo-cost" else inputs.binned(bins or "none")
    )
    found = find_reducts(
        inputs.counts,
        keep,
        inputs.given_costs,
        prices,
        list_all=all,
        tolerance=allowance,
        time_limit=time_limit,
    )
    view = ReductView(inputs, found, price_file.name if price_file else None, allowance, all, time_limit)
    return Result(view.document(), inputs.paths)


def _check(
    keep: Keep, has_costs: bool, has_thresholds: bool, tolerance: Amount | None, time_limit: float
) -> None:
    if keep not in get_args(Keep):
        raise UsageError(f"--keep takes one of {listed(get_args(Keep))}, not '{keep}'.")
    if has_costs and has_thresholds:
        raise UsageError("Give either --costs FILE, or --alpha and --beta.")
    if keep != "positive-region" and not (has_costs or (keep == "decisions" and has_thresholds)):
        raise UsageError(
            f"--keep {keep} needs --costs FILE.", "twd costs --for TABLE writes one to start from."
        )
    if tolerance is not None and keep != "cost":
        raise UsageError(f"--tolerance goes with --keep cost, not {keep}.")
    if str(tolerance).strip().endswith("%"):
        raise UsageError(f"--tolerance is a cost per row, such as 0.05, not a share ({tolerance}).")
    if not time_limit >= 0:
        raise UsageError(f"--time-limit is in seconds, from 0 up, not {time_limit}.")
