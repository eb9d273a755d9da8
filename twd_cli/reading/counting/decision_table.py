"""A decision table read whole: counted, with its values normalised and its classes matched to the costs."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from twd_cli.core.arrays import Floats, first_positions, text_bytes
from twd_cli.core.batch import Place
from twd_cli.core.counts import Column, Counts, merge
from twd_cli.core.roles import Roles, TableFacts
from twd_cli.errors import InputError
from twd_cli.limits import MAX_CLASSES
from twd_cli.models.model import ModelInUse
from twd_cli.reading.cells.new_cells import NewCells
from twd_cli.reading.cells.values import match_labels, normalise
from twd_cli.reading.counting.find_roles import find_roles
from twd_cli.reading.counting.raw_counts import RawCounts, check_total, count_file, no_class, too_many_classes
from twd_cli.reading.table import TableReader
from twd_cli.reading.text.memo import Memo
from twd_cli.words import counted, listed, quoted


@dataclass(frozen=True, eq=False)
class DecisionTable:
    reader: TableReader
    roles: Roles
    counts: Counts
    spelt: tuple[Column, ...]  # the attributes of `counts`, entry for entry, as the cells were written
    first_seen: Mapping[str, Place]  # by class, as the table spells it
    notes: tuple[str, ...]
    memo: Memo | None  # of the first file's lines
    cuts: Mapping[str, Floats] | None = None  # by which `counts` has been binned

    @property
    def facts(self) -> TableFacts:
        sizes = dict(zip(self.counts.classes, self.counts.class_sizes.tolist(), strict=True))
        return TableFacts(self.reader.name, self.roles, sizes, self.cuts)

    def with_classes(self, classes: Sequence[str], source: str) -> Self:
        """The table on the classes of a cost file or a model, in their order and spelling."""
        own = self.counts.classes
        places = match_labels(own, classes, self.reader.exact)
        if None in places:
            stray = own[places.index(None)]
            place = self.first_seen[stray]
            raise InputError(
                f"{source} has no row for the class {quoted(stray)} (first seen in {place}).",
                f"Classes in the table: {listed(sorted(own))}",
                f"Classes in {source}: {listed(sorted(classes))}",
                "Add the class, or name the right column with --decision, or the right header with --skip.",
            )
        codes = np.array(places, dtype=np.int16).take(self.counts.decision.codes)
        decision = Column(self.roles.decision, pa.array(classes, pa.string()), codes)
        return replace(self, counts=replace(self.counts, decision=decision))


def count_table(table: TableReader, carried: Sequence[str] = ()) -> DecisionTable:
    options, roles = table.options, find_roles(table, carried)
    as_text = table.columns(options.get("text"), "--text")
    if options.get("scheduler"):
        from twd_cli.reading.counting.cluster import count_on_cluster

        found = count_on_cluster(table, roles)
    else:
        found = RawCounts()
        for file, names in zip(table.files, table.file_names, strict=True):
            found.extend(own := count_file(file, names, roles))
            if file is table.files[0] and table.reread:  # a memo is large, so only one is kept
                found.memo = own.memo
    raw = merge(found.parts)
    check_total(raw.weights)

    marks = table.marks()
    (decision,), class_notes = normalise([raw.decision], replace(marks), options.get("values"), as_text)
    labelled = np.asarray(decision.values.is_valid())[decision.codes]
    notes = [*class_notes, *_swallowed_rows(raw.attributes, table)]

    def place(entry: int) -> Place:
        return found.first_seen[raw.classes[int(raw.decision.codes[entry])]]

    if not labelled.all():
        if not options.get("skip_unlabelled"):
            raise no_class(place(int(labelled.argmin())), roles.decision)
        notes.append(f"Left out {counted(int(raw.weights[~labelled].sum()), 'row')} with no class.")
    if not (kept := labelled & (raw.weights > 0)).any():
        raise InputError(
            f"{table.name} has no rows with a class{' and a count above 0' if roles.count else ''}."
        )
    if not kept.all():
        entries = np.flatnonzero(kept)
        attributes = tuple(column.take(entries).trimmed() for column in raw.attributes)
        raw, decision = replace(raw.take(entries), attributes=attributes), decision.take(entries).trimmed()
    if len(decision.values) > MAX_CLASSES:
        raise too_many_classes(roles.decision)

    columns, value_notes = normalise(raw.attributes, marks, options.get("values"), as_text)
    counts = Counts(tuple(columns), replace(decision, numbers=None), raw.weights, raw.carried)
    first_seen = dict(zip(counts.classes, map(place, first_positions(decision.codes)), strict=True))
    if roles.guessed:
        value_notes.append(
            f"Took {listed(roles.guessed)} as row names; --id none would keep every column as an attribute."
        )
    return DecisionTable(table, roles, counts, raw.attributes, first_seen, (*notes, *value_notes), found.memo)


def _swallowed_rows(columns: Sequence[Column], table: TableReader) -> Iterator[str]:
    """Two ditto marks in a column are valid CSV for one cell that holds the rows between them."""
    for column in columns:
        if b"\n" in text_bytes(column.values):
            lines, marks = (
                np.asarray(pc.count_substring(column.values, mark)) for mark in ("\n", table.delimiter)
            )
            if (alike := (lines > 0) & (marks == lines * (len(table.names) - 1))).any():
                cell = quoted(column.values[int(alike.argmax())].as_py())
                yield f"In {quoted(column.name)}, {cell} looks like rows caught between two stray quotes."


def count_for_model(table: TableReader, use: ModelInUse) -> DecisionTable:
    """A labelled table, counted on the model's attributes and read as its training table was."""
    cells = NewCells(table, use.model)
    decision = table.options.get("decision", table.find(use.model.decision))
    table.options = table.options | {"attributes": cells.names, "text": cells.names, "decision": decision}
    read = count_table(table).with_classes(
        use.costs.classes, use.name if use.sources is None else use.costs.name
    )
    spelt = {column.name: column for column in read.spelt}
    columns = tuple(
        cells.of_column(at, spelt[name], lambda _: table.name) for at, name in enumerate(cells.names)
    )
    strange = {
        a.name: read.counts.weights[a.of(c) == a.unseen].sum()
        for a, c in zip(use.predictor.attributes, columns, strict=True)
    }
    found = [f"{name} ({counted(int(rows), 'row')})" for name, rows in strange.items() if rows]
    notes = [f"Values that training never met are in {listed(found, 8)}."] if found else []
    return replace(read, counts=replace(read.counts, attributes=columns), notes=(*read.notes, *notes))
