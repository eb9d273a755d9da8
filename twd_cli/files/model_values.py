"""Checked values from a model file's JSON. Each raises ValueError, with what was wrong."""

from typing import Any, TypeVar

import numpy as np

from twd_cli.core.arrays import Floats, Ints
from twd_cli.files.spec import MAX_ROWS

Value = TypeVar("Value")

LARGEST_POINTS = 1e12  # sums of them stay finite


def require(true: object, problem: str) -> None:
    if not true:
        raise ValueError(problem)


def member(holder: Any, key: str, kind: type[Value]) -> Value:
    require(isinstance(holder, dict) and key in holder, f"'{key}' is missing")
    require(type(holder[key]) is kind, f"'{key}' has the wrong type")
    return holder[key]  # type: ignore[no-any-return]


def distinct_texts(values: list[Any], name: str) -> tuple[str, ...]:
    require(all(isinstance(value, str) for value in values), f"'{name}' must be text")
    require(len(set(values)) == len(values), f"'{name}' has a repeat")
    "".join(values).encode()  # JSON can spell half a character
    return tuple(values)


def _array(holder: Any, key: str, shape: tuple[int | None, ...], kinds: str) -> np.ndarray:
    try:
        array = np.array(member(holder, key, list))
    except ValueError as error:
        raise ValueError(f"'{key}' is missing, or is not a full table of numbers") from error
    fits = array.ndim == len(shape) and all(
        size in (None, own) for size, own in zip(shape, array.shape, strict=True)
    )
    require(fits, f"'{key}' has the wrong length")
    require(not array.size or array.dtype.kind in kinds, f"'{key}' holds something that is not a fit number")
    return array


def numbers(holder: Any, key: str, *shape: int | None, largest: float = LARGEST_POINTS) -> Floats:
    """A size of None allows any."""
    array = _array(holder, key, shape, "if").astype(np.float64)
    require((np.abs(array) <= largest).all(), f"'{key}' holds a number that is out of range")
    return array


def whole_numbers(holder: Any, key: str, *shape: int | None, below: int = MAX_ROWS + 1) -> Ints:
    array = _array(holder, key, shape, "i").astype(np.int64)
    require(((array >= 0) & (array < below)).all(), f"'{key}' holds a number that is out of range")
    return array


def whole_number(holder: Any, key: str, below: int = MAX_ROWS + 1) -> int:
    number = member(holder, key, int)
    require(0 <= number < below, f"'{key}' is out of range")
    return number
