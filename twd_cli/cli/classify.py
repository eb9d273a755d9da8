"""twd classify"""

from typing import Any

import twd_cli
from twd_cli.cli import options
from twd_cli.cli.deliver import delivers, gate_options


@options.command("Group a table's rows, and give each group its least-risk action.")
@options.tables_argument
@options.costs_option()
@options.threshold_options
@options.bins_option(default="none")
@options.weight_option
@options.table_options
@gate_options
@delivers(["summary", "regions", "groups", "membership", "risk", "conflicts", "approximations", "rows"])
def classify(**flags: Any) -> "twd_cli.Result":
    """\b
    Example: twd classify table.csv --costs m0.csv

    Rows that are equal on the attributes form a group. Each group's class counts are weighed by the costs,
    and it takes the action of least risk. The cost file's header picks the rule: deferment, min-risk, zhou
    or yao. TABLE is CSV, TSV, Parquet or a workbook; - is stdin.

    --max-cost tests the leave-one-out cost, which is the one to expect on new rows.
    """
    return twd_cli.classify(**flags)
