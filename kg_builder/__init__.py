"""Chinese medical documents in, a knowledge graph with evidence out.

Names are imported at first use, so that `kg --help` stays quick.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from graph.analysis import hubs as hubs
    from graph.analysis import to_networkx as to_networkx
    from graph.cypher.results import QueryError as QueryError
    from graph.errors import GraphError as GraphError
    from kg_builder.api import connect as connect
    from kg_builder.api import extract as extract
    from kg_builder.api import to_frame as to_frame
    from kg_builder.documents import Columns as Columns
    from kg_builder.errors import KgError as KgError
    from kg_builder.knowledge_graph import KnowledgeGraph as KnowledgeGraph
else:
    _MODULES = {
        "hubs": "graph.analysis",
        "to_networkx": "graph.analysis",
        "QueryError": "graph.cypher.results",
        "GraphError": "graph.errors",
        "connect": "kg_builder.api",
        "extract": "kg_builder.api",
        "to_frame": "kg_builder.api",
        "Columns": "kg_builder.documents",
        "KgError": "kg_builder.errors",
        "KnowledgeGraph": "kg_builder.knowledge_graph",
    }
    __all__ = sorted(_MODULES)

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(_MODULES[name]), name)

    def __dir__() -> list[str]:
        return __all__
