"""What the child process runs. `target` is an engine's module, then how that finds the graph."""

from collections.abc import Iterator
from importlib import import_module
from typing import Any

from graph.cypher.results import QueryError, Result
from graph.errors import GraphError
from graph.guard import checked


def connect(target: tuple[str, ...]) -> Iterator[None]:
    import_module(f"graph.cypher.{target[0]}").connect(*target[1:])
    yield None


def answer(
    target: tuple[str, ...], query: str, parameters: dict[str, Any], limit: int, seconds: float
) -> Iterator[Result]:
    engine = import_module(f"graph.cypher.{target[0]}")
    try:
        yield engine.answer(engine.connect(*target[1:]), checked(query, parameters), limit, seconds)
    except (GraphError, TimeoutError, MemoryError):
        raise
    except Exception as error:  # the driver cannot convert a parameter or a value
        raise QueryError(" ".join(str(error).split()) or type(error).__name__) from error
