"""A decision table read whole: counted, with its values normalised and its classes matched to the costs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from twd_cli.core.arrays import first_positions, text_bytes
from twd_cli.core.counts import Column, Counts, merge
from twd_cli.errors import InputError
from twd_cli.files.cells import Batch, joined
from twd_cli.files.counting import Tally, check_total, count_file, no_class, too_many_classes
from twd_cli.files.roles import Roles, find_roles
from twd_cli.files.spec import MAX_CLASSES, TableSpec
from twd_cli.files.table import Table, TableSource
from twd_cli.files.text_file import TextFile
from twd_cli.files.values import match_labels, normalise
from twd_cli.words import counted, listed, quoted


@dataclass(frozen=True, eq=False)
class DecisionTable:
    table: Table
    roles: Roles
    counts: Counts
    spelt: tuple[Column, ...]  # the attributes of `counts`, entry for entry, as the cells were written
    first_seen: tuple[str, ...]  # [class] its file and line
    notes: tuple[str, ...]

    def with_classes(self, classes: Sequence[str], source: str) -> Self:
        """The table on the classes of a cost file or a model, in their order and spelling."""
        own = self.counts.classes
        places = match_labels(own, classes, self.table.spec.values == "exact")
        if None in places:
            stray = places.index(None)
            raise unknown_class(own[stray], self.first_seen[stray], own, classes, source)
        codes = np.array(places, dtype=np.int16).take(self.counts.decision.codes)
        decision = Column(self.roles.decision, pa.array(classes, pa.string()), codes)
        seen = dict(zip(places, self.first_seen, strict=True))
        first_seen = tuple(seen.get(index, "") for index in range(len(classes)))
        return replace(self, counts=replace(self.counts, decision=decision), first_seen=first_seen)

    def rows_again(self) -> Iterator[tuple[Batch, np.ndarray | None]]:
        """Every row in order: a batch, and which of its records each row is, unless they are one to one.

        Where lines repeat, the same batch comes many times, so work on it can be done once.
        """
        order = self.table.names
        for file, names in zip(self.table.files, self.table.file_names, strict=True):
            if not isinstance(file, TextFile) or not (memo := file.memo) or not memo.records:
                yield from ((batch.renamed(names, order), None) for batch in file.batches())
                continue
            known = joined(memo.records)
            for batch in file.batches(memo.closed()):  # only the first file keeps its memo
                yield (batch, None) if batch.order is None else (known, batch.order)


def unknown_class(
    label: str, place: str, own: Sequence[str], known: Sequence[str], source: str
) -> InputError:
    return InputError(
        f"{source} has no row for the class {quoted(label)} (first seen in {place}).",
        f"Classes in the table: {listed(sorted(own))}",
        f"Classes in {source}: {listed(sorted(known))}",
        "Add the class, or name the right column with --decision, or the right header with --skip.",
    )


def read_table(source: TableSource, spec: TableSpec) -> DecisionTable:
    return count_table(Table(source, spec))


def count_table(table: Table) -> DecisionTable:
    spec, roles = table.spec, find_roles(table)
    as_text = table.columns(spec.text, "--text")
    if spec.scheduler:
        from twd_cli.files.cluster import count_on_cluster

        tally = count_on_cluster(table, roles)
    else:
        tally = Tally()
        for file, names in zip(table.files, table.file_names, strict=True):
            tally.extend(count_file(file, names, roles))
            if isinstance(file, TextFile) and file is not table.files[0]:
                file.memo = None  # each is large, so only the first is kept for a second pass
    raw = merge(tally.parts)
    check_total(raw.weights)

    marks = table.marks()
    (decision,), class_notes = normalise([raw.decision], replace(marks), spec.values, as_text)
    labelled = np.asarray(decision.values.is_valid())[decision.codes]
    notes = [*table.notes, *class_notes, *_swallowed_rows(raw.attributes, table)]

    def place(entry: int) -> str:
        return tally.first_seen[raw.classes[int(raw.decision.codes[entry])]]

    if not labelled.all():
        if not spec.skip_unlabelled:
            raise no_class(place(int(labelled.argmin())), roles.decision)
        notes.append(f"Left out {counted(int(raw.weights[~labelled].sum()), 'row')} with no class.")
    if not (kept := labelled & (raw.weights > 0)).any():
        raise InputError(
            f"{table.name} has no rows with a class{' and a count above 0' * bool(roles.count)}."
        )
    if not kept.all():
        entries = np.flatnonzero(kept)
        attributes = tuple(column.take(entries).trimmed() for column in raw.attributes)
        raw, decision = replace(raw.take(entries), attributes=attributes), decision.take(entries).trimmed()
    if len(decision.values) > MAX_CLASSES:
        raise too_many_classes(roles.decision)

    columns, value_notes = normalise(raw.attributes, marks, spec.values, as_text)
    counts = Counts(tuple(columns), replace(decision, numbers=None), raw.weights)
    first_seen = tuple(map(place, first_positions(decision.codes)))
    return DecisionTable(table, roles, counts, raw.attributes, first_seen, (*notes, *value_notes))


def _swallowed_rows(columns: Sequence[Column], table: Table) -> Iterator[str]:
    """Two ditto marks in a column are valid CSV for one cell that holds the rows between them."""
    for column in columns:
        if b"\n" in text_bytes(column.values):
            lines, marks = (
                np.asarray(pc.count_substring(column.values, mark)) for mark in ("\n", table.delimiter)
            )
            if (alike := (lines > 0) & (marks == lines * (len(table.names) - 1))).any():
                cell = quoted(column.values[int(alike.argmax())].as_py())
                yield f"In {quoted(column.name)}, {cell} looks like rows caught between two stray quotes."
