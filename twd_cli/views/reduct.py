"""`twd reduct` as a Document."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import pyarrow as pa

from twd_cli.analysis.reduct import Appraisal, Reduction
from twd_cli.files.inputs import Inputs
from twd_cli.render.chart_data import Bars
from twd_cli.render.document import Document, Field, Section, Table, own
from twd_cli.views.reading import SAME_UNITS, reading_facts, reading_notes
from twd_cli.words import counted, exact, figure, listed

KEPT = {
    "positive-region": "the same rows in groups of one class",
    "cost": "the same cost per row",
    "decisions": "every row's action",
    "loo-cost": "the least leave-one-out cost",
}
MOST_CHARTED = 30


@dataclass(frozen=True, eq=False)
class ReductView:
    inputs: Inputs
    found: Reduction
    prices_name: str | None
    tolerance: Fraction
    list_all: bool
    time_limit: float

    def document(self) -> Document:
        data: dict[str, Any] = {
            "keep": self.found.keep,
            "decision": self.inputs.table.roles.decision,
            "attributes": self.inputs.counts.names,
            "core": self.found.core,
        }
        if self.inputs.cuts is not None:
            data["cuts"] = self.inputs.cuts
        cut_short = (
            f"The search stopped at --time-limit {figure(self.time_limit)}, so the result is not exact."
        )
        return Document(
            f"Reducts of {self.inputs.table.table.name}",
            self.finding,
            self.figures,
            {"summary": self.summary, "reducts": self.reducts, "dropping": self.dropping},
            for_people=("summary", *["reducts"] * self.list_all, "dropping"),
            for_json=("reducts", "dropping"),
            for_csv="reducts",
            data=data,
            notes=[*reading_notes(self.inputs), *[cut_short] * (not self.found.exact)],
        )

    @property
    def _has_costs(self) -> bool:
        """Without costs for one action a row, the appraisals count mistakes."""
        return self.found.costs is self.inputs.given_costs

    @property
    def _measure(self) -> str:
        return "cost" if self._has_costs else "error"

    def figures(self) -> dict[str, Any]:
        found, best = self.found, self.found.best

        def cost(value: Fraction) -> Fraction | None:
            return value if self._has_costs else None

        return {
            "rows": self.inputs.counts.rows,
            "exact": found.exact,
            "reducts": len(found.reducts),
            "size": len(best.attributes),
            "positive_region": best.positive,
            "price": best.price if self.prices_name else None,
            "mean_cost": cost(best.mean_cost),
            "loo_mean_cost": cost(best.loo_mean_cost),
            "baseline_cost": cost(found.bare.mean_cost),
            "loo_error": None if self._has_costs else best.loo_mean_cost,
        }

    def _aim(self) -> str:
        if self.tolerance:
            return f"the cost per row, within {exact(self.tolerance)}"
        return KEPT[self.found.keep] + " plus test prices" * (
            self.found.keep == "loo-cost" and bool(self.prices_name)
        )

    def finding(self) -> str:
        found, best = self.found, self.found.best
        size, total = len(best.attributes), len(self.inputs.counts.names)
        if found.keep == "loo-cost":
            outcome = (
                f"{self._aim()}{'' if found.exact else ' that was found'}, {figure(best.loo_total)} per row"
            )
            verb = "give"
        else:
            outcome, verb = self._aim(), "keep"
        if not size:
            return f"No attribute is needed to {verb} {outcome}." + f" {SAME_UNITS}" * bool(self.prices_name)
        if size == total:
            return f"It takes every attribute to {verb} {outcome}."
        verb += "s" * (size == 1)
        return f"{size:,} of {total:,} attributes {verb} {outcome}: {listed(best.attributes, 12)}."

    def summary(self) -> Section:
        found, best = self.found, self.found.best
        name = "Best subset" if found.keep == "loo-cost" else "Cheapest" if self.prices_name else "Smallest"
        name = name if found.exact else "Best found"
        spare = [attribute for attribute in self.inputs.counts.names if attribute not in best.attributes]
        facts = [
            *reading_facts(self.inputs),
            ("Prices", self.prices_name or ""),
            ("Keeps", f"{found.keep}: {self._aim()}"),
            (
                "Search",
                "exact"
                if found.exact
                else f"not exact: stopped at {figure(self.time_limit)} s (--time-limit)",
            ),
            ("Core", listed(found.core, 100) or "none: every attribute can be done without"),
            (name, listed(best.attributes, 100) or "no attributes"),
            ("Not needed", listed(spare, 12)),
        ]
        rows = [best, found.full, found.bare]
        labels = ["The reduct", "Every attribute", "No attribute"]
        table = Table([Field("", labels), *self._appraisal_fields(rows)])
        totals = [float(row.loo_total if self._has_costs else row.loo_mean_cost) for row in rows]
        chart = Bars("What to expect on new rows", self._axis, labels, totals, highlight=0)
        return Section(
            "Summary", table, [f for f in facts if f[1]], [self.finding()], self._remarks(), [chart]
        )

    @property
    def _axis(self) -> str:
        return f"leave-one-out {self._measure}{' plus price' * self._adds_prices} per row"

    @property
    def _adds_prices(self) -> bool:
        return self._has_costs and bool(self.prices_name)

    def _remarks(self) -> list[str]:
        found, best = self.found, self.found.best
        remarks = ["Pure rows: the positive region. Left out: each row decided without its label."]
        if self._adds_prices:
            remarks.append("Total: the left-out cost plus the price, which is what a new row should cost.")
        if found.keep == "positive-region" and not found.full.positive:
            remarks.append(
                "No group is pure, so there is nothing to keep. Try --costs FILE with --keep cost."
            )
        elif found.keep == "loo-cost":
            if best.attributes:
                remarks.append(
                    "The best of many subsets looks a little too good: check it with twd evaluate."
                )
        elif 2 * (best.loo_mean_cost - best.mean_cost) > found.bare.loo_mean_cost - best.mean_cost > 0:
            remarks.append(
                "This reduct tells these rows apart, but says little about new ones. "
                f"Try {'--keep loo-cost' if self._has_costs else '--costs FILE'}, or --bins auto."
            )
        return remarks

    def _appraisal_fields(self, rows: Sequence[Appraisal], sized: bool = True) -> list[Field]:
        def column(label: str, key: str, values: list[Any], applies: bool = True, **options: Any) -> Field:
            if applies:
                return own(label, key, values, **options)
            return own(None, key, pa.nulls(len(rows), pa.float64()))

        costs, band = self._has_costs, "Cost per row" if self._has_costs else "Errors"
        means, left_out = [row.mean_cost for row in rows], [row.loo_mean_cost for row in rows]
        return [
            own("Size" if sized else None, "size", [len(row.attributes) for row in rows]),
            own(None, "groups", [row.groups for row in rows]),
            own("Pure rows", "positive_region", [row.positive for row in rows]),
            column("Here", "mean_cost", means, costs, band=band),
            column("Left out", "loo_mean_cost", left_out, costs, band=band),
            column("Here", "error", means, not costs, band=band, share=True),
            column("Left out", "loo_error", left_out, not costs, band=band, share=True),
            column("Price", "price", [row.price for row in rows], bool(self.prices_name)),
            column("Total", "loo_total_cost", [row.loo_total for row in rows], self._adds_prices),
        ]

    def reducts(self) -> Section:
        found = self.found
        names = [list(reduct.attributes) for reduct in found.reducts]
        fields = [
            Field("#", list(range(1, len(names) + 1))),
            Field(None, pa.array(names, pa.list_(pa.string())), json=("attributes",)),
            Field(None, [",".join(each) for each in names], "twd_attributes"),
            Field("Attributes", lambda shown: [", ".join(names[at]) or "none" for at in shown], prose=True),
            *self._appraisal_fields(found.reducts),
            own(None, "best", [reduct == found.best for reduct in found.reducts]),
        ]
        title = counted(len(names), "reduct") + ("" if found.exact else " found so far")
        return Section(
            title, Table(fields, "reducts"), remarks=["By size, then by column order."] * (len(names) > 1)
        )

    def dropping(self) -> Section:
        omissions, best = self.found.omissions, self.found.best
        names = [omission.attribute for omission in omissions]
        fields = [
            own("Without", "attribute", pa.array(names, pa.string())),
            own(
                None if self.found.keep == "loo-cost" else "Core",
                "core",
                [name in self.found.core for name in names],
            ),
            *self._appraisal_fields([omission.rest for omission in omissions], sized=False),
            own("Changed", "changed", [omission.changed for omission in omissions]),
        ]
        if not omissions:
            return Section("Dropping one attribute", Table(fields), text=["There is none to drop."])
        added = [
            float(
                o.rest.loo_total - best.loo_total
                if self._has_costs
                else o.rest.loo_mean_cost - best.loo_mean_cost
            )
            for o in omissions[:MOST_CHARTED]
        ]
        chart = Bars("What dropping each attribute adds", self._axis, names[:MOST_CHARTED], added)
        remark = "Changed: rows that get another action than under the whole reduct."
        return Section("Dropping one attribute", Table(fields), remarks=[remark], charts=[chart])
