"""twd monitor"""

from typing import Any

import twd_cli
from twd_cli.cli import options
from twd_cli.cli.deliver import delivers, drift_gate_options


@options.command("Set a new batch beside a model's training rows.")
@options.tables_argument
@options.general("--model FILE", "What twd fit saved.", required=True)
@options.general("--by COL", "A line for each month of a date, or each value.")
@options.costs_option()
@options.row_options
@options.attribute_options
@drift_gate_options
@delivers(["summary", "drift", "score", "actions", "periods"])
def monitor(**flags: Any) -> "twd_cli.Result":
    """\b
    Example: twd monitor january.csv --model model.json --max-psi 0.25

    For each attribute and for the score: the population stability index, the shares missing, unseen and
    out of range, and where the rows moved. Then the actions and the expected cost, then and now; and with
    --decision, the real cost.
    """
    return twd_cli.monitor(**flags)
