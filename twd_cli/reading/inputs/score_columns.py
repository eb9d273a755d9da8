"""Which column holds each class's numbers, in a file of scores or likelihoods."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from twd_cli.core.arrays import Floats
from twd_cli.errors import InputError, UsageError
from twd_cli.reading.cells.numbers import ANY_NUMBER, as_floats, matches, spell_missing, with_point
from twd_cli.reading.cells.values import is_missing, label_keys, match_labels
from twd_cli.reading.counting.find_roles import names_rows
from twd_cli.reading.table import TableReader
from twd_cli.words import listed, quoted

PREFIXES = ("p_", "prob_", ".pred_")  # the usual ones, which are taken even for a single column
OWN_PREFIX = "twd_p_"  # twd's own output, read again
NAME_THEM = "Name each class's column with --score CLASS=COL."


def _without(prefix: str, names: Sequence[str]) -> dict[str, str]:
    """The columns that have this prefix, and the label after it."""
    return {
        name: name[len(prefix) :] for name in names if name.lower().startswith(prefix) and name[len(prefix) :]
    }


def _candidates(table: TableReader, labels: Sequence[str], truth: str | None) -> list[list[str]]:
    """[label] the columns that could hold its numbers."""
    names = [name for name in table.names if name != truth]

    def under(prefixes: Iterable[str]) -> list[list[str]]:
        found: list[list[str]] = [[] for _ in labels]
        for prefix in prefixes:
            columns = _without(prefix, names)
            for name, place in zip(
                columns, match_labels(list(columns.values()), labels, table.exact), strict=True
            ):
                if place is not None:
                    found[place].append(name)
        return found

    usual = under(["", *PREFIXES])
    if sum(map(bool, usual)) < min(len(labels), 2):
        # Any other prefix must be shared, as one column alone might end that way by chance.
        prefixes = Counter(
            prefix for label in labels for prefix in _before(label, names) if prefix != OWN_PREFIX
        )
        shared = [prefix for prefix, times in prefixes.items() if 1 < times == max(prefixes.values())]
        usual = under(shared) if shared else usual
    return [found or own for found, own in zip(usual, under([OWN_PREFIX]), strict=True)]


def _before(label: str, names: Sequence[str]) -> set[str]:
    return {
        name.lower().removesuffix(label.lower()) for name in names if name.lower().endswith(label.lower())
    }


def scored_labels(table: TableReader, labels: Sequence[str], truth: str | None) -> list[str]:
    """Those of these labels that have a column."""
    distinct = list(dict(zip(label_keys(labels), labels, strict=True)).values())
    return [
        label for label, names in zip(distinct, _candidates(table, distinct, truth), strict=True) if names
    ]


def classes_from_header(table: TableReader, truth: str | None) -> list[str]:
    """For thresholds and Yao's costs, which name no classes."""
    names = [name for name in table.names if name != truth]
    for prefix in (*PREFIXES, OWN_PREFIX):
        if labels := [label for label in _without(prefix, names).values() if prefix + label != ".pred_class"]:
            break
    else:
        plain = [name for name in names if not names_rows(name)]
        labels = [name for name in plain if _first_numbers(table, name) is not None]
        prefixes = {re.sub(r"[^\W_]*$", "", label) for label in labels}  # up to the last separator
        if len(prefixes) == 1 < len(labels):
            labels = [label.removeprefix(*prefixes) for label in labels]
    if not labels:
        raise InputError(f"{table.name} has no column of probabilities.", "Name the classes with --classes.")
    return labels if len(labels) > 1 else [*labels, f"not {labels[0]}"]


def class_columns(
    table: TableReader, classes: Sequence[str], truth: str | None, one_is_enough: bool
) -> list[str | None]:
    """[class] its column."""
    found = _candidates(table, classes, truth)
    taken = {truth, ".pred_class", *(name for names in found for name in names)}
    # The rest of the probability can go to the other class only if no further column could hold some of it.
    prefixes = [prefix for prefix in PREFIXES if any(_without(prefix, names) for names in found)]
    strays = [name for prefix in prefixes for name in _without(prefix, table.names) if name not in taken]
    for label, names in zip(classes, found, strict=True):
        if len(names) > 1:
            raise InputError(
                f"{table.name}: the class {quoted(label)} has two columns, {listed(names)}.", NAME_THEM
            )
        if not names and not (one_is_enough and len(classes) == 2 and any(found) and not strays):
            raise InputError(
                f"{table.name} has no column for the class {quoted(label)}.",
                f"Call it {label}, {', '.join(prefix + label for prefix in PREFIXES)}.",
                f"Its columns: {listed(table.names)}",
                NAME_THEM,
            )
    if len(lone := [name for names in found for name in names]) == 1:
        _refuse_truth_as_score(table, lone[0], classes, truth)
    return [names[0] if names else None for names in found]


def named_columns(table: TableReader, classes: Sequence[str], given: Mapping[str, str]) -> list[str | None]:
    """[class] its column, as --score names them. Of two classes, one is enough."""
    places = match_labels(list(given), classes, table.exact)
    if None in places or len(set(places)) < len(places) or len(places) < len(classes) - (len(classes) == 2):
        raise UsageError(
            "--score must name each class once, or one of two.", f"The classes: {listed(classes)}"
        )
    columns = dict(zip(places, given.values(), strict=True))
    return [table.column(columns[k], "--score") if k in columns else None for k in range(len(classes))]


def _first_numbers(table: TableReader, name: str) -> Floats | None:
    """Those of the column's first cells, if all that are filled are numbers."""
    cells = table.head.cells(name)[:1000]
    cells = cells.filter(~(np.asarray(is_missing(cells)) | spell_missing(cells)))
    return as_floats(with_point(cells, "either")) if len(cells) and matches(cells, ANY_NUMBER).all() else None


def _refuse_truth_as_score(table: TableReader, lone: str, classes: Sequence[str], truth: str | None) -> None:
    """A column named like a class that holds only 0 and 1 may say whether the row is of that class."""
    own = _first_numbers(table, lone)
    if own is None or match_labels([lone], classes) == [None] or not np.isin(own, (0, 1)).all():
        return
    numbers = {name: _first_numbers(table, name) for name in table.names if name not in (lone, truth)}
    likely = [
        name
        for name, x in numbers.items()
        if x is not None and 0 <= x.min() <= x.max() <= 1 and (x % 1).any()
    ]
    if likely:
        raise InputError(
            f"{table.name}: {quoted(lone)} holds only 0 and 1, so it may be the truth and not a probability.",
            f"{NAME_THEM} These look like probabilities: {listed(likely, 8)}",
        )
