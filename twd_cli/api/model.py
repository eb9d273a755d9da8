"""A model: to describe, to use and to save."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Unpack

from twd_cli.api.checks import checked
from twd_cli.api.inputs import CostSource, Inputs, ModelSource
from twd_cli.api.output import check_model_path, replacing
from twd_cli.api.predict import predict
from twd_cli.api.result import Result
from twd_cli.api.roles import At, costs_at
from twd_cli.decisions.describe import describe
from twd_cli.decisions.descriptions import Description
from twd_cli.models.model import Model
from twd_cli.models.saved.file import model_bytes
from twd_cli.options import CostOptions, FilePath
from twd_cli.reading.table import TableSource
from twd_cli.service.one_row import RowDecider, RowDecision
from twd_cli.views.models.explain import model_document


@dataclass(frozen=True, eq=False, repr=False)
class Fitted(Result):
    """A model and its description. `predict`, `explain` and `evaluate` take it in place of a path."""

    outcome: Description

    @property
    def model(self) -> Model:
        return self.outcome.use.model

    def predict(self, table: TableSource, costs: CostSource | None = None, **options: Any) -> Result:
        """As `twd_cli.predict` with this model."""
        return predict(table, self, costs, **options)

    def decide(self, row: Mapping[Any, Any]) -> RowDecision:
        """One row's `.action`, `.risk`, `.probabilities` and `.reasons`. It is safe from several threads."""
        return self._decider.decide(row)

    @cached_property
    def _decider(self) -> RowDecider:
        return RowDecider(self.model.as_fitted())

    def save(self, path: FilePath) -> None:
        """Write the model file. A failure leaves an old file whole."""
        check_model_path(path, self.inputs.paths)
        with replacing(path, self.inputs.paths) as file:
            file.write(model_bytes(self.model))


def load(path: FilePath) -> Fitted:
    """The model in a file that `fit` saved."""
    return Fitted(describe(Inputs({}).model(path, None)), model_document, Inputs({}))


@checked
def explain(
    model: ModelSource, costs: CostSource | None = None, *, at: At = None, **options: Unpack[CostOptions]
) -> Result:
    """Describe a model. With `costs`, a table's rules are decided by those.

    Sections: as `fit` gives them.
    """
    inputs = Inputs(options)
    use = inputs.model(model, costs)
    return Result(describe(replace(use, costs=costs_at(use.costs, at))), model_document, inputs)
