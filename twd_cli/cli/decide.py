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
@options.truth_options
@options.flag(
    "Columns", "--classes", metavar="A,B", help="The classes, where thresholds or Yao's costs name none."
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

    --max-cost tests the expected cost; or with --decision, the real cost, which is then reported too.
    """
    return twd_cli.decide(**flags, reread=not request().is_one_pass)
