"""What every command gives back: figures, DataFrames, any format, and gates."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from importlib.util import find_spec
from typing import Any

from twd_cli.amounts import Amount
from twd_cli.api.gates import WATCHING, Verdict, gated, verdict
from twd_cli.api.inputs import Inputs
from twd_cli.api.output import replacing
from twd_cli.api.rejects import write_rejects
from twd_cli.data_frame import DataFrame
from twd_cli.decisions.outcome import Outcome
from twd_cli.errors import UsageError
from twd_cli.options import FilePath, Names, split_names
from twd_cli.render.document import Document
from twd_cli.render.formats import BINARY, check_sections, format_of, render
from twd_cli.render.json import plain
from twd_cli.words import counted


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """`result.summary` is a dict, and `result["groups"]` a section as a DataFrame with the columns of CSV."""

    outcome: Outcome
    view: Callable[[Any], Document]  # of the outcome
    inputs: Inputs

    def __post_init__(self) -> None:
        """With --rejects, every row is read now, so that their file is there when the call returns."""
        if (path := self.inputs.options.get("rejects")) is not None:
            self.outcome.summary  # noqa: B018
            self.inputs.rejected = rows = write_rejects(path, self.inputs.rejects, self.inputs.paths)
            self.inputs.rejects = []
            self.inputs.notes += [f"Set {counted(rows, 'bad row')} aside in {path}."] if rows else []

    @property
    def document(self) -> Document:
        return replace(self.view(self.outcome), figures=self)

    @property
    def summary(self) -> dict[str, Any]:
        rejected = {} if self.inputs.rejected is None else {"rejected": self.inputs.rejected}
        return dict(plain({**self.outcome.summary, **rejected}))

    @property
    def data(self) -> dict[str, Any]:
        """The JSON object's other keys, such as `classes` and `actions`."""
        return dict(plain(self.outcome.data))

    @property
    def notes(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys([*self.inputs.notes, *self.document.notes, *self.outcome.late_notes]))

    @property
    def sections(self) -> tuple[str, ...]:
        return tuple(self.document.sections)

    def __iter__(self) -> Iterator[str]:
        return iter(self.sections)

    def __getitem__(self, section: str) -> DataFrame:
        from twd_cli.render.frames import as_frame

        check_sections([section], self.sections)
        return as_frame(self.document.data_section(section))

    def to_frame(self) -> DataFrame:
        """The section that CSV holds by default."""
        return self[self.document.for_csv]

    def to_text(self, format: str = "table", show: Names = None, limit: int | None = None) -> str:
        if format in BINARY:
            raise UsageError(f"The format '{format}' is not text.", "Use write(path).")
        return b"".join(render(self.document, format, split_names(show), limit)).decode()

    def write(
        self, path: FilePath, format: str | None = None, show: Names = None, limit: int | None = None
    ) -> None:
        """Write the result in the format that the name implies. A failure leaves an old file whole."""
        with replacing(path, self.inputs.paths) as file:
            for chunk in render(
                self.document, format or format_of(os.fspath(path)) or "table", split_names(show), limit
            ):
                file.write(chunk)

    def check(
        self,
        *,
        max_cost: Amount | None = None,
        max_deferral: Amount | None = None,
        max_conflicts: int | None = None,
        max_psi: Amount | None = None,
        max_unseen: Amount | None = None,
    ) -> list[Verdict]:
        """A verdict for each gate that is given. Equality passes."""
        limits = {
            "max_cost": max_cost,
            "max_deferral": max_deferral,
            "max_conflicts": max_conflicts,
            "max_psi": max_psi,
            "max_unseen": max_unseen,
        }
        return [verdict(self.outcome, gate, limit) for gate, limit in limits.items() if limit is not None]

    def require(self, gates: Iterable[str]) -> None:
        """Refuse a gate that could never fail, before any row is read."""
        for gate in gates:
            if gate not in WATCHING:
                gated(self.outcome, gate)

    def __repr__(self) -> str:
        return self.to_text()

    def _repr_html_(self) -> str | None:
        if not find_spec("jinja2"):
            return None  # the notebook then shows the text
        from twd_cli.render.grid import parts_for_people
        from twd_cli.render.html import notebook_html

        return notebook_html(parts_for_people(self.document, (), None))
