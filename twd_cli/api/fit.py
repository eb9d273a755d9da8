"""Learning a model for new rows."""

import os
from dataclasses import dataclass, field, replace
from typing import Unpack, get_args

import numpy as np

from twd_cli.api.result import Result
from twd_cli.errors import UsageError
from twd_cli.files.cost_file import CostSource
from twd_cli.files.inputs import Inputs, check_bins, read_inputs
from twd_cli.files.model_file import model_bytes, read_model
from twd_cli.files.model_use import ModelUse
from twd_cli.files.output import refuse_to_replace, replacing
from twd_cli.files.price_file import PriceSource, read_price_file, with_prices
from twd_cli.files.spec import Bins, TableOptions, TableSpec
from twd_cli.files.table import FilePath, TableSource
from twd_cli.learn.methods import Choice, Method, fit_method
from twd_cli.learn.model import Model, Savable
from twd_cli.views.explain import fit_document
from twd_cli.views.reading import reading_facts, reading_notes
from twd_cli.words import listed


@dataclass(frozen=True, eq=False, repr=False)
class Fitted(Result):
    """A model and its description. `predict`, `explain` and `evaluate` take it in place of a path."""

    model: Model = field(kw_only=True)

    def save(self, path: FilePath) -> None:
        """Write the model file. A failure leaves an old file whole."""
        with replacing(path, self.inputs) as file:
            file.write(model_bytes(self.model))


ModelSource = FilePath | Fitted


def fit(
    table: TableSource,
    costs: CostSource,
    *,
    output: FilePath | None = None,
    test_costs: PriceSource | None = None,
    method: Method = "auto",
    bins: Bins = "auto",
    seed: int = 0,
    **options: Unpack[TableOptions],
) -> Fitted:
    """Learn class probabilities from past cases. `output` is where to save the model.

    With `test_costs`, learn a plan: which test to order next, and when to stop.
    Sections: summary, and terms and weights for a scorecard, rules for a table, or tree, plan and tests.
    """
    check_learning(method, bins, seed)
    spec = replace(TableSpec(**options), reread=False)
    price_file = None if test_costs is None else read_price_file(test_costs, spec)
    inputs, prices = with_prices(read_inputs(table, costs, spec), price_file)
    if output is not None:
        refuse_to_replace(output, inputs.paths)
    if price_file is None:
        choice = fit_method(inputs.counts, inputs.costs, method, bins, seed)
    else:
        from twd_cli.learn.plan_learning import Groundwork, learn_plan  # loads scipy

        choice = Choice(learn_plan(Groundwork.of(inputs.counts, inputs.costs, prices, method, bins, seed)))
    model = Model(choice.predictor, inputs.costs, inputs.table.roles.decision, spec.values == "exact")
    use = ModelUse.of(model, None, None, TableSpec())
    notes = [*reading_notes(inputs), *_unused(inputs, choice.predictor)]
    document = fit_document(use, reading_facts(inputs), notes, choice.estimates)
    fitted = Fitted(document, inputs.paths, model=model)
    if output is not None:
        fitted.save(output)
    return fitted


def check_learning(method: Method, bins: Bins, seed: int) -> None:
    check_bins(bins)
    if method not in get_args(Method):
        raise UsageError(f"--method takes {listed(get_args(Method))}, not '{method}'.")
    if not isinstance(seed, int | np.integer) or seed < 0:
        raise UsageError(f"--seed takes a whole number from 0 up, not '{seed}'.")


def use_model(
    model: ModelSource, costs: CostSource | None, options: TableOptions
) -> tuple[ModelUse, TableSpec]:
    """The model under these costs, and how to read a table for it."""
    loaded, path = (model.model, None) if isinstance(model, Fitted) else (read_model(model), os.fspath(model))
    spec = TableSpec(**options)
    if spec.values is None:
        spec = replace(spec, values="exact" if loaded.exact else "fold")
    return ModelUse.of(loaded, path, costs, spec), spec


def _unused(inputs: Inputs, predictor: Savable) -> list[str]:
    if predictor.method == "plan":
        return []  # leaving tests out is its job, and it lists those that it uses
    kept = {attribute.name for attribute in predictor.attributes}
    uncut = [a.name for a in predictor.attributes if a.cuts is not None and not len(a.cuts)]
    dropped = [name for name in inputs.counts.names if name not in kept]
    return [
        *[f"No cut was found in {listed(uncut)}, so each is a single bin."] * bool(uncut),
        *[f"The model does not read {listed(dropped)}: no cut or value there was worth points."]
        * bool(dropped),
    ]
