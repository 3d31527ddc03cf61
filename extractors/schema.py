"""Which predicates hold between which types of entity."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from extractors.errors import ExtractorError
from extractors.examples import Example
from extractors.tokens import Floats


@dataclass(frozen=True)
class Schema:
    """Each signature is (subject type, predicate, object type)."""

    signatures: tuple[tuple[str, str, str], ...]

    @classmethod
    def of(cls, examples: Iterable[Example]) -> "Schema":
        """The signatures that the fully labelled examples use."""
        signatures = {
            (label.subject_type, label.predicates[0], label.object_type)
            for example in examples
            for label in example.labels
            if label.subject_type and label.object_type
        }
        if not signatures:
            raise ExtractorError("the training data has no relations between typed entities")
        return cls(tuple(sorted(signatures)))

    @cached_property
    def predicates(self) -> list[str]:
        return sorted({predicate for _, predicate, _ in self.signatures})

    @cached_property
    def types(self) -> list[str]:
        return sorted({type_ for s, _, o in self.signatures for type_ in (s, o)})

    @cached_property
    def between(self) -> dict[tuple[str, str], list[str]]:
        """The predicates of each subject type and object type that have any."""
        found: dict[tuple[str, str], list[str]] = {}
        for s, predicate, o in self.signatures:
            found.setdefault((s, o), []).append(predicate)
        return found

    @cached_property
    def allowed(self) -> Floats:
        """[predicate, subject type, object type]: 1 for a signature, else 0."""
        table = np.zeros((len(self.predicates), len(self.types), len(self.types)), dtype=np.float32)
        for s, predicate, o in self.signatures:
            table[self.predicates.index(predicate), self.types.index(s), self.types.index(o)] = 1
        return table
