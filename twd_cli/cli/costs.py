"""twd costs"""

from typing import Any

import click

import twd_cli
from twd_cli.cli import options
from twd_cli.cli.deliver import delivers
from twd_cli.errors import UsageError


@options.command("Read a cost file back in words, or write one to start from.")
@click.argument("file", required=False, type=options.FILE)
@options.general("--priors A=0.9,B=0.1", "Also give the threshold on the likelihood ratio.")
@options.at_option
@options.flag("A new file", "--for TABLE", "Write costs for this table's classes.", type=options.FILE)
@options.flag("A new file", "--error COST", "The cost of any mistake.", default="5", show_default=True)
@options.flag("A new file", "--defer-cost COST", "The cost of deferring.", default="1", show_default=True)
@options.table_options
@delivers(["summary", "matrix", "acceptance", "bands", "surfaces"], csv_with="for")
def costs(error: str, defer_cost: str, file: str | None = None, **flags: Any) -> "twd_cli.Result":
    """\b
    Example: twd costs m0.csv
             twd costs --for table.csv -o costs.csv

    Gives α, β and γ where they exist, the probability at which each class is accepted, the decision
    surfaces, and any action that can never be chosen.
    """
    table = flags.pop("for", None)
    if file is not None and table is None:
        return twd_cli.costs(file, **flags)
    if file is None and table is not None and not {"priors", "at"} & set(flags):
        return twd_cli.costs_for(table, error=error, defer_cost=defer_cost, **flags)
    raise UsageError(
        "Give either a cost FILE to read (with --priors or --at if you like), or --for TABLE to write one."
    )
