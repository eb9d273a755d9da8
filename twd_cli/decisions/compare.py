"""Several rules on one table, priced on one matrix."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Self

from twd_cli.core.costs import CostMatrix
from twd_cli.core.counts import Counts
from twd_cli.core.kernel import best_constant
from twd_cli.core.pricing import counterpart_actions, in_sample_cost
from twd_cli.core.roles import TableFacts
from twd_cli.decisions.classification import GroupDecisions
from twd_cli.decisions.outcome import Outcome
from twd_cli.decisions.sweep import Sweep
from twd_cli.learn.new_rows import NewRows
from twd_cli.reading.cells.values import match_labels


@dataclass(frozen=True)
class ComparedRule:
    decided: GroupDecisions
    parameters: int
    mean_cost: Fraction | None = (
        None  # on the common matrix; None if that has no price for one of its actions
    )
    loo_mean_cost: Fraction | float | None = None

    @classmethod
    def of(cls, new_rows: NewRows, given: CostMatrix, common: CostMatrix | None) -> Self:
        counts = new_rows.binned
        parameters = (6 if given.priced else 2) if given.rule == "yao" else given.units.size
        rule = given.on(counts.classes, match_labels(given.classes, counts.classes))
        decided, groups = GroupDecisions(rule, new_rows), counts.groups
        if common is None or -1 in counterpart_actions(rule, common):
            return cls(decided, parameters)
        return cls(decided, parameters, in_sample_cost(groups, rule, common), new_rows.cost(rule, common))

    @property
    def name(self) -> str:
        return self.decided.costs.name

    @property
    def deferred(self) -> int:
        """A conflict needs a person too."""
        return self.decided.deferred + self.decided.conflicts


@dataclass(frozen=True, eq=False)
class Comparison(Outcome):
    facts: TableFacts
    counts: Counts
    common: CostMatrix | None  # what prices them all
    rules: Sequence[ComparedRule]
    sweep: Sweep | None

    @property
    def baseline(self) -> tuple[int, Fraction] | None:
        return best_constant(self.counts.class_sizes, self.common) if self.common else None

    @property
    def summary(self) -> dict[str, Any]:
        baseline = self.baseline and self.baseline[1]
        return {"rows": self.counts.rows, "groups": len(self.counts.groups), "baseline_cost": baseline}

    @property
    def data(self) -> dict[str, Any]:
        return {
            **self.facts.data,
            "classes": self.counts.classes,
            "priced_on": self.common and self.common.name,
        }
