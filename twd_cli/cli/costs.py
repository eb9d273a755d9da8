"""twd costs"""

from typing import Any

import click

import twd_cli
from twd_cli.cli import options
from twd_cli.cli.deliver import delivers
from twd_cli.errors import UsageError


@options.command("Read a cost file back in words, or write one to start from.")
@click.argument("file", required=False, type=options.FILE)
@click.option("--priors", metavar="A=0.9,B=0.1", help="Also give the threshold on the likelihood ratio.")
@options.flag(
    "A new file",
    "--for",
    "table",
    type=options.FILE,
    metavar="TABLE",
    help="Write costs for this table's classes.",
)
@options.flag(
    "A new file", "--error", metavar="COST", default="5", show_default=True, help="The cost of any mistake."
)
@options.flag(
    "A new file",
    "--defer-cost",
    metavar="COST",
    default="1",
    show_default=True,
    help="The cost of deferring.",
)
@options.cost_file_options
@options.table_options
@delivers(["summary", "matrix", "acceptance", "surfaces"], csv_with="table")
def costs(
    file: str | None, table: str | None, priors: str | None, error: str, defer_cost: str, **flags: Any
) -> "twd_cli.Result":
    """\b
    Example: twd costs m0.csv
             twd costs --for table.csv -o costs.csv

    Gives α, β and γ where they exist, the probability at which each class is accepted, the decision
    surfaces, and any action that can never be chosen.
    """
    if file is not None and table is None:
        return twd_cli.costs(file, priors=priors, **flags)
    if file is None and table is not None and priors is None:
        return twd_cli.costs_for(table, error=error, defer_cost=defer_cost, **flags)
    raise UsageError(
        "Give either a cost FILE to read (with --priors if you like), or --for TABLE to write one."
    )
