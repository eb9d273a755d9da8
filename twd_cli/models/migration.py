"""Older model files, brought into today's format as they are read."""

from typing import Any

import msgspec
from msgspec import Struct

from twd_cli.core.costs import DEFERRALS
from twd_cli.models.schema import ScorecardPart

Json = dict[str, Any]


class _Attribute1(Struct):
    name: str
    cuts: list[float] | None = None
    values: list[str] = []
    numeric: bool = False


class _File1(Struct):
    attributes: list[_Attribute1]
    actions: list[Json]


def from_version_1(content: Json) -> Json:
    """Version 1 knew no kinds.

    A column of few numbers had a level for each, in no order, as a code has now.
    """
    old = msgspec.convert(content, _File1)
    attributes: list[Json] = [
        {"name": a.name, "kind": "number", "cuts": a.cuts}
        if a.cuts is not None
        else {"name": a.name, "kind": "code" if a.numeric else "category", "values": a.values}
        for a in old.attributes
    ]
    if content["method"] == "scorecard":
        for attribute, effect in zip(
            attributes, msgspec.convert(content.get("scorecard"), ScorecardPart).effects, strict=False
        ):
            attribute["support"] = effect.support
    actions = [action | {"stance": "defer"} if _defers(action) else action for action in old.actions]
    has_deferral = content.get("rule") == "min-risk" and actions != old.actions
    return content | {
        "attributes": attributes,
        "actions": actions,
        "missing": [],
        **({"rule": "deferment"} if has_deferral else {}),
    }


def _defers(action: Json) -> bool:
    """Version 1 took an action called refer, and the like, for a decision."""
    return (
        action.get("stance") == "accept"
        and action.get("class", 0) is None
        and str(action.get("name")).lower() in DEFERRALS
    )
