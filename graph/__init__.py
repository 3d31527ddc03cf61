"""The graph on either store: writing it, querying it, and guarding users' Cypher."""
