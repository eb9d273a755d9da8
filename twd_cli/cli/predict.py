"""twd predict"""

from typing import Any

import click

import twd_cli
from twd_cli.cli import options
from twd_cli.cli.deliver import delivers, gate_options, request


@options.command("Decide new rows with a model.")
@options.tables_argument
@click.option("--model", type=options.FILE, metavar="FILE", required=True, help="What twd fit saved.")
@click.option("--explain", is_flag=True, help="Add each row's main reasons, runner-up action and margin.")
@click.option(
    "--reasons", type=click.IntRange(1, 1000), metavar="N", help="Explain with N reasons.  [default: 3]"
)
@click.option("--final", is_flag=True, help="With a plan: a missing value is a test that gave no result.")
@options.capacity_option
@options.costs_option()
@options.cost_file_options
@options.truth_options
@options.reading_options
@options.jobs_option
@gate_options
@delivers(["summary", "regions", "confusion", "rows"], default_format="csv")
def predict(**flags: Any) -> "twd_cli.Result":
    """\b
    Example: twd predict new.csv --model model.json --explain

    Passes each row through, and adds its action, risk and probabilities. Columns are matched by name, and
    values may be missing or new. --costs replaces the model's costs with no need to fit again. - is stdin.
    A plan answers TEST(<attribute>) where it needs a value that the row lacks.

    --max-cost tests the expected cost; or with --decision, the real cost, which is then reported too.
    """
    return twd_cli.predict(**flags, reread=not request().is_one_pass)
