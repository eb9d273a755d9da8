"""From a command's Result to stdout or a file, with notes and gate verdicts on stderr."""

import os
import re
import shutil
import sys
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import wraps
from typing import TYPE_CHECKING, Any, BinaryIO

import click

from twd_cli.cli.options import FILE, Command, Decorator, amount, flag, together
from twd_cli.cli.progress import progress_bar
from twd_cli.errors import UsageError
from twd_cli.render.formats import FORMATS, Screen, check_format, check_sections, format_of, render
from twd_cli.words import printable

if TYPE_CHECKING:
    from twd_cli.api.result import Result

GATE_FAILED = 3
GATES = ("max_cost", "max_deferral", "max_conflicts")
_CONTROLS = re.compile(rb"[\x00-\x08\x0b-\x1f\x7f]|\xc2[\x80-\x9f]")


@dataclass(frozen=True)
class Request:
    """What the user asked to see. A command can look at it through `request()`."""

    format: str
    path: str | None
    show: tuple[str, ...]
    limit: int | None
    quiet: bool

    @property
    def for_people(self) -> bool:
        return self.format not in ("csv", "json")

    @property
    def is_one_pass(self) -> bool:
        """Whether rows are wanted before their totals or not at all, so that stdin need not be kept."""
        return not self.for_people and "rows" not in self.show[1:]


def request() -> Request:
    return click.get_current_context().ensure_object(dict)["request"]  # type: ignore[no-any-return]


def _share(ctx: click.Context, param: click.Parameter, value: str | None) -> Any:
    share = amount(ctx, param, value)
    if share is not None and not 0 <= share <= 1:
        raise UsageError(f"--max-deferral is a share of the rows, such as 0.1 or 10%, not {value}.")
    return share


gate_options = together(
    flag(
        "Gates (exit 3)",
        "--max-cost",
        metavar="COST",
        callback=amount,
        help="The most that a new row may cost.",
    ),
    flag(
        "Gates (exit 3)",
        "--max-deferral",
        metavar="SHARE",
        callback=_share,
        help="The largest share of rows deferred.",
    ),
    flag(
        "Gates (exit 3)",
        "--max-conflicts",
        metavar="ROWS",
        type=click.IntRange(0),
        help="The most rows in conflict.",
    ),
)


def delivers(
    sections: Sequence[str],
    default_format: str = "table",
    output_flag: bool = True,
    csv_with: str | None = None,
) -> Decorator:
    """Give a function that returns a Result the output flags, and write what it returns.

    It goes last, just above the function. Without `output_flag`, the command has its own use for -o.
    `csv_with` names an argument that makes CSV the default format.
    """
    target = flag(
        "Output",
        "-o",
        "--output",
        type=FILE,
        metavar="FILE",
        help="Write here; the extension implies the format.",
    )
    options = together(
        flag(
            "Output",
            "--format",
            type=click.Choice(FORMATS),
            metavar="FORMAT",
            help=f"{', '.join(FORMATS)}.  [default: {default_format}]",
        ),
        *[target] * output_flag,
        flag("Output", "--show", metavar="SECTION,…", multiple=True, help=f"Any of: {', '.join(sections)}."),
        flag(
            "Output",
            "--limit",
            type=click.IntRange(0),
            metavar="N",
            help="Rows of a long table for people; 0 for all.  [default: 20]",
        ),
        flag("Output", "-q", "--quiet", is_flag=True, help="No notes or progress."),
    )

    def decorate(function: Command) -> Command:
        @wraps(function)
        def run(format: str | None, show: Sequence[str], limit: int | None, quiet: bool, **rest: Any) -> None:
            path = rest.pop("output") if output_flag else None
            path = None if path == "-" else path
            names = tuple(dict.fromkeys(name.strip() for names in show for name in names.split(",")))
            check_sections(names, sections)
            usual = "csv" if rest.get(csv_with or "") else default_format
            asked = Request(format or (path and format_of(path)) or usual, path, names, limit, quiet)
            check_format(asked.format)
            gates = {gate: limit for gate in GATES if (limit := rest.pop(gate, None)) is not None}
            click.get_current_context().ensure_object(dict)["request"] = asked
            with progress_bar(quiet) as hide_progress:
                result = function(**rest)
                if result is None:
                    return
                for gate in gates:
                    result.gauge(gate)
                note(result.notes, quiet)
                _write(result, asked, rest.get("jobs"), hide_progress)
                note(result.document.late_notes(), quiet)
                if asked.format == "csv":
                    note(result.document.afterword(), quiet)
                verdicts = result.check(**gates)
            for verdict in verdicts:
                if not (quiet and verdict.passed):
                    click.echo(str(verdict), err=True)
            if not all(verdict.passed for verdict in verdicts):
                sys.exit(GATE_FAILED)

        return options(run)

    return decorate


def note(notes: Iterable[str], quiet: bool) -> None:
    for text in () if quiet else notes:
        click.echo(f"Note: {printable(text)}", err=True)


def _write(result: "Result", asked: Request, jobs: int | None, hide_progress: Command) -> None:
    on_terminal = asked.path is None and sys.stdout.isatty()
    sized = on_terminal or "COLUMNS" in os.environ
    screen = Screen(max(shutil.get_terminal_size().columns, 20), on_terminal) if sized else Screen()
    with opened(asked.path, result.inputs) as file:
        for chunk in render(result.document, asked.format, asked.show, asked.limit, screen, jobs):
            if on_terminal:
                hide_progress()
                if not asked.for_people:  # CSV and JSON are exact, but a terminal would obey what they hold
                    chunk = _CONTROLS.sub(lambda found: b"\\u%04x" % found[0][-1], chunk)
            file.write(chunk)


def opened(path: str | None, inputs: Iterable[str]) -> AbstractContextManager[BinaryIO]:
    from twd_cli.files.output import replacing

    if path is not None:
        return replacing(path, inputs)
    # A buffer of its own, so that a failure to write shows here and is not tried again on exit.
    return open(sys.stdout.fileno(), "wb", closefd=False)
