"""A column of actions that were chosen elsewhere."""

import numpy as np
import pyarrow.compute as pc

from twd_cli.core.arrays import Ints
from twd_cli.core.costs import Stance
from twd_cli.errors import InputError
from twd_cli.files.inputs import Inputs
from twd_cli.files.values import match_labels
from twd_cli.words import listed, quoted


def read_actions(inputs: Inputs) -> Ints:
    """[entry] the action in the table's one attribute. A class's name stands for accepting that class."""
    costs, table, (column,) = inputs.costs, inputs.table.table, inputs.table.spelt
    labels, exact = column.values.to_pylist(), table.spec.values == "exact"
    accepting = {
        c.target: index
        for index, c in enumerate(costs.choices)
        if c.stance is Stance.ACCEPT and c.target is not None
    }
    by_name, by_class = match_labels(labels, costs.actions, exact), match_labels(labels, costs.classes, exact)
    actions = [
        accepting.get(-1 if k is None else k) if a is None else a
        for a, k in zip(by_name, by_class, strict=True)
    ]
    if None in actions:
        stray = labels[actions.index(None)]
        rows = ((batch, pc.index(batch.cells(column.name), stray).as_py()) for batch in table.batches())
        place = next((batch.place(row) for batch, row in rows if row >= 0), table.name)
        cell = quoted(stray) if stray else "an empty cell"
        raise InputError(
            f"{place}, column {quoted(column.name)}: {cell} is not an action.",
            f"Actions in {inputs.costs_name}: {listed(costs.actions)}",
        )
    return np.array(actions).take(column.codes)
