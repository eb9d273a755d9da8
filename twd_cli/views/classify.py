"""`twd classify` as a Document."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from twd_cli.analysis.classification import Classification
from twd_cli.core.approximations import dependency, lower_approximations, upper_approximations
from twd_cli.core.arrays import Ints
from twd_cli.core.costs import Stance
from twd_cli.core.risk import decide
from twd_cli.files.inputs import Inputs
from twd_cli.files.row_groups import GroupedRows, RowGroups
from twd_cli.render.chart_data import Bars, Chart, HeatMap
from twd_cli.render.document import Document, Field, Section, Stream, Table, own
from twd_cli.views.decisions import (
    MOST_CHARTED,
    MOST_COLUMNS,
    action_fields,
    against_baseline,
    beside_baseline,
    charted,
    input_fields,
    least_risk_field,
    membership_fields,
    region_map,
    risk_fields,
)
from twd_cli.views.reading import idle_actions, reading_facts, reading_notes
from twd_cli.words import counted, figure, listed, percent

MOST_MEMBERS = 50  # in a table whose regions list them


class ClassifyView:
    def __init__(self, inputs: Inputs, outcome: Classification) -> None:
        self.inputs, self.outcome = inputs, outcome
        self.counts, self.costs, self.groups = outcome.counts, outcome.costs, outcome.groups
        self.decisions = outcome.decisions

    def document(self) -> Document:
        roles = self.inputs.table.roles
        data: dict[str, Any] = {
            "rule": self.costs.rule,
            "decision": roles.decision,
            "attributes": roles.attributes,
            "classes": self.costs.classes,
            "actions": self.costs.actions,
            "row_names": roles.row_names,
        }
        if self.inputs.cuts is not None:
            data["cuts"] = self.inputs.cuts
        unique = [name for name in roles.nearly_unique if name not in (self.inputs.cuts or {})]
        advice = f"Nearly every row has its own value of {listed(unique, 8)}; see --bins and --ignore."
        return Document(
            f"Decisions on {self.inputs.table.table.name}",
            self.finding,
            self.figures,
            {
                "summary": self.summary,
                "regions": self.regions,
                "groups": self.group_table,
                "membership": self.membership,
                "risk": self.risk,
                "conflicts": self.conflicts,
                "approximations": self.approximations,
                "rows": self.rows,
            },
            for_people=("summary", "regions", "groups", "conflicts"),
            for_json=("regions", "groups", "conflicts", "approximations"),
            for_csv="groups",
            data=data,
            notes=[*reading_notes(self.inputs), *[advice] * bool(unique)],
        )

    def figures(self) -> dict[str, Any]:
        outcome, mean = self.outcome, self.outcome.mean_cost
        return {
            "rows": self.counts.rows,
            "groups": len(self.groups),
            "total_cost": None if mean is None else mean * self.counts.rows,
            "mean_cost": mean,
            "loo_mean_cost": outcome.loo_mean_cost,
            "baseline_cost": outcome.baseline and outcome.baseline[1],
            "deferred": outcome.deferred,
            "conflicts": outcome.conflicts,
            "redundant": outcome.redundant,
            "ties": outcome.ties,
            "dependency": dependency(self.groups),
        }

    def finding(self) -> str:
        outcome, rows = self.outcome, self.counts.rows
        deferred = f"{outcome.deferred:,} ({percent(outcome.deferred / rows)}) deferred"
        opening = f"{counted(rows, 'row')} in {counted(len(self.groups), 'group')}"
        if outcome.baseline is None or outcome.loo_mean_cost is None:
            return f"{opening}: {deferred}, and {outcome.conflicts:,} in conflict."
        opening += f", {deferred}" if self.costs.defers.any() else ""
        against = against_baseline(outcome.baseline, self.costs)
        return f"{opening}; a new row should cost about {figure(outcome.loo_mean_cost)}, {against}."

    def summary(self) -> Section:
        outcome, table = self.outcome, None
        remarks = idle_actions(self.costs, self.decisions.answers)
        if outcome.baseline is None:
            remarks.append(
                "These risks add up over the classes, so there is no cost per row. twd compare gives one."
            )
        else:
            figures = {"On these rows": outcome.mean_cost, "Leave-one-out": outcome.loo_mean_cost}
            table = beside_baseline(figures, outcome.baseline, self.costs)
        if 2 * outcome.alone > self.counts.rows:
            remarks.append(
                f"Most rows ({percent(outcome.alone / self.counts.rows)}) are alone in their "
                f"groups, where they are "
                "always right, so the table says little about new rows. Try fewer --attributes, "
                "--bins auto, or twd fit."
            )
        return Section("Summary", table, reading_facts(self.inputs), [self.finding()], remarks)

    def regions(self) -> Section:
        outcome, actions = self.outcome, self.costs.actions
        rows = outcome.by_region(outcome.pattern_rows)
        costs: list[Fraction] | None = None if self.costs.per_class else outcome.region_costs()
        fields = [
            own("Region", "region", actions),
            own("Groups", "groups", outcome.by_region(self.groups.repeats)),
            own("Rows", "rows", rows),
            own("Share", "share", rows / self.counts.rows, share=True),
            own("Cost" if costs else None, "cost", costs or [None] * len(actions)),
        ]
        if members := self._members():
            fields.append(Field("Members", members, json=("members",), prose=True))
        largest = charted(rows)
        labels = [actions[action] for action in largest]

        def charts() -> list[Chart]:
            bars: list[Chart] = [Bars("Rows by region", "rows", labels, rows[largest])]
            bars += (
                [Bars("Cost by region", "total cost", labels, [float(costs[a]) for a in largest])]
                if costs
                else []
            )
            return self._region_map() + bars

        many = len(actions) > MOST_CHARTED
        return Section("Decision regions", Table(fields, "regions" if many else None, rows), charts=charts)

    def _members(self) -> list[list[str]] | None:
        """[action] its rows by name, or failing that its groups."""
        table = self.inputs.table
        head = table.table.head
        if table.roles.row_names and len(head) <= MOST_MEMBERS:
            names = head.cells(table.roles.row_names[0]).to_pylist()
            group = RowGroups(table, self.counts).of(head).tolist()
        elif len(self.groups) <= MOST_MEMBERS:
            group = list(range(len(self.groups)))
            names = [f"X{number + 1}" for number in group]
        else:
            return None
        members: list[list[str]] = [[] for _ in self.costs.actions]
        for name, number in sorted(zip(names, group, strict=True), key=lambda pair: (len(pair[0]), pair[0])):
            for action in self.decisions.answers[self.groups.pattern[number]] if number >= 0 else []:
                members[action].append(name)
        return members

    def _region_map(self) -> list[Chart]:
        if len(self.groups) <= MOST_CHARTED:
            names = tuple(f"X{number + 1}" for number in range(len(self.groups)))
            return region_map(
                self.costs, self.decisions.membership[self.groups.pattern], self.groups.sizes, names
            )
        return region_map(self.costs, self.decisions.membership, self.outcome.pattern_rows)

    @cached_property
    def _name(self) -> Field:
        return own("Group", "group", np.arange(1, len(self.groups) + 1), prefix="X")

    def _keys(self, first: Ints) -> list[Field]:
        return [
            Field(a.name, a.values, a.name, ("key", a.name), a.codes[first], missing="?")
            for a in self.counts.attributes
        ]

    def _size(self, pattern: Ints) -> Field:
        return own("Rows", "size", self.groups.patterns.sum(axis=1), index=pattern)

    def _by_group(self, fields: list[Field]) -> Table:
        return Table([self._name, *fields], "groups", self.groups.sizes)

    def group_table(self) -> Section:
        decisions, pattern = self.decisions, self.groups.pattern
        tallies = zip(self.costs.classes, self.groups.patterns.T, strict=True)
        risks = risk_fields(decisions, pattern)
        fields = [
            *self._keys(self.groups.first),
            self._size(pattern),
            *(Field(None, rows, json=("counts", name), index=pattern) for name, rows in tallies),
            *membership_fields(decisions, pattern),
            *risks,
            *action_fields(decisions, pattern),
            Field("Tie" if decisions.tie.any() else None, decisions.tie, json=("tie",), index=pattern),
        ]
        remarks = (
            ["* the least risk"] if any(field.label and field.marked is not None for field in risks) else []
        )
        if len(self.costs.classes) > MOST_COLUMNS:
            remarks.append("--show membership,risk gives a column for every class and action.")
        return Section("Groups", self._by_group(fields), remarks=remarks, charts=self._heat_map)

    def membership(self) -> Section:
        pattern = self.groups.pattern
        fields = [self._size(pattern), *membership_fields(self.decisions, pattern, whole=True)]
        return Section("Membership matrix", self._by_group(fields))

    def risk(self) -> Section:
        pattern = self.groups.pattern
        fields = [*risk_fields(self.decisions, pattern, whole=True), *action_fields(self.decisions, pattern)]
        remark = "* the least risk" if self.costs.priced else "Thresholds give no risks; a cost file does."
        return Section("Risk matrix", self._by_group(fields), remarks=[remark], charts=self._heat_map)

    def _heat_map(self) -> list[Chart]:
        if not self.costs.priced or len(self.costs.actions) > 2 * MOST_CHARTED:
            return []
        shown = charted(self.groups.sizes)
        pattern, names = self.groups.pattern[shown], [f"X{number + 1}" for number in shown]
        risk, answers = self.decisions.risk[pattern], self.decisions.answers[pattern]
        return [HeatMap("Risk of each action, the least outlined", names, self.costs.actions, risk, answers)]

    def conflicts(self) -> Section:
        outcome = self.outcome
        found = np.flatnonzero(self.decisions.conflict[self.groups.pattern])
        pattern = self.groups.pattern[found]
        fields = [
            replace(self._name, index=found),
            *self._keys(self.groups.first[found]),
            self._size(pattern),
            *action_fields(self.decisions, pattern),
        ]
        if not self.costs.per_class:
            text = [
                f"No conflicts: under the {self.costs.rule} rule there can be none, "
                f"as each group gets one action."
            ]
        else:
            text = [
                f"{counted(len(found), 'group')} ({counted(outcome.conflicts, 'row')}) in POS of "
                f"two or more classes."
                if len(found)
                else "No conflicts: no group is in POS of two classes.",
                f"{counted(outcome.redundant, 'redundant NEG statement')}.",
            ]
        tied = np.flatnonzero(self.decisions.tie[self.groups.pattern])
        names = listed((f"X{number + 1}" for number in tied[:9]), 9) + (", …" if len(tied) > 9 else "")
        order = "accepting beats rejecting, which beats deferring"
        if Stance.REJECT not in self.costs.stances:
            order = "deciding beats deferring, and then the cost file's order counts"
        text.append(
            f"Ties in {names} ({counted(outcome.ties, 'row')}): {order}." if len(tied) else "No ties."
        )
        return Section("Conflicts and ties", Table(fields, "conflicts", self.groups.sizes[found]), text=text)

    def approximations(self) -> Section:
        fields = [
            own("Class", "class", self.costs.classes),
            own("Lower", "lower", lower_approximations(self.groups)),
            own("Upper", "upper", upper_approximations(self.groups)),
        ]
        remark = f"Dependency, the share of rows in groups of one class: {percent(dependency(self.groups))}."
        return Section("Approximations, in rows", Table(fields), remarks=[remark])

    def rows(self) -> Section:
        total = (
            None
            if self.inputs.table.roles.count or self.inputs.table.table.spec.skip_unlabelled
            else self.counts.rows
        )
        return Section("Rows", Stream(self._row_parts, total))

    def _row_parts(self) -> Iterator[Table]:
        # A row that was not counted, and matches no group, is decided from the whole table's counts.
        decisions = decide(np.vstack([self.groups.patterns, self.counts.class_sizes]), self.costs)
        patterns = np.append(self.groups.pattern, len(self.groups.patterns))
        outcome = [*action_fields(decisions, patterns), least_risk_field(decisions, patterns)]

        def fields(part: GroupedRows) -> list[Field]:
            name = own("Group", "group", pa.array(part.group + 1, mask=part.group < 0), prefix="X")
            pattern = patterns[part.group]
            return [*input_fields(part.records), *(replace(field, index=pattern) for field in outcome), name]

        repeating: list[Field] = []  # the same list each time, so that it is formatted once
        for part in RowGroups(self.inputs.table, self.counts):
            if part.order is None:
                yield Table(fields(part), "rows")
            else:
                repeating = repeating or fields(part)
                yield Table(repeating, "rows", order=part.order)
