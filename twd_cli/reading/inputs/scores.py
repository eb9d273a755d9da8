"""Files with a column of numbers for each class: a model's scores, or likelihoods."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from twd_cli.amounts import as_fraction
from twd_cli.core.arrays import Bools, Floats, Ints, Texts
from twd_cli.core.batch import Batch, Place
from twd_cli.core.bayes import softmax
from twd_cli.core.counts import Column
from twd_cli.errors import InputError
from twd_cli.reading.cells.numbers import (
    ANY_NUMBER,
    NOT_A_NUMBER,
    DecimalMarks,
    as_floats,
    as_numeric,
    is_number,
    matches,
)
from twd_cli.reading.cells.tidy import has_cells
from twd_cli.reading.cells.values import label_keys, match_labels, name_key, narrow_digits
from twd_cli.reading.counting.find_roles import ROW_NAME_HEADINGS
from twd_cli.reading.counting.raw_counts import no_class
from twd_cli.reading.table import TableReader
from twd_cli.words import MISSING, counted, figure, listed, quoted

PREFIXES = ("p_", "prob_", ".pred_")
OWN_PREFIX = "twd_p_"  # twd's own output, read again
FLOAT_NOISE = 1e-6  # a sum this near to 1 is left as it is
ROUNDING = 1e-3
MOST_ROUNDING = 0.05


def _without(prefix: str, names: Sequence[str]) -> dict[str, str]:
    """The columns that have this prefix, and the label after it."""
    return {
        name: name[len(prefix) :] for name in names if name.lower().startswith(prefix) and name[len(prefix) :]
    }


def _candidates(table: TableReader, labels: Sequence[str], truth: str | None) -> list[list[str]]:
    """[label] the columns that could hold its numbers."""
    names = [name for name in table.names if name != truth]
    found: list[list[str]] = [[] for _ in labels]
    for prefix in ("", *PREFIXES, OWN_PREFIX):
        columns = _without(prefix, names)
        places = match_labels(list(columns.values()), labels, table.exact)
        for name, place in zip(columns, places, strict=True):
            if place is not None and not (prefix == OWN_PREFIX and found[place]):
                found[place].append(name)
    return found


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
        plain = [name for name in names if not ROW_NAME_HEADINGS.fullmatch(name_key(name))]
        labels = [name for name in plain if as_numeric(table.head.cells(name)[:100]) is not None]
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
                f"{table.name}: the class {quoted(label)} has two columns, {listed(names)}.", "Rename one."
            )
        if not names and not (one_is_enough and len(classes) == 2 and any(found) and not strays):
            raise InputError(
                f"{table.name} has no column for the class {quoted(label)}.",
                f"Call it {label}, {', '.join(prefix + label for prefix in PREFIXES)}.",
                f"Its columns: {listed(table.names)}",
            )
    return [names[0] if names else None for names in found]


def read_numbers(batch: Batch, name: str, marks: DecimalMarks) -> tuple[Floats, Texts]:
    """The column's numbers, NaN where there is none; and its cells as plain decimals."""
    cells = batch.cells(name)
    try:
        return as_floats(cells), cells
    except pa.ArrowInvalid:
        column = Column.of(name, narrow_digits(cells))
    numeric = matches(column.values, ANY_NUMBER)
    plain = marks.plain(pc.if_else(numeric, column.values, None))
    others = pa.array(map(_fraction_or_percentage, column.values.filter(~numeric).to_pylist()), pa.float64())
    plain = pc.replace_with_mask(plain, pa.array(~numeric), others.cast(pa.string()))
    return as_floats(plain)[column.codes], plain.take(column.codes)


def _fraction_or_percentage(text: str) -> float | None:
    number = as_fraction(text.removesuffix("%").replace(",", ".") if text.endswith("%") else text)
    return None if number is None else float(number / 100 if text.endswith("%") else number)


def refuse_cells(batch: Batch, names: Sequence[str], wrong: Bools, problem: str, fix: str) -> None:
    """Stop at the first wrong cell, if any. `wrong` is [row, column]."""
    if wrong.any():
        row, column = divmod(int(wrong.argmax()), len(names))
        text = batch.cells(names[column])[row].as_py()
        raise InputError(
            f"{batch.place(row)}, column {quoted(names[column])}: "
            f"{quoted(text) if text else 'an empty cell'} {problem}.",
            fix,
        )


