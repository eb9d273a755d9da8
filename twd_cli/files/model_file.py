"""The model file: plain JSON, described in docs/learning.md. Every version must stay readable."""

import json
import os
import re
import sys
from collections.abc import Iterator
from fractions import Fraction
from typing import Any, cast, get_args

import numpy as np

from twd_cli.core.costs import Action, CostMatrix, Rule, Stance, statements
from twd_cli.errors import InputError
from twd_cli.files.model_bodies import BODIES, Json
from twd_cli.files.model_values import distinct_texts, member, numbers, require, whole_numbers
from twd_cli.files.source import Source
from twd_cli.files.spec import TableSpec
from twd_cli.files.table import FilePath
from twd_cli.learn.levels import Levels
from twd_cli.learn.model import Model
from twd_cli.words import quoted

KIND = "twd-model"
FORMAT_VERSION = 1
FRACTION = re.compile(r"-?[0-9]+(/[1-9][0-9]*)?")
REFIT = "Restore it from a copy, or make it again with twd fit."


def model_bytes(model: Model) -> bytes:
    predictor, costs = model.predictor, model.costs
    actions = [
        {
            "name": choice.name,
            "stance": choice.stance.name.lower(),
            "class": choice.target,
            "costs": list(map(str, column)),
        }
        for choice, column in zip(costs.choices, zip(*costs.fractions(), strict=True), strict=True)
    ]
    content = {
        "kind": KIND,
        "format_version": FORMAT_VERSION,
        "method": predictor.method,
        "decision": model.decision,
        "classes": costs.classes,
        "class_sizes": predictor.class_sizes.tolist(),
        "exact_values": model.exact,
        "rule": costs.rule,
        "actions": actions,
        "attributes": list(map(_attribute_json, predictor.attributes)),
        predictor.method: BODIES[predictor.method].write(predictor),
    }
    return "".join([*_pieces(content, ""), "\n"]).encode()


def _attribute_json(attribute: Levels) -> Json:
    if attribute.cuts is not None:
        return {"name": attribute.name, "cuts": attribute.cuts.tolist()}
    return {"name": attribute.name, "values": attribute.values, "numeric": attribute.numeric}


def _pieces(value: Any, indent: str) -> Iterator[str]:
    """An object in a list gets one line, so that two models can be compared with diff."""
    if isinstance(value, dict):
        for position, (key, inner) in enumerate(value.items()):
            yield f"{',' if position else '{'}\n{indent} {json.dumps(key)}: "
            yield from _pieces(inner, indent + " ")
        yield f"\n{indent}}}"
    elif isinstance(value, list) and value and isinstance(value[0], dict):
        yield "[" + ",".join(f"\n{indent} {_compact(inner)}" for inner in value) + f"\n{indent}]"
    else:
        yield _compact(value)


def _compact(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":"))


def read_model(path: FilePath) -> Model:
    source = Source(os.fspath(path), TableSpec())
    try:
        content = json.loads(b"".join(source.chunks(1 << 20, again=False)))
    except (json.JSONDecodeError, UnicodeError, RecursionError) as error:
        line = f" (line {error.lineno})" if isinstance(error, json.JSONDecodeError) else ""
        raise InputError(
            f"{source.name} is damaged, or is not a model: it is not valid JSON{line}.", REFIT
        ) from error
    if not isinstance(content, dict) or content.get("kind") != KIND:
        raise InputError(
            f"{source.name} is not a twd model.", "Make one with: twd fit TABLE --costs FILE -o model.json"
        )
    try:
        version = member(content, "format_version", int)
        require(version >= 1, "'format_version' is out of range")
        if version <= FORMAT_VERSION and (method := member(content, "method", str)) in BODIES:
            return _model(content, method)
    except (ValueError, ArithmeticError) as error:
        raise InputError(f"{source.name} is damaged: {error}.", REFIT) from error
    novelty = f"format version {version}" if version > FORMAT_VERSION else f"the method {quoted(method)}"
    raise InputError(
        f"{source.name} is from a newer twd: it has {novelty}, which this one cannot read.",
        "Upgrade twd, or fit the model again.",
    )


def _model(content: Json, method: str) -> Model:
    classes = distinct_texts(member(content, "classes", list), "classes")
    class_sizes = whole_numbers(content, "class_sizes", len(classes))
    require(class_sizes.any(), "it has no training rows")
    attributes = tuple(map(_attribute, member(content, "attributes", list)))
    distinct_texts([attribute.name for attribute in attributes], "attributes")
    predictor = BODIES[method].read(member(content, method, dict), attributes, class_sizes)
    (decision,) = distinct_texts([member(content, "decision", str)], "decision")
    return Model(predictor, _costs(content, classes), decision, member(content, "exact_values", bool))


def _attribute(entry: Json) -> Levels:
    name = member(entry, "name", str)
    if "cuts" not in entry:
        return Levels(
            name,
            distinct_texts(member(entry, "values", list), "values"),
            None,
            member(entry, "numeric", bool),
        )
    cuts = numbers(entry, "cuts", None, largest=sys.float_info.max)
    require(np.all(cuts[:-1] < cuts[1:]), "'cuts' are out of order")
    return Levels(name, cuts=cuts, numeric=True)


def _costs(content: Json, classes: tuple[str, ...]) -> CostMatrix:
    rule, entries = member(content, "rule", str), member(content, "actions", list)
    require(rule in get_args(Rule), "'rule' is not one of twd's")
    choices, columns = [], []
    for entry in entries:
        stance, cells = member(entry, "stance", str).upper(), member(entry, "costs", list)
        target = entry.get("class", -1)
        require(stance in Stance.__members__, "'stance' is not one of twd's")
        require(
            target is None or (type(target) is int and 0 <= target < len(classes)), "'class' is out of range"
        )
        require(len(cells) == len(classes), "'costs' has the wrong length")
        require(
            all(isinstance(cell, str) and FRACTION.fullmatch(cell) for cell in cells),
            "'costs' must be fractions",
        )
        choices.append(Action(member(entry, "name", str), Stance[stance], target))
        columns.append(list(map(Fraction, cells)))
    distinct_texts([choice.name for choice in choices], "actions")
    require(any(choice.stance is Stance.ACCEPT for choice in choices), "no action decides anything")
    costs = CostMatrix.of(cast(Rule, rule), classes, choices, list(zip(*columns, strict=True)))
    if costs.per_class:
        needed = [(choice.stance, choice.target) for choice in statements(classes)]
        require(
            [(choice.stance, choice.target) for choice in choices] == needed, "'actions' do not fit the rule"
        )
    require(np.isfinite(costs.floats).all(), "a cost is out of range")
    return costs
