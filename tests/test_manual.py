"""The manual keeps up with the commands and settings, and its links lead somewhere."""

import re
from pathlib import Path

import click

from kg_builder.cli import main
from kg_builder.settings import Settings

ROOT = Path(__file__).parent.parent
REFERENCE = (ROOT / "docs" / "commands.md").read_text("utf-8")
COMMON = {"--json"}
ROWS = dict(re.findall(r"^\| (`.*?) \|(.*)", REFERENCE, re.MULTILINE))


def commands(group, name="kg"):
    context = click.Context(group)
    for word in group.list_commands(context):
        command = group.get_command(context, word)
        if isinstance(command, click.Group):
            yield from commands(command, f"{name} {word}")
        else:
            yield f"{name} {word}", command


def test_every_command_has_a_row_with_just_its_options():
    documented = {
        re.match("`(kg( [a-z]+)+)", usage)[1]: set(re.findall(r"`(--[\w-]+)", rest.split(" |")[1]))
        for usage, rest in ROWS.items()
        if usage.startswith("`kg ")
    }
    assert documented == {
        name: {word for p in command.params for word in p.opts if word.startswith("--")} - COMMON
        for name, command in commands(main)
    }


def test_every_setting_has_a_row():
    documented = set(re.findall(r"KG_\w+", " ".join(ROWS)))
    assert documented == {f"KG_{name.upper()}" for name in Settings.model_fields}


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_links_lead_to_a_file_and_a_heading():
    broken = []
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        for path, anchor in re.findall(r"\]\(([\w./-]*)(?:#([^)]+))?\)", page.read_text("utf-8")):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []
