"""The cost to expect: of a way of fitting, of a saved model, or of actions from elsewhere."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Unpack

import numpy as np

from twd_cli.amounts import Amount
from twd_cli.api.checks import checked
from twd_cli.api.fit import refuse_numbering
from twd_cli.api.inputs import Costs, CostSource, Inputs, ModelSource, PriceSource, matched, prices_of
from twd_cli.api.result import Result
from twd_cli.core.bill import Bill
from twd_cli.core.capacity import Capacity
from twd_cli.core.costs import CostMatrix
from twd_cli.errors import InputError, UsageError
from twd_cli.evaluation.assessment import Assessment, PricedRows
from twd_cli.evaluation.evaluation import Evaluation, Policy
from twd_cli.evaluation.validation import POLICY_NAMES, cross_validate
from twd_cli.models.model import ModelInUse
from twd_cli.options import Bins, FitOptions, FromTwo, FromZero, Label, Method, Name, Names, TableOptions
from twd_cli.reading.counting.decision_table import DecisionTable, count_for_model, count_table
from twd_cli.reading.inputs.action_column import read_actions
from twd_cli.reading.inputs.price_file import PriceFile
from twd_cli.reading.table import TableSource
from twd_cli.views.evaluate import evaluate_document
from twd_cli.words import listed

FOLDS = 10


@checked
def evaluate(
    table: TableSource,
    costs: CostSource | None = None,
    *,
    folds: FromTwo = None,
    seed: FromZero = None,
    method: Method | None = None,
    bins: Bins | None = None,
    model: ModelSource | None = None,
    actions: Name = None,
    capacity: Amount | None = None,
    test_costs: PriceSource | None = None,
    allow_unseen: Names = None,
    **options: Unpack[TableOptions],
) -> Result:
    """Cross-validate `fit` (10 folds, seed 0); or price a `model`, or the column of `actions`, on these rows.

    With `test_costs`, the costs include the tests, and it is a plan that is cross-validated.
    Sections: summary, baselines, confusion, reliability.
    """
    inputs = Inputs(options)
    learning = {
        "--folds": folds,
        "--seed": seed,
        "--method": method,
        "--bins": bins,
        "--attributes": options.get("attributes"),
    }
    price_file = inputs.prices(test_costs)
    if actions is not None:
        _refuse_beside(
            "--actions", {**learning, "--model": model, "--capacity": capacity, "--test-costs": test_costs}
        )
    if model is not None:
        _refuse_beside(
            "--model", {**learning, "--text": options.get("text"), "--number": options.get("number")}
        )
        outcome = _saved(inputs, table, inputs.model(model, costs), price_file, capacity, allow_unseen)
    elif allow_unseen is not None:
        raise UsageError("--allow-unseen is for the attributes of a --model.")
    elif costs is None:
        raise UsageError("Give --costs FILE, or a --model, which has costs of its own.")
    elif actions is not None:
        outcome = _given_actions(inputs, table, inputs.costs(costs), actions)
    else:
        read, matrix = inputs.table_under(inputs.costs(costs), table)
        fitting = FitOptions(method or "auto", bins or "auto", seed or 0)
        outcome = _cross_validated(read, matrix, fitting, folds or FOLDS, price_file, capacity)
    return Result(outcome, evaluate_document, inputs)


def _refuse_beside(flag: str, others: Mapping[str, object]) -> None:
    if given := [name for name, value in others.items() if value is not None]:
        raise UsageError(f"{flag} is scored as it stands, so {listed(given)} cannot apply.")


def _places(capacity: Amount | None, table: DecisionTable, costs: CostMatrix) -> int | None:
    costs.require_one_action("evaluate")
    return None if capacity is None else Capacity.of(capacity, costs).places(table.counts.rows)


def _given_actions(inputs: Inputs, source: TableSource, rule: Costs, actions: Label) -> Evaluation:
    inputs.options["attributes"] = ()
    reader = inputs.reader(source, reread=True)
    column = reader.column(actions, "--actions")
    table, costs = matched(inputs.counted(count_table(reader, [column])), rule)
    costs.require_one_action("evaluate")
    taken = read_actions(table, costs)
    if not (counts := table.counts.take(np.flatnonzero(taken >= 0))).rows:
        raise reader.no_rows()
    bill = Bill.of(counts.decision.codes, taken[taken >= 0], counts.weights, costs)
    return Evaluation(
        costs, replace(table, counts=counts).facts, Policy("actions", f"The column {column}", bill)
    )


def _saved(
    inputs: Inputs,
    source: TableSource,
    use: ModelInUse,
    file: PriceFile | None,
    capacity: Amount | None,
    allow_unseen: Names,
) -> Evaluation:
    table, predictor = (
        inputs.counted(count_for_model(inputs.reader(source), use, allow_unseen)),
        use.predictor,
    )
    places = _places(capacity, table, use.costs)
    columns = [
        table.reader.column(attribute.name, "the model needs it") for attribute in predictor.attributes
    ]
    prices = file.of(table.reader, columns) if file else None
    assessment = Assessment(PricedRows.of(table.counts, use, prices), use.costs, places)
    paying = prices.name if prices else "as fitted" if predictor.orders_tests else None
    subject = Policy("model", f"The {predictor.method}" if paying else "The model", assessment.bill)
    return Evaluation(
        use.costs, table.facts, subject, assessment, model=f"{use.name}: a {predictor.method}", prices=paying
    )


def _cross_validated(
    table: DecisionTable,
    costs: CostMatrix,
    options: FitOptions,
    folds: int,
    file: PriceFile | None,
    capacity: Amount | None,
) -> Evaluation:
    if table.counts.rows < 2:
        raise InputError(f"{table.reader.name} has one row, so none can be held out.")
    refuse_numbering(table)
    places, prices = _places(capacity, table, costs), prices_of(table, file) if file else None
    found = cross_validate(table.counts, costs, options, folds, prices)
    assessed = {key: Assessment(rows, costs, places) for key, rows in found.priced.items()}
    own = "The plan" if prices else POLICY_NAMES["table"] if options.method == "table" else "The model"
    subject, *rivals = (Policy(key, POLICY_NAMES.get(key, own), each.bill) for key, each in assessed.items())
    return Evaluation(
        costs, table.facts, subject, assessed["model"], rivals, found, prices=prices.name if prices else None
    )
