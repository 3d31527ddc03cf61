"""Runs native parsers in a child process, so that a crash or a hang costs one document."""

import atexit
import pkgutil
import sys
from collections.abc import Iterator
from typing import Any

from kg_builder.child import Children, CrashError
from kg_builder.errors import UnreadableError
from kg_builder.reading import limits

_children = Children()
atexit.register(_children.stop)


def run_isolated(parser: str, *arguments: object, seconds: float | None = None) -> list[Any]:
    """What the generator `module:function` yields. It yields None to show that it is alive."""
    seconds = seconds or limits.PARSER_SECONDS
    try:
        with _children.one() as child:
            items = child.run(f"{__name__}:_parse", parser, *arguments, seconds=seconds)
    except (TimeoutError, CrashError) as error:
        late = isinstance(error, TimeoutError)
        cause = f"was stopped after {seconds:g} seconds" if late else "crashed"
        raise UnreadableError(f"its parser {cause}; open it and save it again") from error
    return [item for item in items if item is not None]


def describe(error: Exception) -> str:
    """Why a document failed, whatever its parser raised."""
    if isinstance(error, UnreadableError):
        return str(error)
    if isinstance(error, UnicodeError):
        return "it is truncated or mixes encodings; save it again as UTF-8"
    if isinstance(error, RecursionError):
        return "it is nested too deeply; save it as plain text"
    detail = " ".join(str(error).split())[:200] or type(error).__name__
    return f"it is damaged or truncated ({detail}); get a new copy"


def _parse(parser: str, *arguments: object) -> Iterator[object]:
    # Old pages never close their <font> tags. An overflow here would cost only this process.
    sys.setrecursionlimit(20_000)
    try:
        yield from pkgutil.resolve_name(parser)(*arguments)
    except Exception as error:
        raise UnreadableError(describe(error)) from error
