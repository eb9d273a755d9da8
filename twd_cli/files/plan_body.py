"""A plan's part of a model file."""

from fractions import Fraction
from typing import Any

from twd_cli.amounts import as_fraction
from twd_cli.analysis.price_list import Price, PriceList
from twd_cli.core.arrays import Ints
from twd_cli.files.model_values import distinct_texts, member, numbers, require, whole_number, whole_numbers
from twd_cli.files.spec import MAX_ROWS
from twd_cli.learn.levels import Levels
from twd_cli.learn.plan import Plan, Step


def write_plan(plan: Plan) -> dict[str, Any]:
    def price(test: Price) -> dict[str, Any]:
        group = {"group": test.group, "price_in_group": str(test.in_group)} if test.group else {}
        return {"price": str(test.full), **group}

    def step(found: Step) -> dict[str, Any]:
        test = {"attribute": found.attribute, "next": found.onward} if found.onward else {}
        return {"support": found.support, "expected": found.mass.tolist(), **test}

    return {"prices": list(map(price, plan.prices.prices)), "steps": list(map(step, plan.steps))}


def read_plan(body: dict[str, Any], attributes: tuple[Levels, ...], class_sizes: Ints) -> Plan:
    entries = member(body, "steps", list)

    def step(number: int, entry: Any) -> Step:
        mass = numbers(entry, "expected", len(class_sizes), largest=2.0 * MAX_ROWS)
        require((mass >= 0).all() and mass.any(), "'expected' is out of range")
        if "attribute" not in entry:
            return Step(whole_number(entry, "support"), mass)
        attribute = whole_number(entry, "attribute", below=len(attributes))
        onward = whole_numbers(entry, "next", attributes[attribute].size, below=len(entries))
        require((onward > number).all(), "a step leads back")
        return Step(whole_number(entry, "support"), mass, attribute, tuple(onward.tolist()))

    steps = tuple(step(number, entry) for number, entry in enumerate(entries))
    reached = sorted(later for found in steps for later in found.branches)
    require(steps and reached == list(range(1, len(steps))), "the steps are not a tree")
    require(len(member(body, "prices", list)) == len(attributes), "'prices' has the wrong length")
    return Plan(attributes, class_sizes, PriceList(tuple(map(_price, body["prices"], attributes))), steps)


def _price(entry: Any, attribute: Levels) -> Price:
    full = _amount(entry, "price")
    if "group" not in entry:
        return Price(attribute.name, full, None, full)
    (group,) = distinct_texts([member(entry, "group", str)], "group")
    in_group = _amount(entry, "price_in_group")
    require(in_group <= full, "'price_in_group' is above 'price'")
    return Price(attribute.name, full, group, in_group)


def _amount(entry: Any, key: str) -> Fraction:
    amount = as_fraction(member(entry, key, str))
    if amount is None or amount < 0:
        raise ValueError(f"'{key}' is not a price")
    return amount
