"""Score the linker's suggestions on CHIP-CDN.

    python -m benchmarks.linking VOCABULARY DIAGNOSES

DIAGNOSES is JSON Lines with `text` and `normalized_result`, gzipped or not. Only rows with a
single answer that is in the vocabulary count.
"""

import argparse
import gzip
import json
import time
from collections.abc import Iterator
from pathlib import Path

from kg_builder import names
from kg_builder.linking import Linker
from kg_builder.vocabularies import read_vocabulary


def single_answers(path: Path) -> Iterator[tuple[str, str]]:
    """Each diagnosis with its answer's id."""
    data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    for row in map(json.loads, data.splitlines()):
        if "##" not in row["normalized_result"]:
            yield row["text"], names.key(row["normalized_result"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("vocabulary", type=Path)
    parser.add_argument("diagnoses", type=Path)
    arguments = parser.parse_args()
    started = time.perf_counter()
    terms = read_vocabulary(arguments.vocabulary)
    print(f"{len(terms)} terms, read in {time.perf_counter() - started:.2f} s")
    listed = {term.id: term.name for term in terms}
    rows = [
        (text, listed[id_]) for text, id_ in single_answers(arguments.diagnoses) if id_ in listed
    ]
    if not rows:
        raise SystemExit(f"no answer in {arguments.diagnoses} is in {arguments.vocabulary}")

    started = time.perf_counter()
    linker = Linker(terms)
    indexed = time.perf_counter()
    results = [(linker.link(text), answer) for text, answer in rows]
    milliseconds = 1000 * (time.perf_counter() - indexed) / len(rows)
    print(f"index {indexed - started:.2f} s, {milliseconds:.2f} ms a term, {len(rows)} rows")
    for top in (1, 5):
        right = sum(answer in (c.name for c in link.candidates[:top]) for link, answer in results)
        print(f"top-{top} {right / len(rows):.1%}")
    linked = [link.name == answer for link, answer in results if link.linked]
    print(f"linked {len(linked)}, to the labelled term {sum(linked)}")


if __name__ == "__main__":
    main()
