"""How many of the facts of a clean conversion its PDF gives. FILES are pairs: PDF, conversion."""

from pathlib import Path

import click

from benchmarks.recall import facts, read_page
from kg_builder.pipeline import Pipeline
from kg_builder.settings import load_settings


@click.command(help=__doc__)
@click.argument("files", nargs=-1, required=True)
def main(files: tuple[str, ...]) -> None:
    found = Pipeline(load_settings()).extract([read_page(Path(), file) for file in files])
    for name, pdf, conversion in zip(files[::2], found[::2], found[1::2], strict=True):
        own, wanted = facts(pdf), facts(conversion)
        share = len(own & wanted) / len(wanted)
        click.echo(f"{share:6.1%} of {len(wanted):4} facts, {len(own):4} in all: {Path(name).name}")


if __name__ == "__main__":
    main()
