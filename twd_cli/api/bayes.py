"""Least-risk actions from priors and likelihoods."""

from typing import Unpack

import numpy as np

from twd_cli.api.result import Result
from twd_cli.core.bayes import Evidence
from twd_cli.core.costs import error_costs
from twd_cli.errors import InputError
from twd_cli.files.cost_file import CostSource, read_cost_file
from twd_cli.files.numbers import ANY_NUMBER, matches
from twd_cli.files.priors import Priors, in_class_order, read_priors
from twd_cli.files.scores import class_columns, read_numbers, refuse_cells
from twd_cli.files.spec import TableOptions, TableSpec
from twd_cli.files.table import Table, TableSource
from twd_cli.views.bayes import BayesView


def bayes(
    likelihoods: TableSource,
    costs: CostSource | None = None,
    *,
    priors: Priors,
    log: bool = False,
    **options: Unpack[TableOptions],
) -> Result:
    """Work out each observation's posterior, risks and action. Without costs, every mistake costs 1.

    `likelihoods` has a column for each class; with `log`, of natural logarithms.
    Sections: summary, observations, discriminants.
    """
    spec, typed = TableSpec(**options), read_priors(priors)
    file = None if costs is None else read_cost_file(costs, spec)
    matrix = file.matrix(list(typed)) if file else error_costs(list(typed))
    ordered = in_class_order(typed, matrix.classes)
    table = Table(likelihoods, spec, "list")
    names = [name for name in class_columns(table, matrix.classes, None, one_is_enough=False) if name]
    batch, marks = table.whole(), table.marks()
    marks.study(
        (name, cells.filter(matches(cells, ANY_NUMBER)))
        for name, cells in zip(names, map(batch.cells, names), strict=True)
    )
    given = np.array([read_numbers(batch, name, marks)[0] for name in names]).T
    if log:
        refuse_cells(
            batch,
            names,
            ~(given < np.inf),
            "is not a log-likelihood",
            "Write a number, or -inf for a likelihood of 0.",
        )
    else:
        fix = "Likelihoods are finite and not negative. For their logarithms, use --log."
        refuse_cells(batch, names, ~((given >= 0) & (given < np.inf)), "is not a likelihood", fix)
    evidence = Evidence(np.array(ordered, dtype=np.float64), given, log)
    impossible = np.isneginf(evidence.log_joint).all(axis=1)
    if impossible.any():
        raise InputError(
            f"{batch.place(int(impossible.argmax()))}: the evidence is zero, "
            f"as no class could give this observation.",
            "Check the likelihoods and the priors. If they are too small to write, "
            "give logarithms with --log.",
        )
    view = BayesView(table.name, batch, names, ordered, evidence, matrix, file.name if file else "0-1 costs")
    return Result(
        view.document([*(file.notes if file else ()), *table.notes]),
        [*table.paths, *(file.paths if file else ())],
    )
