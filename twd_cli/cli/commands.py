"""The `twd` command, and the way from errors to exit codes."""

import os
import sys
from typing import Any, NoReturn

import click

from twd_cli.cli.bayes import bayes
from twd_cli.cli.classify import classify
from twd_cli.cli.compare import compare
from twd_cli.cli.costs import costs
from twd_cli.cli.decide import decide
from twd_cli.cli.evaluate import evaluate
from twd_cli.cli.explain import explain
from twd_cli.cli.export import export
from twd_cli.cli.fit import fit
from twd_cli.cli.monitor import monitor
from twd_cli.cli.predict import predict
from twd_cli.cli.reduct import reduct
from twd_cli.cli.sequential import sequential
from twd_cli.errors import TwdError
from twd_cli.words import printable

CLOSED_PIPE = 141

COMMANDS = [
    classify,
    compare,
    costs,
    bayes,
    decide,
    fit,
    predict,
    explain,
    evaluate,
    export,
    monitor,
    reduct,
    sequential,
]


class Twd(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except TwdError as error:
            _fail(error.exit_code, *error.args)
        except MemoryError:
            _fail(
                1,
                "There is not enough memory.",
                "It grows with the groups: try fewer --attributes, or --bins.",
            )
        except BrokenPipeError:  # click would exit with 1, and wait for threads that are still working
            os._exit(CLOSED_PIPE)
        except OSError as error:
            _fail(1, f"{error.filename or 'The output cannot be written'}: {error.strerror or error}.")


@click.group(
    cls=Twd,
    commands=COMMANDS,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="twd-cli", prog_name="twd")
def twd() -> None:
    """\b
    Example: twd classify table.csv --costs m0.csv

    Decide where mistakes have different prices and asking a person is an option: count the rows, weigh
    the counts by the costs, take the cheapest action.

    Exit codes: 0 done, 1 bad input, 2 wrong usage, 3 a gate failed.
    """


def _fail(code: int, problem: str, *details: str) -> NoReturn:
    click.echo("\n  ".join(map(printable, [f"Error: {problem}", *details])), err=True)
    sys.exit(code)
