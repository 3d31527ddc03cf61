"""Times a whole `kg ingest` beside the BERT-base encoder alone, on the same text in one run.

Every CasRel, GPLinker or GRTE extractor pays at least for that encoder. It gets the text of the
passages without their topic and headings, so what those cost is counted against us.
"""

import json
import os
import random
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import click

from extractors.extractor import Extractor
from kg_builder.passages import Passage, cut
from kg_builder.reading import find_files, read_file
from kg_builder.settings import load_settings

ENCODER = "google-bert/bert-base-chinese"
BATCH = 32


def ingest_seconds(files: list[Path]) -> tuple[float, dict[str, float]]:
    """Start-up included, into an empty embedded store."""
    with tempfile.TemporaryDirectory() as folder:
        settings = {
            "KG_DATA_DIR": folder,
            "KG_DEVICE": "cpu",
            "KG_NEO4J_URI": "",
            "KG_BROKER_URL": "",
        }
        command = [sys.executable, "-m", "kg_builder", "ingest", "--json", *map(str, files)]
        began = time.perf_counter()
        done = subprocess.run(
            command, cwd=folder, env=os.environ | settings, stdout=subprocess.PIPE
        )
        return time.perf_counter() - began, json.loads(done.stdout.splitlines()[-1])


def model_seconds(passages: list[Passage]) -> float:
    extractor = Extractor.load(load_settings().model, "cpu")
    began = time.perf_counter()
    extractor.extract([passage.text for passage in passages])
    return time.perf_counter() - began


def encoder_seconds(passages: list[Passage], every: int) -> float:
    """PyTorch, float32, batches sorted by length. One batch in `every` is run, and scaled up."""
    import torch
    from transformers import AutoModel, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(ENCODER)
    encoder = AutoModel.from_pretrained(ENCODER, add_pooling_layer=False).eval()
    ids = sorted(tokenizer([p.text[p.body :] for p in passages])["input_ids"], key=len)
    batches = [
        tokenizer.pad({"input_ids": ids[start : start + BATCH]}, return_tensors="pt")
        for start in range(0, len(ids), BATCH)
    ]
    timed = batches[min(every, len(batches)) // 2 :: every]
    with torch.inference_mode():
        encoder(**timed[0])
        began = time.perf_counter()
        for batch in timed:
            encoder(**batch)
        seconds = time.perf_counter() - began
    tokens = [sum(batch["input_ids"].numel() for batch in some) for some in (batches, timed)]
    return float(seconds * tokens[0] / tokens[1])


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, resolve_path=True, path_type=Path))
@click.option("--pages", default=500, show_default=True, help="How many files to draw at random.")
@click.option("--every", default=1, show_default=True, help="Time one encoder batch in so many.")
def main(folder: Path, pages: int, every: int) -> None:
    files = list(find_files(folder))
    files = sorted(random.Random(0).sample(files, min(pages, len(files))))
    ingest, report = ingest_seconds(files)
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
    documents = {part.document for file in files for part in read_file(file) if part.document}
    passages = [passage for document in documents for passage in cut(document)]
    click.echo(f"{report}, {len(passages)} passages, peak memory {peak:.0f} MB")
    model, encoder = model_seconds(passages), encoder_seconds(passages, every)
    for name, seconds in [
        ("BERT-base encoder", encoder),
        ("our model", model),
        ("kg ingest", ingest),
    ]:
        rate = report["characters"] / seconds
        click.echo(f"{name:18} {seconds:7.1f} s {rate:7.0f} characters/s {encoder / seconds:5.1f}×")


if __name__ == "__main__":
    main()
