"""twd fit"""

from typing import Any

import twd_cli
from twd_cli.cli import options
from twd_cli.cli.deliver import delivers

MODEL_SECTIONS = [
    "summary",
    "card",
    "terms",
    "cutoffs",
    "lengths",
    "weights",
    "rules",
    "tree",
    "plan",
    "tests",
]


@options.command("Learn a model that decides new rows.")
@options.tables_argument
@options.general("-o --output FILE", "Where to save the model.", required=True)
@options.learning_options
@options.costs_option(required=True)
@options.test_costs_option
@options.table_options
@delivers(MODEL_SECTIONS, output_flag=False)
def fit(**flags: Any) -> "twd_cli.Result":
    """\b
    Example: twd fit past.csv --costs costs.csv -o model.json

    Learns each class's probability from past cases, and prints the model. There is nothing to tune, and
    numbers are binned unless --bins is none. The costs are saved with the model; twd predict can use others.

    With --test-costs it learns a plan: which test to order next, given the results so far, and when to stop.

    twd evaluate, with the same flags, gives the cost to expect.
    """
    if flags["output"] == "-":
        raise twd_cli.UsageError(
            "The model needs a file, since its description goes to stdout.", "Use -o model.json."
        )
    return twd_cli.fit(**flags)
