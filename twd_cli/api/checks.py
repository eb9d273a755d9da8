"""Each function takes only the options that it obeys, and only the values that their types allow."""

from collections.abc import Callable, Iterable, Mapping
from functools import cache, wraps
from typing import Annotated, Any, ParamSpec, TypeVar, get_args, get_origin, get_type_hints

import msgspec

from twd_cli.errors import UsageError
from twd_cli.words import flag_name, listed

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")


def checked(function: Callable[Arguments, Returned]) -> Callable[Arguments, Returned]:
    """An option given as None is left at its default."""

    @wraps(function)
    def run(*sources: Arguments.args, **options: Arguments.kwargs) -> Returned:
        types = option_types(function)
        if strays := [name for name in options if name not in types]:
            raise UsageError(
                f"{function.__name__} does not take {listed(map(flag_name, strays))}.",
                f"Its options: {listed(types, 50)}",
            )
        given = {
            name: _value(name, value, types[name]) for name, value in options.items() if value is not None
        }
        return function(*sources, **given)

    return run


@cache
def option_types(function: Callable[..., Any]) -> dict[str, Any]:
    types = get_type_hints(function, include_extras=True)
    del types["return"]
    (shared,) = get_args(types.pop("options"))
    return types | get_type_hints(shared, include_extras=True)


def _value(name: str, value: Any, kind: Any) -> Any:
    """A type with no words, such as a table's or an amount's, is checked by whatever reads it."""
    described = [part for part in (kind, *get_args(kind)) if get_origin(part) is Annotated]
    if not described:
        return value
    if hasattr(value, "tolist"):  # numpy's and pandas' types
        value = value.tolist()
    elif isinstance(value, Iterable) and not isinstance(value, str | Mapping):
        value = list(value)
    try:
        return msgspec.convert(value, described[0])
    except msgspec.ValidationError as error:
        raise UsageError(f"{flag_name(name)} takes {get_args(described[0])[-1]}, not {value!r}.") from error
