"""A model in words and tables."""

from typing import Unpack

from twd_cli.api.fit import ModelSource, use_model
from twd_cli.api.result import Result
from twd_cli.files.cost_file import CostSource
from twd_cli.files.spec import TableOptions
from twd_cli.views.explain import model_document


def explain(model: ModelSource, costs: CostSource | None = None, **options: Unpack[TableOptions]) -> Result:
    """Describe a model. With `costs`, a table's rules are decided by those.

    Sections: summary, and terms and weights for a scorecard, rules for a table, or tree, plan and tests.
    """
    use, _ = use_model(model, costs, options)
    return Result(model_document(use), use.paths)
