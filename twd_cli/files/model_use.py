"""A model put to use: under its own costs or others, and on the cells of a new table."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from twd_cli.core.arrays import Ints
from twd_cli.core.costs import CostMatrix
from twd_cli.core.counts import Column
from twd_cli.core.risk import Beliefs
from twd_cli.errors import InputError, UsageError
from twd_cli.files.cells import Batch
from twd_cli.files.cost_file import CostSource, read_cost_file
from twd_cli.files.decision_table import count_table
from twd_cli.files.inputs import Inputs
from twd_cli.files.numbers import as_floats, matches
from twd_cli.files.spec import TableSpec
from twd_cli.files.table import Table, TableSource
from twd_cli.files.values import Vocabulary, is_missing, match_labels
from twd_cli.learn.levels import Levels
from twd_cli.learn.model import Model
from twd_cli.words import counted, listed, quoted


@dataclass(frozen=True, eq=False)
class ModelUse:
    """A Predictor on the classes of `costs`, which may be more than the model's and in another order."""

    model: Model
    name: str
    costs: CostMatrix
    costs_name: str
    sources: Ints  # [class of costs] → the model's class, or -1
    paths: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, model: Model, path: str | None, costs: CostSource | None, spec: TableSpec) -> Self:
        name, paths = path or "the model", (path,) if path else ()
        if costs is None:
            if spec.defer or spec.cost_rows:
                raise UsageError("--defer and --cost-rows describe a cost file, so they need --costs.")
            return cls(model, name, model.costs, "as fitted", np.arange(len(model.costs.classes)), paths)
        file, met = read_cost_file(costs, spec), np.flatnonzero(model.predictor.class_sizes)
        own = [model.costs.classes[index] for index in met]
        matrix = file.matrix(own)
        places = match_labels(own, matrix.classes, model.exact)
        if None in places or len(set(places)) < len(places):
            stray = next(
                label
                for label, place in zip(own, places, strict=True)
                if place is None or places.count(place) > 1
            )
            raise InputError(
                f"{file.name} has no row for the class {quoted(stray)}.",
                f"Classes in {name}: {listed(sorted(own))}",
                f"Classes in {file.name}: {listed(sorted(matrix.classes))}",
            )
        sources = np.full(len(matrix.classes), -1)
        sources[np.array(places)] = met
        return cls(model, name, matrix, file.name, sources, (*paths, *file.paths), file.notes)

    @property
    def method(self) -> str:
        return self.model.predictor.method

    @property
    def attributes(self) -> tuple[Levels, ...]:
        return self.model.predictor.attributes

    @property
    def class_sizes(self) -> Ints:
        return np.where(self.sources >= 0, self.model.predictor.class_sizes[self.sources], 0)

    def beliefs(self, columns: Sequence[Column], entries: int) -> Beliefs:
        return self.reordered(self.model.predictor.beliefs(columns, entries))

    def reordered(self, by_class: Beliefs) -> Beliefs:
        """[…, the model's class] as […, class of the costs], with 0 for a class that the model lacks."""
        return (
            by_class
            if self.costs is self.model.costs
            else np.where(self.sources >= 0, by_class[..., self.sources], 0)
        )


class NewCells:
    """Reads a table's cells as the model's training table was read. Columns are matched by name."""

    def __init__(self, table: Table, model: Model) -> None:
        self._attributes = model.predictor.attributes
        self.names = [table.column(attribute.name, "the model needs it") for attribute in self._attributes]
        self._marks = table.marks()
        self._point_is_decimal = table.spec.decimal == "." or (
            not table.spec.decimal and table.delimiter != ";"
        )
        exact = model.exact or table.spec.values == "exact"
        self._vocabularies = [
            Vocabulary(pa.array([*attribute.values, None], pa.string()), attribute.numeric, exact)
            for attribute in self._attributes
        ]
        self.of_batch(
            table.head
        )  # refuses an empty table, and settles the decimal mark before threads share it

    def of_batch(self, batch: Batch) -> list[Column]:
        """[attribute] under the model's name for it."""
        return [
            self._plain_numbers(index, batch) or self.of_column(index, batch.column(name), batch.place)
            for index, name in enumerate(self.names)
        ]

    def of_column(self, index: int, cells: Column, place: Callable[[int], str]) -> Column:
        attribute, read = self._attributes[index], self._vocabularies[index].read(cells, self._marks)
        if attribute.cuts is None or read.numbers is None:
            return replace(read, name=attribute.name)
        # A word such as "pending" is a gap. But ">200" or "7 mg" is a number that would be lost.
        words = np.isnan(read.numbers)
        lost = (words & matches(read.values, "(?s:.*[0-9].*)") & ~matches(read.values, "#.*"))[read.codes]
        if lost.any():
            entry = int(lost.argmax())
            raise InputError(
                f"{place(entry)}, column {quoted(cells.name)}: "
                f"{quoted(read.values[int(read.codes[entry])].as_py())} is not a number.",
                "The model reads this column as numbers. Write the number alone, or leave the cell empty.",
            )
        return Column(attribute.name, pc.if_else(words, None, read.values), read.codes, read.numbers)

    def _plain_numbers(self, index: int, batch: Batch) -> Column | None:
        """A binned column needs only its numbers, and one cast gives them if all are written plainly."""
        if self._attributes[index].cuts is None or not self._point_is_decimal:
            return None
        cells = batch.cells(self.names[index])
        cells = pc.if_else(is_missing(cells), None, cells)
        try:
            numbers = as_floats(cells)
        except pa.ArrowInvalid:
            return None
        if np.count_nonzero(np.isnan(numbers)) > cells.null_count:
            return None
        return Column(self._attributes[index].name, cells, np.arange(len(cells)), numbers)


def read_for_model(source: TableSource, use: ModelUse, spec: TableSpec) -> Inputs:
    """A labelled table, counted on the model's attributes and read as its training table was."""
    table = Table(source, spec)
    cells = NewCells(table, use.model)
    table.spec = replace(
        spec,
        attributes=cells.names,
        text=cells.names,
        decision=spec.decision or table.find(use.model.decision),
    )
    read = count_table(table).with_classes(
        use.costs.classes, use.name if use.costs is use.model.costs else use.costs_name
    )
    spelt = {column.name: column for column in read.spelt}
    columns = tuple(
        cells.of_column(index, spelt[name], lambda _: table.name) for index, name in enumerate(cells.names)
    )
    counts = replace(read.counts, attributes=columns)
    strange = {
        a.name: counts.weights[a.of(c) == a.unseen].sum()
        for a, c in zip(use.attributes, columns, strict=True)
    }
    found = [f"{name} ({counted(int(rows), 'row')})" for name, rows in strange.items() if rows]
    notes = [f"Values that training never met are in {listed(found, 8)}."] if found else []
    paths = (*table.paths, *use.paths)
    return Inputs(read, counts, use.costs, use.costs_name, paths, (*use.notes, *read.notes, *notes))
