"""A table made ready to learn from, as `fit` and `evaluate` both need it."""

from dataclasses import replace

from twd_cli.api.inputs import Inputs
from twd_cli.api.roles import positive_class
from twd_cli.core.counts import Counts, rarer_of_two
from twd_cli.core.row_hashes import in_own_order
from twd_cli.errors import InputError
from twd_cli.learn.bins import learn_cuts
from twd_cli.learn.copies import Copies
from twd_cli.options import FitOptions
from twd_cli.reading.counting.decision_table import DecisionTable
from twd_cli.words import counted, quoted


def training_table(inputs: Inputs, table: DecisionTable) -> DecisionTable:
    table = replace(table, counts=_without_copies(inputs, table))
    _refuse_numbering(table)
    return replace(table, counts=in_own_order(table.counts))


def named_positive(inputs: Inputs, counts: Counts) -> int | None:
    options = inputs.options
    return positive_class(
        options.get("positive"), counts.classes, counts.class_sizes, options.get("values") == "exact"
    )


def fit_options(inputs: Inputs, counts: Counts) -> FitOptions:
    options, named = inputs.options, named_positive(inputs, counts)
    positive = rarer_of_two(counts.class_sizes) if named is None else named
    return FitOptions(
        options.get("method", "auto"), options.get("bins", "auto"), options.get("seed") or 0, positive
    )


def _without_copies(inputs: Inputs, table: DecisionTable) -> Counts:
    copies = Copies.none(table.counts) if table.roles.count else Copies.of(table.counts)
    if not copies.extra_rows:
        return table.counts
    found = f"{counted(copies.extra_rows, 'row')} of {table.counts.rows:,} are copies of others"
    if inputs.options.get("keep_repeats"):
        inputs.notes.append(f"{found}; a row's copies stay in one fold.")
        return copies.kept_together()
    inputs.notes.append(f"{found}, so each row was counted once. --keep-repeats counts them all.")
    return copies.once


def _refuse_numbering(table: DecisionTable) -> None:
    """In a file that is sorted by class, a numbering of the rows tells the class, but only of those rows."""
    counts = table.counts
    cuts = learn_cuts(counts.project(table.roles.rising), "auto") if len(counts.attributes) > 1 else {}
    for name in (name for name, found in cuts.items() if len(found)):
        raise InputError(
            f"{table.reader.name}: {quoted(name)} rises down the file, and a model would lean on it.",
            f"If it numbers the rows, use --id {name}. If it is a measurement, use --number {name}.",
        )
