"""A cost file read back, and one to start from."""

from dataclasses import replace
from typing import Unpack

from twd_cli.amounts import Amount, as_amount
from twd_cli.api.result import Result
from twd_cli.core.costs import error_costs
from twd_cli.files.cost_file import CostSource, read_cost_file
from twd_cli.files.decision_table import read_table
from twd_cli.files.priors import Priors, in_class_order, read_priors
from twd_cli.files.spec import TableOptions, TableSpec
from twd_cli.files.table import TableSource
from twd_cli.views.costs import costs_document, starter_document


def costs(costs: CostSource, *, priors: Priors | None = None, **options: Unpack[TableOptions]) -> Result:
    """What a cost file says: its thresholds, its decision surfaces, and the actions that never win.

    Sections: summary, matrix, acceptance, surfaces.
    """
    spec, typed = TableSpec(**options), None if priors is None else read_priors(priors)
    file = read_cost_file(costs, spec, is_main_input=True)
    matrix = file.matrix(list(typed or ()))
    ordered = None if typed is None else in_class_order(typed, matrix.classes)
    return Result(costs_document(matrix, file.name, ordered, file.notes), file.paths)


def costs_for(
    table: TableSource, *, error: Amount = 5, defer_cost: Amount = 1, **options: Unpack[TableOptions]
) -> Result:
    """Costs for the table's classes, with one price for every mistake. `.to_frame()` serves as costs."""
    prices = as_amount(error, "error"), as_amount(defer_cost, "defer_cost")
    read = read_table(table, replace(TableSpec(**options), attributes=(), reread=False))
    document = starter_document(error_costs(read.counts.classes, *prices), read.table.name, read.notes)
    return Result(document, read.table.paths)