@dataclass(frozen=True, eq=False)
class ScoreFile:
    table: TableReader
    classes: tuple[str, ...]
    columns: Sequence[str | None]
    logits: bool

    def probabilities(self, batch: Batch) -> tuple[Floats, list[Texts | None]]:
        """[row, class]; and each class's column as text, where the file's own cells are that."""
        names = [name for name in self.columns if name is not None]
        # No score is in the thousands, so whichever mark it has is the decimal one.
        marks = DecimalMarks(self.table.name, self.table.delimiter, "either")
        read = [read_numbers(batch, name, marks) for name in names]
        scores = np.array([numbers for numbers, _ in read]).T
        written: list[Texts | None] = [texts for _, texts in read]
        lacking = self.columns.index(None) if None in self.columns else None
        if self.logits:
            wrong = np.isnan(scores) | (scores == np.inf)
            wrong[:, 0] |= np.isneginf(scores).all(axis=1) & (lacking is None)
            refuse_cells(
                batch,
                names,
                wrong,
                "is not a logit",
                "Each row needs finite numbers; -inf rules a class out.",
            )
            return softmax(scores if lacking is None else np.insert(scores, lacking, 0, axis=1)), []
        refuse_cells(
            batch, names, ~((scores >= 0) & (scores <= 1 + FLOAT_NOISE)), "is not a probability", _LOGITS
        )
        if lacking is not None:
            written.insert(lacking, None)
            return np.insert(scores, lacking, np.maximum(1 - scores[:, 0], 0).round(15), axis=1), written
        sums = sum(scores.T[1:], scores[:, 0])
        off = np.abs(sums - 1) > FLOAT_NOISE
        if off.any():
            _check_sums(scores, sums, batch.place)
            scores[off] /= sums[off, None]
            rescaled = (pa.array(column).cast(pa.string()) for column in scores[off].T)
            written = [
                pc.replace_with_mask(old, pa.array(off), new)
                for old, new in zip(written, rescaled, strict=True)
            ]
        return scores, written


_LOGITS = "Probabilities lie between 0 and 1, and sum to 1. For logits or log-probabilities, use --logits."


def _check_sums(scores: Floats, sums: Floats, place: Callable[[int], Place]) -> None:
    """A row may be off by as much as rounding its cells to two or three decimals could explain."""
    allowed = np.full(len(scores), ROUNDING)
    for decimals in (3, 2):
        coarse = (np.abs(scores.round(decimals) - scores) < 1e-12).all(axis=1)
        allowed[coarse] = np.clip(scores.shape[1] * 0.499 * 10.0**-decimals, ROUNDING, MOST_ROUNDING)
    wrong = np.abs(sums - 1) > allowed + 1e-12
    if wrong.any():
        row = int(wrong.argmax())
        raise InputError(
            f"{place(row)}: the probabilities sum to {figure(sums[row], 6)}, not 1.",
            _LOGITS,
            "If the model has more classes than these, they are missing from the costs.",
        )


class BareRows:
    """Bare separators are a spreadsheet's empty rows. A model's NaN is written so too, hence the note."""

    def __init__(self) -> None:
        self._count, self._first = 0, ""

    def without(self, table: TableReader) -> Iterator[Batch]:
        self._count, kept = 0, 0
        for batch in table.batches():
            filled = has_cells(batch.arrays) if batch.is_text else None
            if filled is not None:
                self._first = self._first if self._count else str(batch.place(int(filled.argmin())))
                self._count += int((~filled).sum())
                batch = batch.take(np.flatnonzero(filled))
            if len(batch):
                kept += len(batch)
                yield batch
        if not kept:
            raise InputError(f"{table.name} has a header but no rows.")

    def notes(self) -> list[str]:
        return (
            [f"Left out {counted(self._count, 'empty row')}, first at {self._first}."] if self._count else []
        )


def read_truth(batch: Batch, name: str, classes: Sequence[str], table: TableReader) -> Ints:
    """[row] its class; -1 where it has none and --skip-unlabelled allows that."""
    column = batch.column(name)
    labels = column.values.to_pylist()
    places = match_labels(labels, classes, table.exact)
    for code, (label, place) in enumerate(zip(labels, places, strict=True)):
        unlabelled = label in MISSING or (label.lower() in NOT_A_NUMBER and all(map(is_number, classes)))
        if place is None and not (unlabelled and table.options.get("skip_unlabelled")):
            where = batch.place(int((column.codes == code).argmax()))
            if unlabelled:
                raise no_class(where, name)
            raise InputError(
                f"{where}: the class {quoted(label)} has no costs.", f"The classes: {listed(classes)}"
            )
    return np.array([-1 if place is None else place for place in places]).take(column.codes)
