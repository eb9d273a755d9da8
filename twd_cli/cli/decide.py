"""twd decide"""

from typing import Any

import click

import twd_cli
from twd_cli.cli import options
from twd_cli.cli.deliver import delivers, gate_options, request


@options.command("Add the least-risk action to any model's probabilities.")
@click.argument("scores", nargs=-1, required=True, type=options.FILE, metavar="SCORES...")
@click.option("--logits", is_flag=True, help="The scores are logits or log-probabilities.")
@click.option(
    "--calibrate", type=options.FILE, metavar="LABELLED", help="First fit a calibration on these past scores."
)
@options.capacity_option
@options.costs_option()
@options.threshold_options
@options.cost_file_options
@options.flag("Columns", "--decision", metavar="COL", help="The column of true classes, if there is one.")
@options.flag(
    "Columns", "--classes", metavar="A,B", help="The classes, where thresholds or Yao's costs name none."
)
@options.flag(
    "Columns", "--skip-unlabelled", is_flag=True, help="Decide rows with no class, but do not price them."
)
@options.reading_options
@options.jobs_option
@gate_options
@delivers(["summary", "regions", "confusion", "rows"], default_format="csv")
def decide(**flags: Any) -> "twd_cli.Result":
    """\b
    Example: twd decide scores.csv --costs costs.csv --capacity 10%

    Passes each row through, and adds its action and risk. A class's column is called <class>, p_<class>,
    prob_<class> or .pred_<class>; with two classes, one is enough. - is stdin.

    With --decision, it reports the real cost, and --max-cost tests that. Otherwise it tests the expected cost.
    """
    return twd_cli.decide(**flags, reread=not request().is_one_pass)
