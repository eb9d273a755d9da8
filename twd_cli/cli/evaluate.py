"""twd evaluate"""

from typing import Any

import click

import twd_cli
from twd_cli.cli import options
from twd_cli.cli.deliver import delivers, gate_options
from twd_cli.cli.fit import learning_options


@options.command("Measure the cost on held-out rows, beside the baselines.")
@options.tables_argument
@click.option(
    "--folds", type=click.IntRange(2), metavar="N", help="Folds of cross-validation.  [default: 10]"
)
@click.option("--model", type=options.FILE, metavar="FILE", help="Score this saved model instead.")
@click.option("--actions", metavar="COL", help="Score the actions in this column instead.")
@options.capacity_option
@learning_options
@options.costs_option()
@options.test_costs_option
@options.cost_file_options
@options.table_options
@gate_options
@delivers(["summary", "baselines", "confusion", "reliability"])
def evaluate(**flags: Any) -> "twd_cli.Result":
    """\b
    Example: twd evaluate past.csv --costs costs.csv --max-cost 0.4

    Fits a model on all folds but one, bins included, and prices its decisions on the fold left out.
    With --model, give it rows that the model was not fitted on. With --test-costs, a plan's total
    cost is set beside no tests, all tests and the best fixed set.

    --max-cost tests the held-out cost per row, so CI can block a worse model.
    """
    return twd_cli.evaluate(**flags)
