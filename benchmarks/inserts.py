"""Whether package inserts give the drugs and indications of inserts.toml; side effects to judge.

ARCHIVE holds the inserts. One is right if its drug is, and each listed disease is found, perhaps
with a qualifier (转移性乳腺癌). The sample is of distinct pairs of a drug and an adverse reaction.
"""

import random
import tomllib
from pathlib import Path

import click

from graph import model
from kg_builder import names
from kg_builder.inserts import TREATS
from kg_builder.pipeline import Pipeline
from kg_builder.reading import read_file
from kg_builder.settings import load_settings

_MARGIN = 20


def _affirmed(document: model.Document, predicate: str) -> list[model.Statement]:
    return [s for s in document.statements if (s.predicate, s.assertion) == (predicate, "affirmed")]


def _in_context(document: model.Document, s: model.Statement) -> str:
    start, end = max(s.start, s.object.start - _MARGIN), min(s.end, s.object.end + _MARGIN)
    return f"{s.subject.name}\t{s.object.name}\t{' '.join(document.text[start:end].split())}"


@click.command(help=__doc__)
@click.argument("archive", type=click.Path(exists=True, path_type=Path))
@click.option("--sample", default=100, show_default=True)
@click.option("--seed", default=0, show_default=True)
def main(archive: Path, sample: int, seed: int) -> None:
    labels = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
    read = {part.key: part.document for part in read_file(archive) if part.document}
    documents = Pipeline(load_settings()).extract(list(read.values()))
    right = 0
    for key, document in zip(read, documents, strict=True):
        drug, *diseases = next(listed for word, listed in labels.items() if word in key)
        found = {
            s.subject.entity
            for s in _affirmed(document, TREATS)
            if s.object.entity == names.key(drug)
        }
        missing = [d for d in diseases if not any(name.endswith(names.key(d)) for name in found)]
        right += not missing
        click.echo(f"{drug}\tmissing: {' '.join(missing)}\tfound: {' '.join(sorted(found))}")
    click.echo(f"{right} of {len(documents)} give the right drug and indications")
    reactions = {
        (s.subject.entity, s.object.entity): _in_context(document, s)
        for document in documents
        for s in _affirmed(document, "不良反应")
    }
    click.echo(f"A sample of {len(reactions)} adverse reactions:")
    for line in random.Random(seed).sample(sorted(reactions.values()), min(sample, len(reactions))):
        click.echo(line)


if __name__ == "__main__":
    main()
