"""twd sequential"""

from typing import Any

import click

import twd_cli
from twd_cli.cli import options
from twd_cli.cli.deliver import delivers, gate_options


@options.command("Decide in stages: only the rows still undecided take the next tests.")
@options.tables_argument
@options.flag("Stages", "--stages A/B,C/D", "Each stage's tests.  [default: twd picks an order]")
@options.flag(
    "Stages",
    "--pass-on ROWS",
    "deferred: the rows that a stage defers. worthwhile: those for which going on saves more than it "
    "costs.  [default: deferred, if an action defers]",
    type=click.Choice(["deferred", "worthwhile"]),
)
@options.costs_option()
@options.costs("--alpha A/B/…", "Accept at this probability or more; one for all stages, or one each.")
@options.costs("--beta A/B/…", "Reject at this probability or less. A stage with α = β is two-way.")
@options.test_costs_option
@options.bins_option(default="none")
@options.table_options
@gate_options
@delivers(["summary", "stages", "rows"])
def sequential(**flags: Any) -> "twd_cli.Result":
    """\b
    Example: twd sequential table.csv --costs m0.csv --stages a1/a2,a3/a4

    Each stage groups its rows by the tests so far, decides what it can, and passes its deferred rows on.
    A row pays only for the tests that it reaches. This describes the table given; for a plan to use on
    new rows, see twd fit --test-costs.

    --max-cost tests the leave-one-out cost, test prices included.
    """
    return twd_cli.sequential(**flags)
