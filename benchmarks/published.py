"""Trains and scores rows of the table in docs/published.md. Run it again to resume.

    python -m benchmarks.published DATA WORK [ROW...] [--stand-in ENCODER]

A row is a recipe of recipes/published, and may be a pattern such as 'bigru-*'. WORK gets the
splits, the models, and for each row a file with all its scores.
"""

import json
import shutil
import time
from dataclasses import asdict
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import click
import torch

from benchmarks.datasets import lay_out
from extractors.datasets import read_dataset
from extractors.evaluation import Task, outcomes_of, usual_task
from extractors.folder import CONFIG
from extractors.loading import load_extractor
from extractors.runtime import resolve_device
from extractors.scoring import score
from extractors.training.build import build
from extractors.training.recipe import Basis, read_recipe
from kg_builder.cli.output import json_line
from kg_builder.settings import load_settings

RECIPES = Path(__file__).parents[1] / "recipes" / "published"
_LOG_SECONDS = 60


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.argument("work", type=click.Path(path_type=Path))
@click.argument("rows", nargs=-1)
@click.option("--stand-in", help="An encoder to use in place of the papers' own, from hfl/.")
def main(data: Path, work: Path, rows: tuple[str, ...], stand_in: str | None) -> None:
    names = sorted(path.stem for path in RECIPES.glob("*.toml"))
    chosen = {row: [name for name in names if fnmatch(name, row)] for row in rows or ["*"]}
    if not all(chosen.values()):
        raise click.UsageError(f"the rows are {', '.join(names)}")
    device = resolve_device(load_settings().device)
    for name in dict.fromkeys(name for own in chosen.values() for name in own):
        result = work / f"{name}.json"
        if not result.exists():
            measured = _measure(name, data, work, stand_in, device)
            result.write_text(json.dumps(measured, ensure_ascii=False, indent=1), "utf-8")
        row = json.loads(result.read_bytes())
        row["scores"] = {task: own["all"] for task, own in row["scores"].items()}
        click.echo(json_line(row))


def _measure(
    name: str, data: Path, work: Path, stand_in: str | None, device: str
) -> dict[str, Any]:
    recipe = read_recipe(RECIPES / f"{name}.toml")
    assert isinstance(recipe, Basis)
    encoder = stand_in if stand_in and recipe.encoder.startswith("hfl/") else recipe.encoder
    own = work / "data" / recipe.data[0].path.parent
    lay_out(own.name, data, own.parent)
    seconds = _train(name, work, encoder, device)

    extractor, test = load_extractor(work / name, device), read_dataset(own / "test")
    usual = usual_task(extractor, test)
    runs: dict[str, tuple[Task, Any, float | None]] = {usual: (usual, test, None)}
    if own.name == "diakg":
        if usual == "triples":
            runs |= {"entities": ("entities", test, None), "relations": ("relations", test, None)}
        runs["balanced relations"] = "relations", read_dataset(own / "balanced.jsonl"), 0.5
    scores, speeds = {}, {}
    for label, (task, examples, threshold) in runs.items():
        began = time.perf_counter()
        outcomes = outcomes_of(extractor, examples, task, threshold)
        speeds[label] = sum(len(e.text) for e in examples) / (time.perf_counter() - began)
        classes = sorted({outcome.predicate for outcome in outcomes})
        groups = {"all": outcomes} | {c: [o for o in outcomes if o.predicate == c] for c in classes}
        scores[label] = {
            key: {measure: round(n, 4) for measure, n in asdict(score(group)).items()}
            for key, group in groups.items()
        }
    return {
        "row": name,
        "encoder": None if name.startswith("multi-head-attention") else encoder,
        "depth": recipe.depth,
        "runtime": extractor.runtime_name,
        "threads": torch.get_num_threads(),
        "training_minutes": round(seconds / 60, 1),
        "characters_a_second": round(speeds[usual]),
        "threshold": extractor.config.threshold,
        "scores": scores,
    }


def _train(name: str, work: Path, encoder: str, device: str) -> float:
    """The seconds of all its runs, with the steps that an interruption made it repeat."""
    clock, checkpoints = work / f"{name}.seconds", work / f"{name}.checkpoints"
    before = float(clock.read_text()) if clock.exists() else 0.0
    began = logged = time.monotonic()

    def report(stage: str, done: int, total: int, loss: float | None) -> None:
        nonlocal logged
        if done == total or time.monotonic() - logged > _LOG_SECONDS:
            logged = time.monotonic()
            clock.write_text(str(before + logged - began))
            click.echo(f"{name}: {stage} {done}/{total}, loss {loss}", err=True)

    if not (work / name / CONFIG).exists():
        recipe, data = RECIPES / f"{name}.toml", work / "data"
        build(recipe, data, work / name, checkpoints, device, lambda _: (), report, encoder)
        shutil.rmtree(checkpoints)
    return float(clock.read_text())


if __name__ == "__main__":
    main()
