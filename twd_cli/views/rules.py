"""A table model as if-then rules."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from twd_cli.core.risk import Decisions, decide
from twd_cli.files.model_use import ModelUse
from twd_cli.learn.lookup import Lookup
from twd_cli.learn.points import CELLS_AT_ONCE
from twd_cli.render.document import Section, Stream, Table, own
from twd_cli.views.conditions import KeyWords
from twd_cli.views.decisions import action_fields, action_names, least_risk_field, membership_fields


@dataclass(frozen=True, eq=False)
class RulesView:
    table: Lookup
    use: ModelUse

    @cached_property
    def decisions(self) -> Decisions:
        """One for each pattern."""
        return decide(self.use.reordered(self.table.patterns), self.use.costs)

    @property
    def deferring(self) -> int:
        return int(self.table.groups.repeats[self.decisions.deferred].sum())

    def section(self) -> Section:
        otherwise = action_names(decide(self.use.class_sizes[None, :], self.use.costs))[0].as_py()
        remark = f"A row that matches no rule is unseen, and gets the best constant action: {otherwise}."
        return Section("Rules, largest first", Stream(self._parts, len(self.table.pattern)), remarks=[remark])

    def _parts(self) -> Iterator[Table]:
        table, decisions, words = self.table, self.decisions, KeyWords(self.table)
        sizes = table.groups.sizes
        order, step = np.argsort(-sizes, kind="stable"), CELLS_AT_ONCE // (len(table.keys) + 1) + 1
        for start in range(0, len(order), step):
            groups = order[start : start + step]
            pattern = table.pattern[groups]
            action, *statements = action_fields(decisions, pattern)
            fields = [
                own("If", "if", words.of([levels[groups] for levels in table.keys], len(groups)), prose=True),
                replace(action, label=action.label and "Then"),
                *statements,
                own("Rows", "support", sizes[groups]),
                least_risk_field(decisions, pattern),
                *membership_fields(decisions, pattern),
            ]
            yield Table(fields, "rules")
