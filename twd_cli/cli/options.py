"""The flags that commands share. Each has the name of the Python function's argument."""

from collections.abc import Callable
from typing import Any

import click

from twd_cli.amounts import as_amount
from twd_cli.errors import UsageError

Command = Callable[..., Any]
Decorator = Callable[[Command], Command]

# Files are checked when they are read, so that a missing one is bad input and not wrong usage.
FILE = click.Path(readable=False, allow_dash=True)


class Flag(click.Option):
    """An option that --help lists under a heading."""

    def __init__(self, *args: Any, heading: str, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.heading = heading


class Grouped(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        headings: dict[str, list[tuple[str, str]]] = {"Options": []}
        for param in self.get_params(ctx):
            if isinstance(param, click.Option) and (record := param.get_help_record(ctx)):
                headings.setdefault(param.heading if isinstance(param, Flag) else "Options", []).append(
                    record
                )
        for heading, records in headings.items():
            with formatter.section(heading):
                formatter.write_dl(records, col_max=24)


def command(summary: str) -> Callable[[Command], click.Command]:
    """A command with its line in `twd --help`. Its docstring opens with an example."""
    return click.command(cls=Grouped, short_help=summary)


def flag(heading: str, *names: str, **settings: Any) -> Decorator:
    return click.option(*names, cls=Flag, heading=heading, **settings)


def together(*decorators: Decorator) -> Decorator:
    def apply(function: Command) -> Command:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


def amount(ctx: click.Context, param: click.Parameter, value: str | None) -> Any:
    """A callback that reads 0.25, 1/4 or 25% exactly."""
    return None if value is None else as_amount(value, param.name or "")


def _bins(ctx: click.Context, param: click.Parameter, value: str | None) -> str | int | None:
    if value in (None, "none", "auto"):
        return value
    if not (value and value.isdecimal() and 2 <= int(value) <= 10**6):
        raise UsageError(f"--bins takes none, auto, or a number of bins from 2 up, not '{value}'.")
    return int(value)


def bins_option(default: str | None) -> Decorator:
    return flag(
        "Columns",
        "--bins",
        default=default,
        show_default=True,
        metavar="none|auto|N",
        callback=_bins,
        help="Cut numbers into intervals: by MDL (auto), or into N bins of equal frequency.",
    )


def costs_option(required: bool = False) -> Decorator:
    return flag("Costs", "--costs", type=FILE, metavar="FILE", required=required, help="The cost matrix.")


test_costs_option = flag(
    "Costs",
    "--test-costs",
    type=FILE,
    metavar="FILE",
    help="Each attribute's price: test,price[,group,price_in_group].",
)

tables_argument = click.argument("table", nargs=-1, required=True, type=FILE, metavar="TABLE...")

threshold_options = together(
    flag(
        "Costs", "--alpha", metavar="A", help="In place of costs: accept a class at this probability or more."
    ),
    flag("Costs", "--beta", metavar="B", help="With --alpha: reject a class at this probability or less."),
)

cost_file_options = together(
    flag(
        "Costs", "--cost-rows", type=click.Choice(["true", "action"]), help="What the cost file's rows are."
    ),
    flag("Costs", "--defer", metavar="ACTION", help="The action that hands a row to a person."),
    flag(
        "Costs", "--cost-encoding", metavar="NAME", help="The encoding of cost and price files, if not UTF-8."
    ),
)

column_options = together(
    flag("Columns", "--decision", metavar="COL", help="The column of true classes.  [default: the last]"),
    flag("Columns", "--attributes", metavar="A,B", help="Use only these columns as attributes."),
    flag("Columns", "--ignore", metavar="A,B", default="", help="Leave these columns out."),
    flag("Columns", "--id", metavar="COL|none", help="The column of row names.  [default: found]"),
    flag(
        "Columns", "--count", metavar="COL", help="The column that says how many rows each line stands for."
    ),
    flag(
        "Columns",
        "--text",
        metavar="A,B",
        default="",
        help="Read these as text, so that 3.1 and 3.10 differ.",
    ),
    flag("Columns", "--skip-unlabelled", is_flag=True, help="Leave out rows with no class."),
)

truth_options = together(
    flag("Columns", "--decision", metavar="COL", help="The column of true classes, if there is one."),
    flag(
        "Columns", "--skip-unlabelled", is_flag=True, help="Decide rows with no class, but do not price them."
    ),
)

reading_options = together(
    flag("Reading", "--delimiter", metavar="CHAR", help="A character, tab or space.  [default: found]"),
    flag("Reading", "--decimal", type=click.Choice([".", ","]), help="The mark in numbers such as 1.000."),
    flag(
        "Reading",
        "--encoding",
        metavar="NAME",
        help="Such as gb18030, big5, cp1252 or utf-16.  [default: utf-8]",
    ),
    flag("Reading", "--header/--no-header", default=None, help="With no header, the columns are c1, c2, …"),
    flag("Reading", "--skip", type=click.IntRange(0), metavar="N", help="The lines above the header."),
    flag("Reading", "--sheet", metavar="NAME", help="The sheet of a workbook.  [default: the first]"),
    flag(
        "Reading",
        "--values",
        type=click.Choice(["fold", "exact"]),
        help="Whether Sunny and sunny are one value.",
    ),
)

capacity_option = click.option(
    "--capacity",
    metavar="10%|N",
    help="Defer at most this share or number of rows: those where it saves most.",
)

jobs_option = flag(
    "Scale", "--jobs", type=click.IntRange(1, 256), metavar="N", help="Threads.  [default: one a core]"
)

scheduler_option = flag(
    "Scale", "--scheduler", metavar="ADDRESS|local", help="Count the rows on a Dask cluster."
)

# Everything that says how a decision table is read: TableOptions, but for those of the cost file.
table_options = together(column_options, reading_options, jobs_option, scheduler_option)
