"""A column of actions that were chosen elsewhere."""

import numpy as np
import pyarrow.compute as pc

from twd_cli.core.arrays import Ints
from twd_cli.core.costs import CostMatrix
from twd_cli.errors import InputError
from twd_cli.reading.cells.values import match_labels
from twd_cli.reading.counting.decision_table import DecisionTable
from twd_cli.words import listed, quoted


def read_actions(table: DecisionTable, costs: CostMatrix) -> Ints:
    """[entry] the action in the one carried column. A class's name stands for accepting that class."""
    reader, (column,) = table.reader, table.counts.carried
    column = column.trimmed()
    labels = column.values.to_pylist()
    by_name, by_class = (
        match_labels(labels, known, reader.exact) for known in (costs.actions, costs.classes)
    )
    actions = [
        costs.accepting.get(-1 if k is None else k) if a is None else a
        for a, k in zip(by_name, by_class, strict=True)
    ]
    if None in actions:
        stray = labels[actions.index(None)]
        rows = ((batch, pc.index(batch.cells(column.name), stray).as_py()) for batch in reader.batches())
        place = next((batch.place(row) for batch, row in rows if row >= 0), reader.name)
        cell = quoted(stray) if stray else "an empty cell"
        raise InputError(
            f"{place}, column {quoted(column.name)}: {cell} is not an action.",
            f"Actions in {costs.name}: {listed(costs.actions)}",
        )
    return np.array(actions).take(column.codes)
