"""The rows of `twd predict`, and with --explain their reasons."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from twd_cli.core.arrays import Bools, Floats, Ints, Texts
from twd_cli.core.costs import Stance
from twd_cli.core.counts import Column
from twd_cli.core.risk import Decisions
from twd_cli.files.cells import Batch
from twd_cli.files.model_use import ModelUse
from twd_cli.learn.levels import levels_in
from twd_cli.learn.lookup import UNSEEN, Lookup
from twd_cli.learn.points import Scorecard
from twd_cli.learn.reasons import main_reasons
from twd_cli.render.document import Field, own
from twd_cli.views.conditions import KeyWords, term_words
from twd_cli.views.decisions import action_fields, input_fields, least_risk_field, membership_fields
from twd_cli.words import counted, figure

OTHERS = "all others"


@dataclass(frozen=True, eq=False)
class NewRows:
    batch: Batch
    columns: Sequence[Column]  # as the model reads them
    unseen: Bools


@dataclass(frozen=True, eq=False)
class Account:
    """Why one class is likelier than another. NaN where the odds are infinite."""

    words: Sequence[Texts]  # [reason][row]; null where there is no further reason
    points: Floats  # [row, reason]
    log_odds: Floats


@dataclass(frozen=True, eq=False)
class PredictView:
    use: ModelUse
    reasons: int  # for each row; 0 for no explanation

    def fields(self, rows: NewRows, decisions: Decisions) -> list[Field]:
        fields = [*input_fields(rows.batch), *action_fields(decisions), least_risk_field(decisions)]
        fields += [*membership_fields(decisions), own("Unseen", "unseen", rows.unseen)]
        return (
            [*fields, *runner_up_fields(decisions), *self._reason_fields(rows, decisions)]
            if self.reasons
            else fields
        )

    def _reason_fields(self, rows: NewRows, decisions: Decisions) -> list[Field]:
        favoured, rival = self._contest(decisions)
        predictor = self.use.model.predictor
        explain = self._by_group if isinstance(predictor, Lookup) else self._by_points
        account = explain(rows, self.use.sources[favoured], self.use.sources[rival])
        classes, others = (
            pa.array(decisions.costs.classes, pa.string()),
            account.log_odds - account.points.sum(axis=1),
        )
        others = others.round(9) + 0.0
        fields = [
            own("For", "for", classes, index=favoured),
            own("Against", "against", classes, index=rival),
            own("Log-odds", "log_odds", account.log_odds),
        ]
        for place, (words, points) in enumerate(zip(account.words, account.points.T, strict=True), 1):
            shown = np.where(words.is_valid(), points, np.nan)
            fields += [Field(None, words, f"twd_reason_{place}"), Field(None, shown, f"twd_points_{place}")]
        listing = _listed(
            [*account.words, pa.repeat(OTHERS, len(others))], np.column_stack([account.points, others])
        )

        def in_words(positions: Ints) -> list[str]:
            return ["; ".join(map(_reason_text, row)) for row in listing.take(positions).to_pylist()]

        return [
            *fields,
            Field(None, others, "twd_points_others"),
            Field(None, listing, json=("reasons",)),
            Field("Reasons", in_words, prose=True),
        ]

    def _contest(self, decisions: Decisions) -> tuple[Ints, Ints]:
        """[row] the class that the action accepts, or else the likeliest; and the likeliest other class."""
        met, costs = self.use.class_sizes > 0, decisions.costs
        chances = np.where(met, decisions.membership, -2.0)
        accepts = [
            c.target if c.stance is Stance.ACCEPT and c.target is not None and met[c.target] else -1
            for c in costs.choices
        ]
        accepted = np.array(accepts)[decisions.action]
        favoured = np.where((accepted >= 0) & (not costs.per_class), accepted, chances.argmax(axis=1))
        chances[np.arange(len(chances)), favoured] = -1
        return favoured, chances.argmax(axis=1)

    @cached_property
    def _term_words(self) -> Texts:
        assert isinstance(self.use.model.predictor, Scorecard)
        words = term_words(self.use.model.predictor)
        return pa.array([*words, *(f"in part, {term}" for term in words), None], pa.string())

    def _by_points(self, rows: NewRows, favoured: Ints, rival: Ints) -> Account:
        card = self.use.model.predictor
        assert isinstance(card, Scorecard)
        found = main_reasons(card, levels_in(rows.columns, card.attributes), favoured, rival, self.reasons)
        none = len(self._term_words) - 1
        terms = np.where(found.points == 0, none, found.terms + found.partly * (none // 2))
        return Account(
            [self._term_words.take(np.ascontiguousarray(term)) for term in terms.T],
            found.points,
            found.log_odds,
        )

    @cached_property
    def _key_words(self) -> KeyWords:
        assert isinstance(self.use.model.predictor, Lookup)
        return KeyWords(self.use.model.predictor)

    def _by_group(self, rows: NewRows, favoured: Ints, rival: Ints) -> Account:
        """The one reason is the row's group; the classes' sizes in the whole table are the rest."""
        table, entries = self.use.model.predictor, len(favoured)
        assert isinstance(table, Lookup)
        group = table.groups_of(rows.columns, entries)
        counts, every = table.counts_of(group), np.arange(entries)
        ours, theirs = counts[every, favoured], counts[every, rival]
        finite = (ours > 0) & (theirs > 0)
        log_odds = np.log(np.divide(ours, theirs, out=np.full(entries, np.nan), where=finite))
        points = log_odds - np.log(table.class_sizes[favoured] / table.class_sizes[rival])
        key = self._key_words.of(levels_in(rows.columns, table.attributes), entries)
        tally = (pa.array(number).cast(pa.string()) for number in (ours, counts.sum(axis=1)))
        words = pc.binary_join_element_wise(key, " (", next(tally), " of ", next(tally), " rows)", "")
        return Account([pc.if_else(group == UNSEEN, "no group matches", words)], points[:, None], log_odds)


def runner_up_fields(decisions: Decisions) -> list[Field]:
    if decisions.costs.per_class:
        return []
    risk, every = decisions.risk.copy(), np.arange(len(decisions.action))
    risk[every, decisions.action] = np.inf
    second = risk.argmin(axis=1)
    return [
        own("Runner-up", "runner_up", pa.array(decisions.costs.actions, pa.string()), index=second),
        own("Margin", "margin", risk[every, second] - decisions.least_risk),
    ]


def _listed(words: Sequence[Texts], points: Floats) -> pa.Array:
    """[row] a list of {reason, points}."""
    rows, places = points.shape
    flat = pa.concat_arrays(words).take(np.arange(rows * places).reshape(places, rows).T.ravel())
    given = np.asarray(flat.is_valid())
    pairs = pa.StructArray.from_arrays(
        [flat, pa.array(points.ravel(), from_pandas=True)], ["reason", "points"]
    )
    return pa.ListArray.from_arrays(np.append(0, np.cumsum(given)[places - 1 :: places]), pairs.filter(given))


def _reason_text(pair: dict[str, str | float | None]) -> str:
    points = pair["points"]
    return (
        f"{pair['reason']}: {'+' * (points > 0)}{figure(points, 3)}"
        if isinstance(points, float)
        else str(pair["reason"])
    )


def unseen_note(rows: int, use: ModelUse) -> list[str]:
    if not rows:
        return []
    if isinstance(use.model.predictor, Lookup):
        return [f"{counted(rows, 'row')} matched no group, and got the best constant action (twd_unseen)."]
    return [f"{counted(rows, 'row')} had a value or gap that training never met (twd_unseen)."]
