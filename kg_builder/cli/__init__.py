"""The `kg` command. Each command imports what it needs when it runs, so that `--help` is quick."""

import io
import logging
import sys
from keyword import iskeyword
from pkgutil import resolve_name
from typing import Any

import click

from extractors.errors import ExtractorError
from graph.errors import GraphError
from kg_builder.errors import KgError

COMMANDS = {
    "serve": "web.command",
    "ingest": "kg_builder.cli.documents",
    "extract": "kg_builder.cli.documents",
    "remove": "kg_builder.cli.documents",
    "search": "kg_builder.cli.questions",
    "cypher": "kg_builder.cli.cypher",
    "status": "kg_builder.cli.jobs",
    "retry": "kg_builder.cli.jobs",
    "cancel": "kg_builder.cli.jobs",
    "export": "kg_builder.cli.files",
    "import": "kg_builder.cli.files",
    "vocabulary": "kg_builder.cli.terminology",
    "link": "kg_builder.cli.terminology",
    "worker": "workers.command",
    "train": "kg_builder.cli.models",
    "evaluate": "kg_builder.cli.models",
    "predict": "kg_builder.cli.models",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        function = f"{cmd_name}_" if iskeyword(cmd_name) else cmd_name
        return resolve_name(f"{COMMANDS[cmd_name]}:{function}") if cmd_name in COMMANDS else None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly
        except (KgError, GraphError, ExtractorError, OSError) as error:
            raise click.ClickException(str(error)) from error


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="kg-builder")
def main() -> None:
    """Turn Chinese medical documents into a knowledge graph with evidence behind every fact."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    logging.getLogger("neo4j").setLevel(logging.CRITICAL)  # its errors reach the user as one line
