"""twd bayes"""

from typing import Any

import click

import twd_cli
from twd_cli.cli import options
from twd_cli.cli.deliver import delivers


@options.command("Decide from priors and likelihoods, showing each step.")
@click.argument("likelihoods", type=options.FILE)
@options.general("--priors A=0.9,B=0.1", "Each class's prior; 1/3 is valid.", required=True)
@options.general("--log", "The cells are natural logarithms of the likelihoods.")
@options.costs_option()
@options.reading_options
@delivers(["summary", "observations", "discriminants"])
def bayes(**flags: Any) -> "twd_cli.Result":
    """\b
    Example: twd bayes cells.csv --priors normal=0.9,abnormal=0.1 --costs cell-costs.csv

    LIKELIHOODS has a column for each class and a row for each observation. Shows prior × likelihood, the
    evidence, the posterior, each action's risk, and the least-risk action beside the least-error one.
    Without --costs, every mistake costs 1.
    """
    return twd_cli.bayes(**flags)
