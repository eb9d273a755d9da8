"""twd predict"""

from typing import Any

import twd_cli
from twd_cli.cli import options
from twd_cli.cli.deliver import delivers, gate_options


@options.command("Decide new rows with a model.")
@options.tables_argument
@options.general("--model FILE", "What twd fit saved.", required=True)
@options.general("--explain", "Add each row's main reasons, runner-up action and margin.")
@options.general("--reasons N", "Explain with N reasons.  [default: 3]")
@options.general("--reason-names FILE", "Your own wording for the reasons: attribute,reason.")
@options.general("--final", "With a plan: a missing value is a test that gave no result.")
@options.capacity_option
@options.costs_option()
@options.row_options
@options.allow_unseen_option
@options.attribute_options
@gate_options
@delivers(["summary", "regions", "confusion", "rows"], default_format="csv")
def predict(**flags: Any) -> "twd_cli.Result":
    """\b
    Example: twd predict new.csv --model model.json --explain

    Passes each row through, and adds its action, risk and probabilities. Columns are matched by name, and
    values may be missing or new. --costs replaces the model's costs with no need to fit again. - is stdin.
    A plan answers TEST(<attribute>) where it needs a value that the row lacks.

    --max-cost tests the expected cost; or with --decision, the real cost, which is then reported too.
    """
    return twd_cli.predict(**flags)
