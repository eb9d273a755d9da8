"""The cost to expect: of a way of fitting, of a saved model, or of actions from elsewhere."""

from collections import Counter
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Unpack

from twd_cli.amounts import Amount
from twd_cli.analysis.capacity import Capacity
from twd_cli.api.fit import ModelSource, check_learning, use_model
from twd_cli.api.plan_evaluate import cross_validated_plan, saved_with_tests
from twd_cli.api.result import Result, gauges_for
from twd_cli.core.costs import CostMatrix
from twd_cli.core.counts import Counts
from twd_cli.core.risk import confusion_table
from twd_cli.errors import InputError, UsageError
from twd_cli.files.action_column import read_actions
from twd_cli.files.cost_file import CostSource
from twd_cli.files.inputs import Inputs, read_inputs
from twd_cli.files.model_use import ModelUse, read_for_model
from twd_cli.files.price_file import PriceSource, read_price_file
from twd_cli.files.progress import watched
from twd_cli.files.spec import Bins, TableOptions, TableSpec
from twd_cli.files.table import TableSource
from twd_cli.learn.assessment import Assessment, Bill, cross_validate, outcomes_on, splits
from twd_cli.learn.lookup import fit_lookup
from twd_cli.learn.methods import Method, fit_method
from twd_cli.learn.model import Predictor
from twd_cli.views.evaluate import EvaluateView, Policy
from twd_cli.views.reading import reading_facts, reading_notes
from twd_cli.words import listed

FOLDS = 10


def evaluate(
    table: TableSource,
    costs: CostSource | None = None,
    *,
    folds: int | None = None,
    seed: int | None = None,
    method: Method | None = None,
    bins: Bins | None = None,
    model: ModelSource | None = None,
    actions: str | None = None,
    capacity: Amount | None = None,
    test_costs: PriceSource | None = None,
    **options: Unpack[TableOptions],
) -> Result:
    """Cross-validate `fit` (10 folds, seed 0); or price a `model`, or the column of `actions`, on these rows.

    With `test_costs`, the costs include the tests, and it is a plan that is cross-validated.
    Sections: summary, baselines, confusion, reliability.
    """
    learning: dict[str, object] = {"--folds": folds, "--seed": seed, "--method": method, "--bins": bins}
    learning["--attributes"] = options.get("attributes")
    prices = None if test_costs is None else read_price_file(test_costs, TableSpec(**options))
    if actions is not None:
        _refuse_beside(
            "--actions", learning | {"--model": model, "--capacity": capacity, "--test-costs": test_costs}
        )
        inputs = _read(table, costs, replace(TableSpec(**options), attributes=[actions]))
        view = _given_actions(inputs)
    elif model is not None:
        _refuse_beside("--model", learning)
        use, spec = use_model(model, costs, options)
        inputs = read_for_model(table, use, spec)
        places = _places(capacity, inputs)
        with_tests = prices is not None or use.method == "plan"
        view = saved_with_tests(inputs, use, prices, places) if with_tests else _saved(inputs, use, places)
    else:
        settings = method or "auto", "auto" if bins is None else bins, seed or 0
        check_learning(*settings)
        if folds is not None and folds < 2:
            raise UsageError(f"--folds takes a whole number from 2 up, not {folds}.")
        inputs = _read(table, costs, TableSpec(**options))
        if inputs.counts.rows < 2:
            raise InputError(f"{inputs.table.table.name} has one row, so none can be held out.")
        validate = _cross_validated if prices is None else partial(cross_validated_plan, prices)
        view = validate(inputs, folds or FOLDS, _places(capacity, inputs), *settings)
    bill = view.subject.bill
    name = "the cost per row" if actions else "the held-out cost per row"
    gauges = gauges_for(inputs.costs, name, lambda: bill.mean, lambda: Fraction(bill.deferred, bill.rows))
    return Result(
        view.document(inputs.table.table.name), [*inputs.paths, *(prices.paths if prices else ())], gauges
    )


def _refuse_beside(flag: str, others: dict[str, object]) -> None:
    if given := [name for name, value in others.items() if value is not None]:
        raise UsageError(f"{flag} is scored as it stands, so {listed(given)} cannot apply.")


def _read(table: TableSource, costs: CostSource | None, spec: TableSpec) -> Inputs:
    if costs is None:
        raise UsageError("Give --costs FILE, or a --model, which has costs of its own.")
    return read_inputs(table, costs, spec)


def _priced(costs: CostMatrix) -> CostMatrix:
    if costs.per_class:
        raise UsageError(
            f"The {costs.rule} rule gives no cost per row, so there is nothing to evaluate.",
            "Give --costs a file with one action for each row.",
        )
    return costs


def _places(capacity: Amount | None, inputs: Inputs) -> int | None:
    costs = _priced(inputs.costs)
    return None if capacity is None else Capacity.of(capacity, costs).places(inputs.counts.rows)


def _saved(inputs: Inputs, use: ModelUse, places: int | None) -> EvaluateView:
    assessment = Assessment(outcomes_on(inputs.counts, use, use.costs), use.costs, places)
    facts = [*reading_facts(inputs), ("Model", f"{use.name}: a {use.method}")]
    return EvaluateView(
        Policy("model", "The model", assessment.bill), facts, reading_notes(inputs), assessment
    )


def _given_actions(inputs: Inputs) -> EvaluateView:
    counts, costs = inputs.counts, _priced(inputs.costs)
    bill = Bill(confusion_table(counts.decision.codes, read_actions(inputs), counts.weights, costs), costs)
    facts = [("Actions" if name == "Attributes" else name, text) for name, text in reading_facts(inputs)]
    return EvaluateView(
        Policy("actions", f"The column {counts.names[0]}", bill), facts, reading_notes(inputs)
    )


def _cross_validated(
    inputs: Inputs, folds: int, places: int | None, method: Method, bins: Bins, seed: int
) -> EvaluateView:
    counts, costs = inputs.counts.compact(), inputs.costs
    folds, methods = min(folds, counts.rows), Counter[str]()

    def learner(training: Counts) -> Predictor:
        predictor = fit_method(training, costs, method, bins, seed).predictor
        methods[predictor.method] += 1
        return predictor

    parts = watched("Folds", splits(counts, folds, seed), folds)
    assessment = Assessment(cross_validate(parts, learner, costs), costs, places)
    rivals = []
    if method != "table":
        counted = cross_validate(splits(counts, folds, seed), partial(fit_lookup, bins=bins), costs)
        rivals.append(Policy("table", "The paper's counts", Assessment(counted, costs, places).bill))
    found = (
        ": " + ", ".join(f"{name} in {times}" for name, times in methods.most_common())
        if method == "auto"
        else ""
    )
    facts = [*reading_facts(inputs), ("Held out", f"{folds} folds, seed {seed}"), ("Method", method + found)]
    subject = Policy("model", "The paper's counts" if method == "table" else "The model", assessment.bill)
    figures = {"method": method, "folds": folds, "seed": seed}
    return EvaluateView(subject, facts, reading_notes(inputs), assessment, rivals, figures)
