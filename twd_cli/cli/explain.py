"""twd explain"""

from typing import Any

import click

import twd_cli
from twd_cli.cli import options
from twd_cli.cli.deliver import delivers
from twd_cli.cli.fit import MODEL_SECTIONS


@options.command("Print a model in words and tables.")
@click.argument("model", type=options.FILE)
@options.costs_option()
@options.at_option
@options.cost_file_options
@delivers(MODEL_SECTIONS)
def explain(**flags: Any) -> "twd_cli.Result":
    """\b
    Example: twd explain model.json --limit 0

    For a scorecard: the whole card, from which a person can work out every row's action.
    For a table: its if-then rules, the deferring ones included; --costs shows them under other costs.
    For a plan: its tree of tests.
    """
    return twd_cli.explain(**flags)
