"""twd reduct"""

from typing import Any

import click

import twd_cli
from twd_cli.cli import options
from twd_cli.cli.deliver import delivers


@options.command("Find which attributes are needed, and which are worth their price.")
@options.tables_argument
@options.flag(
    "Search",
    "--keep WHAT",
    "One of the four above.  [default: loo-cost with costs, else positive-region]",
    type=click.Choice(["positive-region", "cost", "decisions", "loo-cost"]),
)
@options.flag("Search", "--all", "List every reduct.")
@options.flag("Search", "--tolerance COST", "With --keep cost: how much more a row may cost.")
@options.flag(
    "Search",
    "--time-limit SECONDS",
    "Then give the best so far, marked as not exact. inf never stops.",
    type=float,
    default=10,
    show_default=True,
)
@options.costs_option()
@options.test_costs_option
@options.threshold_options
@options.bins_option()
@options.table_options
@delivers(["summary", "reducts", "dropping"])
def reduct(**flags: Any) -> "twd_cli.Result":
    """\b
    Example: twd reduct table.csv --all

    A reduct keeps something that all the attributes give, and no part of it does. This prints the core,
    the smallest reduct (with --test-costs, the cheapest) and what dropping each of its attributes would cost.

    \b
    --keep positive-region  the same rows lie in groups of one class (Pawlak)
    --keep cost             the same cost per row, or at most --tolerance more
    --keep decisions        every row keeps its action
    --keep loo-cost         the least leave-one-out cost plus test prices

    The first three describe the rows given, on their exact values. loo-cost is the one for new rows, and
    bins numbers itself.
    """
    return twd_cli.reduct(**flags)
