"""Learning a model for new rows."""

from collections.abc import Iterator, Sequence
from typing import Unpack

from twd_cli.api.checks import checked
from twd_cli.api.inputs import CostSource, Inputs, PriceSource, prices_of, uncut_note
from twd_cli.api.model import Fitted
from twd_cli.api.output import check_model_path
from twd_cli.core.costs import CostMatrix
from twd_cli.core.prices import PriceList
from twd_cli.decisions.descriptions import Training, describe
from twd_cli.errors import InputError
from twd_cli.learn.bins import learn_cuts
from twd_cli.learn.methods import Learned, fit_method
from twd_cli.models.answers import Predictor
from twd_cli.models.model import Model, ModelInUse
from twd_cli.options import Bins, FilePath, FitOptions, FromZero, Method, TableOptions, split_names
from twd_cli.reading.counting.decision_table import DecisionTable
from twd_cli.reading.table import TableSource
from twd_cli.views.explain import model_document
from twd_cli.words import listed, quoted


@checked
def fit(
    table: TableSource,
    costs: CostSource,
    *,
    output: FilePath | None = None,
    test_costs: PriceSource | None = None,
    method: Method = "auto",
    bins: Bins = "auto",
    seed: FromZero = 0,
    **options: Unpack[TableOptions],
) -> Fitted:
    """Learn class probabilities from past cases. `output` is where to save the model.

    With `test_costs`, learn a plan: which test to order next, and when to stop.
    Sections: summary, and terms and weights for a scorecard, rules for a table, or tree, plan and tests.
    """
    inputs = Inputs(options)
    price_file = inputs.prices(test_costs)
    read, matrix = inputs.table_under(inputs.costs(costs), table)
    if output is not None:
        check_model_path(output, inputs.paths)
    prices = prices_of(read, price_file) if price_file else None
    fitted = fit_counted(inputs, read, matrix, FitOptions(method, bins, seed or 0), prices)
    if output is not None:
        fitted.save(output)
    return fitted


def fit_counted(
    inputs: Inputs,
    table: DecisionTable,
    costs: CostMatrix,
    options: FitOptions,
    prices: PriceList | None = None,
) -> Fitted:
    refuse_numbering(table)
    if prices is None:
        learned = fit_method(table.counts, costs, options)
        inputs.notes += _unused(table.counts.names, learned.predictor)
    else:
        from twd_cli.learn.plans.fit import PlanningProblem, learn_plan  # loads scipy

        learned = Learned(learn_plan(PlanningProblem.of(table.counts, costs, prices, options)))
    model = Model(
        learned.predictor,
        costs,
        table.roles.decision,
        table.reader.exact,
        tuple(split_names(inputs.options.get("missing"))),
    )
    outcome = describe(ModelInUse(model, "the model", costs), Training(table.facts, learned.estimates))
    return Fitted(outcome, model_document, inputs)


def _unused(names: Sequence[str], predictor: Predictor) -> Iterator[str]:
    yield from uncut_note(
        {a.name: a.cuts for a in predictor.attributes if a.cuts is not None and a.is_binned}
    )
    kept = {attribute.name for attribute in predictor.attributes}
    if dropped := [name for name in names if name not in kept]:
        yield f"The model does not read {listed(dropped)}: no cut or value there was worth points."


def refuse_numbering(table: DecisionTable) -> None:
    """In a file that is sorted by class, a numbering of the rows tells the class, but only of those rows."""
    counts = table.counts
    cuts = learn_cuts(counts.project(table.roles.rising), "auto") if len(counts.attributes) > 1 else {}
    for name in (name for name, found in cuts.items() if len(found)):
        raise InputError(
            f"{table.reader.name}: {quoted(name)} rises down the file, and a model would lean on it.",
            f"If it numbers the rows, use --id {name}. If it is a measurement, use --number {name}.",
        )
