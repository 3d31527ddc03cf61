"""Score `absent` against the other assertions on the notes of He, Guan et al. (2017).

    python -m benchmarks.assertion FOLDER

FOLDER holds the notes (`*.xml`), each beside its labelled mentions (`*.xml.ent`).
"""

import argparse
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from kg_builder.assertion import assess_mention
from kg_builder.folding import fold

_LABEL = re.compile(r"^C=(.+) P=(\d+):(\d+) T=\w+ A=(\w+)", re.MULTILINE)


def outcomes(labels: Path) -> Iterator[tuple[bool, bool]]:
    """For each mention of a note: is it labelled absent, and is it judged negated?"""
    note = labels.with_suffix("").read_text("utf-8")
    folded = fold(note)
    for mention, start, end, assertion in _LABEL.findall(labels.read_text("utf-8")):
        span = int(start), int(end)
        if note[slice(*span)] != mention:
            raise SystemExit(f"{labels}: {start}:{end} of the note is not {mention}")
        yield assertion == "absent", assess_mention(folded, span).assertion == "negated"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    notes = sorted(parser.parse_args().folder.rglob("*.xml.ent"))
    if not notes:
        parser.error("the folder holds no *.xml.ent file")
    counts = Counter(outcome for note in notes for outcome in outcomes(note))
    right, missed, wrong = counts[True, True], counts[True, False], counts[False, True]
    print(f"{len(notes)} notes, {counts.total()} mentions, {right + missed} absent")
    print(f"missed {missed}, wrongly negated {wrong}")
    print(f"F1 {2 * right / (2 * right + missed + wrong):.3f}")


if __name__ == "__main__":
    main()
