"""Writes that can be handed whole, with their arguments, to the process that holds the store."""

import inspect
from collections.abc import Callable, Collection
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar, get_args, get_origin, get_type_hints

from graph.store import Store

P = ParamSpec("P")
R = TypeVar("R")

_WRITES: dict[str, Callable[..., Any]] = {}


def forwarded(write: Callable[Concatenate[Store, P], R]) -> Callable[Concatenate[Store, P], R]:
    """If the store has `forward`, that gets the name and the arguments instead."""
    _WRITES[write.__name__] = write

    @wraps(write)
    def either(store: Store, /, *args: P.args, **kwargs: P.kwargs) -> R:
        if not (forward := getattr(store, "forward", None)):
            return write(store, *args, **kwargs)
        _, *given = inspect.signature(write).bind(store, *args, **kwargs).arguments.items()
        result: R = _typed(get_type_hints(write)["return"], forward(write.__name__, dict(given)))
        return result

    return either


def carry_out(store: Store, name: str, arguments: dict[str, Any]) -> Any:
    """At the holder's end. The arguments are JSON values."""
    write = _WRITES[name]
    hints, call = get_type_hints(write), inspect.signature(write).bind_partial(store)
    for key, value in arguments.items():
        if call.signature.parameters[key].kind is inspect.Parameter.VAR_POSITIONAL:
            call.arguments[key] = tuple(_typed(hints[key], item) for item in value)
        else:
            call.arguments[key] = _typed(hints[key], value)
    return write(*call.args, **call.kwargs)


def _typed(hint: Any, value: Any) -> Any:
    from pydantic import TypeAdapter

    if get_origin(hint) is Collection:  # which pydantic does not know
        hint = list[get_args(hint)]  # type: ignore[misc]
    return TypeAdapter(hint).validate_python(value)
