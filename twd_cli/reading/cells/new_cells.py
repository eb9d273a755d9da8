"""The cells of a new table, read as a model's training table was."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from twd_cli.core.batch import Batch
from twd_cli.core.counts import Column
from twd_cli.errors import InputError
from twd_cli.models.model import Model
from twd_cli.reading.cells.numbers import as_floats, matches
from twd_cli.reading.cells.values import Vocabulary, is_missing
from twd_cli.reading.table import TableReader
from twd_cli.words import quoted


class NewCells:
    """Reads a table's cells as the model's training table was read. Columns are matched by name."""

    def __init__(self, table: TableReader, model: Model, may_lack: bool = False) -> None:
        """With `may_lack`, an attribute that has no column is missing in every row."""
        attributes = model.predictor.attributes
        self.absent = [a.name for a in attributes if may_lack and table.find(a.name) is None]
        self._attributes = [attribute for attribute in attributes if attribute.name not in self.absent]
        self.names = [table.column(attribute.name, "the model needs it") for attribute in self._attributes]
        self._marks = table.marks()
        self._point_is_decimal = table.options.get("decimal", "," if table.delimiter == ";" else ".") == "."
        exact = model.exact or table.exact
        self._vocabularies = [
            Vocabulary(pa.array([*attribute.values, None], pa.string()), attribute.numeric, exact)
            for attribute in self._attributes
        ]
        # This refuses an empty table, and settles the decimal mark before threads share it.
        self.of_batch(table.head)

    def of_batch(self, batch: Batch) -> list[Column]:
        """Under the model's names for them."""
        blanks = [
            Column(name, pa.nulls(1, pa.string()), np.zeros(len(batch), np.int8)) for name in self.absent
        ]
        return blanks + [
            self._plain_numbers(index, batch) or self.of_column(index, batch.column(name), batch.place)
            for index, name in enumerate(self.names)
        ]

    def of_column(self, index: int, cells: Column, place: Callable[[int], object]) -> Column:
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
