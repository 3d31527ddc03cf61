"""The functions of the Python API; the rest of it is `KnowledgeGraph`."""

import os
import warnings
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from graph.cypher.results import Result
from kg_builder.documents import Columns, Kind
from kg_builder.errors import KgError
from kg_builder.knowledge_graph import KnowledgeGraph
from kg_builder.settings import Settings, load_settings

if TYPE_CHECKING:
    import pandas

    from kg_builder.extracted import Extracted
    from kg_builder.pipeline import Pipeline


def connect(
    data_dir: str | os.PathLike[str] | None = None, *, read_only: bool = False, **settings: Any
) -> KnowledgeGraph:
    """Opens the embedded graph in that folder, or else the graph that the settings name.

    A setting is named like its variable: `min_confidence` for KG_MIN_CONFIDENCE.
    """
    if data_dir is not None:
        settings = {"neo4j_uri": "", "broker_url": "", **settings, "data_dir": data_dir}
    return KnowledgeGraph(load_settings(**settings), read_only)


def extract(
    file: str | os.PathLike[str] | None = None,
    *,
    text: str | None = None,
    kind: Kind | Literal["auto"] = "auto",
    columns: Columns = Columns(),  # noqa: B008 (frozen)
    **settings: Any,
) -> list["Extracted"]:
    """The statements of a file, or of a text in Markdown. Nothing is stored.

    A row or an archive's member that cannot be read is a warning, unless none can.
    """
    from kg_builder.extracted import extracted
    from kg_builder.reading import read_bytes, read_file

    if text is not None and file is None:
        name, read = "the text", list(read_bytes("text.md", text.encode(errors="replace")))
    elif file is not None and text is None:
        name = os.fspath(file)
        read = list(read_file(Path(os.path.expanduser(file)), columns))  # noqa: PTH111 (can raise)
    else:
        raise TypeError("give either a file or text=")
    statements, failed = extracted(_pipeline(load_settings(**settings)), read, kind)
    for part in failed:
        if len(failed) == len(read):
            raise KgError(f"{name}{part.key}: {part.error}")
        warnings.warn(f"{name}{part.key}: {part.error}", stacklevel=2)
    return statements


@lru_cache(maxsize=1)
def _pipeline(settings: Settings) -> "Pipeline":
    from kg_builder.pipeline import Pipeline

    return Pipeline(settings)


def to_frame(rows: Result | Iterable[object]) -> "pandas.DataFrame":
    """Of a Cypher result, or of any list that the API gives: facts, evidence, hubs, decisions."""
    try:
        import pandas
    except ImportError as error:
        raise KgError("a DataFrame needs pandas: pip install pandas") from error
    return pandas.DataFrame(list(rows), columns=rows.columns if isinstance(rows, Result) else None)
