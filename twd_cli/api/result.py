"""What every command gives back: figures, DataFrames, any format, and gates."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from importlib.util import find_spec
from typing import Any

import pandas as pd

from twd_cli.amounts import Amount, as_amount
from twd_cli.analysis.triage import Triage
from twd_cli.core.costs import CostMatrix
from twd_cli.core.risk import TIE_TOLERANCE
from twd_cli.errors import UsageError
from twd_cli.files.output import replacing
from twd_cli.render.document import Document, now
from twd_cli.render.formats import check_sections, format_of, render
from twd_cli.render.frames import as_frame
from twd_cli.render.grid import parts_for_people
from twd_cli.render.json import plain
from twd_cli.words import figure

Reading = Callable[[], Fraction | float]


@dataclass(frozen=True)
class Gauge:
    """A figure that a gate can test."""

    name: str  # in words: "the leave-one-out cost per row"
    value: Reading


def gauges_for(
    costs: CostMatrix, cost_name: str, cost: Reading, deferral: Reading, conflicts: Reading = lambda: 0
) -> dict[str, Gauge | str]:
    """The three gates, as far as these costs give them meaning."""
    no_cost = (
        f"the {costs.rule} rule gives no cost per row. Give --costs a file with one action for each row."
    )
    no_deferral = "no action is known to be a deferral. Name it with --defer ACTION."
    return {
        "max_cost": no_cost if costs.per_class else Gauge(cost_name, cost),
        "max_deferral": Gauge("the share of rows deferred", deferral) if costs.defers.any() else no_deferral,
        "max_conflicts": Gauge("the number of rows in conflict", conflicts),
    }


def triage_gauges(triage: Triage[Any]) -> dict[str, Gauge | str]:
    def cost() -> Fraction | float:
        totals = triage.totals
        return totals.expected_cost or 0.0 if totals.mean_cost is None else totals.mean_cost

    def deferral() -> Fraction:
        return Fraction(triage.totals.deferred, triage.totals.rows)

    return gauges_for(triage.costs, "the cost per row", cost, deferral, lambda: triage.totals.conflicts)


@dataclass(frozen=True)
class Verdict:
    gate: str
    name: str
    value: Fraction | float
    limit: Fraction

    @property
    def passed(self) -> bool:
        slack = abs(self.limit) * Fraction(TIE_TOLERANCE) if isinstance(self.value, float) else 0
        return bool(self.value <= self.limit + slack)

    def __str__(self) -> str:
        digits = next(
            (d for d in (4, 8) if figure(self.value, d) != figure(self.limit, d) or self.passed), 17
        )
        outcome, relation = ("passed", "within") if self.passed else ("failed", "above")
        limit = f"--{self.gate.replace('_', '-')} {figure(self.limit, digits)}"
        return f"Gate {outcome}: {self.name} is {figure(self.value, digits)}, {relation} {limit}."


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """`result.summary` is a dict, and `result["groups"]` a section as a DataFrame with the columns of CSV."""

    document: Document
    inputs: Sequence[str] = ()  # paths that saving must not replace
    # By gate (max_cost, max_deferral, max_conflicts): its gauge, or why it cannot apply and what is missing.
    gauges: Mapping[str, Gauge | str] = field(default_factory=dict)

    @property
    def summary(self) -> dict[str, Any]:
        return dict(plain(now(self.document.summary)))

    @property
    def data(self) -> dict[str, Any]:
        """The JSON object's other keys, such as `classes` and `actions`."""
        return dict(plain(self.document.data))

    @property
    def notes(self) -> tuple[str, ...]:
        return (*self.document.notes, *self.document.late_notes())

    @property
    def sections(self) -> tuple[str, ...]:
        return tuple(self.document.sections)

    def __getitem__(self, section: str) -> pd.DataFrame:
        check_sections([section], ["summary", *self.sections])
        return as_frame(self.document.data_section(section))

    def to_frame(self) -> pd.DataFrame:
        """The section that CSV holds by default."""
        return self[self.document.for_csv]

    def to_text(self, format: str = "table", show: Sequence[str] = (), limit: int | None = None) -> str:
        return b"".join(render(self.document, format, show, limit)).decode()

    def write(
        self,
        path: str | os.PathLike[str],
        format: str | None = None,
        show: Sequence[str] = (),
        limit: int | None = None,
    ) -> None:
        """Write the result in the format that the name implies. A failure leaves an old file whole."""
        with replacing(path, self.inputs) as file:
            for chunk in render(self.document, format or format_of(os.fspath(path)) or "table", show, limit):
                file.write(chunk)

    def gauge(self, gate: str) -> Gauge:
        found = self.gauges.get(gate, "this command does not measure it.")
        if isinstance(found, str):
            raise UsageError(f"--{gate.replace('_', '-')} could never fail here: {found}")
        return found

    def check(
        self,
        *,
        max_cost: Amount | None = None,
        max_deferral: Amount | None = None,
        max_conflicts: int | None = None,
    ) -> list[Verdict]:
        """A verdict for each gate that is given. Equality passes."""
        limits = {"max_cost": max_cost, "max_deferral": max_deferral, "max_conflicts": max_conflicts}
        return [
            Verdict(gate, self.gauge(gate).name, self.gauge(gate).value(), as_amount(limit, gate))
            for gate, limit in limits.items()
            if limit is not None
        ]

    def __repr__(self) -> str:
        return self.to_text()

    def _repr_html_(self) -> str | None:
        if not find_spec("jinja2"):
            return None  # the notebook then shows the text
        from twd_cli.render.html import notebook_html

        return notebook_html(parts_for_people(self.document, (), None))
