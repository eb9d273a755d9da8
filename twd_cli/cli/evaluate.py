"""twd evaluate"""

from typing import Any

import twd_cli
from twd_cli.cli import options
from twd_cli.cli.deliver import delivers, gate_options


@options.command("Measure the cost on held-out rows, beside the baselines.")
@options.tables_argument
@options.general("--folds N", "Folds of cross-validation.  [default: 10]")
@options.general("--model FILE", "Score this saved model instead; a second is a challenger.", multiple=True)
@options.general("--actions COL", "Score the actions in this column instead.")
@options.general("--test-from VALUE", "With --time: one split, at this time.")
@options.general("--by COL", "The figures again for each value, or each bin of a number.")
@options.capacity_option
@options.learning_options
@options.costs_option()
@options.threshold_options
@options.test_costs_option
@options.table_options
@options.allow_unseen_option
@gate_options
@delivers(
    [
        "summary",
        "baselines",
        "actions",
        "confusion",
        "reliability",
        "periods",
        "segments",
        "challengers",
        "swaps",
    ]
)
def evaluate(**flags: Any) -> "twd_cli.Result":
    """\b
    Example: twd evaluate past.csv --costs costs.csv --max-cost 0.4

    Fits a model on all folds but one, bins included, and prices its decisions on the fold left out.
    With --model, give it rows that the model was not fitted on. With --test-costs, a plan's total
    cost is set beside no tests, all tests and the best fixed set.

    --max-cost tests the held-out cost per row, so CI can block a worse model.
    """
    return twd_cli.evaluate(**flags)
