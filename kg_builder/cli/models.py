"""Commands that train and score models."""

import time
from collections.abc import Iterator
from dataclasses import asdict
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import click

from kg_builder.cli.documents import confidence_option
from kg_builder.cli.output import json_option, print_rows, progress_bar
from kg_builder.errors import KgError

if TYPE_CHECKING:
    from extractors.evaluation import Task

_PATH = click.Path(path_type=Path, readable=False)
_LOG_SECONDS = 60


@click.command()
@click.argument("recipe", type=_PATH)
@click.option("-o", "--output", required=True, type=_PATH, help="The model folder to make.")
@click.option("--data", type=_PATH, help="Where the recipe's files are.  [default: beside it]")
@click.option(
    "--checkpoints", type=_PATH, help="Where to resume from.  [default: OUTPUT.checkpoints]"
)
@click.option("--encoder", help="An encoder to use in place of the recipe's.")
def train(
    recipe: Path, output: Path, data: Path | None, checkpoints: Path | None, encoder: str | None
) -> None:
    """Train a model. Run it again to resume."""
    if not all(
        map(find_spec, ("torch", "transformers", "onnxscript", "torchcrf", "rjieba", "gensim"))
    ):
        raise KgError('training needs the `train` extra: pip install ".[train]"')
    from extractors.runtime import resolve_device
    from extractors.training.build import build
    from kg_builder.settings import load_settings

    device = resolve_device(load_settings().device)
    with progress_bar() as bar:
        task, logged, losses = bar.add_task("Reading", total=None), 0.0, []

        def report(stage: str, done: int, total: int, loss: float | None) -> None:
            nonlocal logged
            bar.update(task, description=stage, completed=done, total=total)
            losses.extend([] if loss is None else [loss])
            if done == total or time.monotonic() - logged > _LOG_SECONDS:
                mean = f", loss {sum(losses) / len(losses):.3f}" if losses else ""
                bar.console.print(f"{stage} {done}/{total}{mean}", markup=False)
                logged = time.monotonic()
                losses.clear()

        checkpoints = checkpoints or Path(f"{output.resolve()}.checkpoints")
        build(
            recipe, data or recipe.parent, output, checkpoints, device, _passages, report, encoder
        )
    click.echo(f"Use it with KG_MODEL={output}. {checkpoints} can be deleted.", err=True)


def _passages(path: Path) -> Iterator[tuple[str, list[str]]]:
    from kg_builder.folding import wide_punctuation
    from kg_builder.passages import cut
    from kg_builder.reading import find_files, read_file

    for file in find_files(path):
        for part in read_file(file):
            if part.document:
                name = part.key.removeprefix("!") or file.name
                yield name, [wide_punctuation(passage.text) for passage in cut(part.document)]
            elif file == path and not part.key:
                raise KgError(f"{file}: {part.error}")


@click.command()
@click.argument("file", type=_PATH)
@click.option(
    "--task",
    type=click.Choice(["triples", "entities", "relations"]),
    help="Relations are between the labelled entities.  [default: what model and file allow]",
)
@click.option("--by-predicate", is_flag=True, help="Score each predicate or type, then all.")
@click.option("--errors", is_flag=True, help="List the wrong and the missed triples instead.")
@confidence_option
@json_option
def evaluate(
    file: Path,
    task: "Task | None",
    by_predicate: bool,
    errors: bool,
    min_confidence: float | None,
    as_json: bool,
) -> None:
    """Score the model on a labelled file or folder."""
    from extractors.datasets import read_dataset
    from extractors.evaluation import outcomes_of, usual_task
    from extractors.scoring import score
    from kg_builder.pipeline import Pipeline
    from kg_builder.settings import load_settings

    examples = read_dataset(file)
    if any(example.complete_for is not None for example in examples):
        raise KgError(f"{file}: scoring needs lines that each have a spo_list")
    settings = load_settings(min_confidence=min_confidence)
    extractor = Pipeline(settings).extractor
    task = task or usual_task(extractor, examples)
    outcomes = outcomes_of(extractor, examples, task, settings.min_confidence)
    if errors:
        rows = [
            {"error": "missed" if outcome.labelled else "wrong", **asdict(outcome)}
            for outcome in outcomes
            if outcome.labelled == (outcome.confidence is None)
        ]
        print_rows(rows, as_json, ("error", "subject", "predicate", "object", "text"))
        return
    predicates = sorted({outcome.predicate for outcome in outcomes}) if by_predicate else []
    groups = {p: [outcome for outcome in outcomes if outcome.predicate == p] for p in predicates}
    scores = [
        {"predicate": name, **{key: round(n, 4) for key, n in asdict(score(group)).items()}}
        for name, group in [*groups.items(), ("all", outcomes)]
    ]
    print_rows(scores, as_json)


@click.command()
@click.argument("file", type=_PATH)
@confidence_option
@click.option("--json", is_flag=True, expose_value=False, help="The output is JSON Lines anyway.")
def predict(file: Path, min_confidence: float | None) -> None:
    """Print CBLUE lines with the model's triples, in order and not normalised."""
    from extractors.cblue import prediction_line, read_examples
    from kg_builder.pipeline import Pipeline
    from kg_builder.settings import load_settings

    texts = [example.text for example in read_examples(file)]
    pipeline = Pipeline(load_settings(min_confidence=min_confidence))
    threshold = pipeline.threshold
    found = pipeline.extractor.extract(texts, threshold)
    print_rows(map(prediction_line, texts, found), as_json=True)
