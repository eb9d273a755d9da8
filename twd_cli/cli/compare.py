"""twd compare"""

from typing import Any

import twd_cli
from twd_cli.cli import options
from twd_cli.cli.deliver import delivers


@options.command("Set rules or cost files side by side, or sweep one cost.")
@options.tables_argument
@options.general("--vary ACTION=FROM:TO:STEPS", "Sweep this action's cost, as in BND=0.5:4:8.")
@options.costs("--costs FILE", "A cost matrix; may be repeated.", multiple=True)
@options.threshold_options
@options.bins_option(default="none")
@options.table_options
@delivers(["summary", "rules", "sweep", "flips"])
def compare(**flags: Any) -> "twd_cli.Result":
    """\b
    Example: twd compare table.csv --costs m0.csv --costs zhou.csv --costs yao.csv

    Each rule's conflicts, redundant statements, deferrals and parameters, and its cost on one common
    matrix: the first file with the deferment rule. Exactly one POS accepts; anything else defers.

    --vary sets a deferral's cost for every class, or another action's cost wherever it is the wrong one.
    """
    return twd_cli.compare(**flags)
