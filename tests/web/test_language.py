from pathlib import Path

import pytest
from babel.messages.extract import extract_from_dir
from babel.messages.pofile import read_po

import kg_builder
import web
from web.language import table


@pytest.mark.parametrize("store_settings", ["embedded"], indirect=True)
def test_the_browser_chooses_until_the_switch_is_used(client):
    def is_chinese(url, accepted):
        return "不构成医疗建议" in client.get(url, headers={"Accept-Language": accepted}).text

    assert is_chinese("/", "zh-TW,en;q=0.5")
    assert is_chinese("/", "fr")
    assert not is_chinese("/", "fr,en-GB;q=0.9,zh;q=0.5")
    assert not is_chinese("/?lang=en", "zh-CN")
    assert not is_chinese("/search", "zh-CN")


def test_the_catalogue_has_exactly_the_templates_messages():
    folder = Path(web.__file__).parent
    used = {found[2] for found in extract_from_dir(folder, [("templates/*.html", "jinja2")])}
    with (folder / "translations/zh/LC_MESSAGES/messages.po").open("rb") as file:
        catalogue = read_po(file)
    assert {message.id for message in catalogue if message.id and message.string} == used
    assert not list(catalogue.check())


def test_each_translated_cause_is_one_that_the_readers_give():
    files = Path(kg_builder.__file__).parent.rglob("*.py")
    source = "".join(file.read_text(encoding="utf-8") for file in files)
    parts = {part.strip(" ()") for cause in table("causes") for part in cause.split("{}")}
    assert [part for part in parts if part.removesuffix(" on page") not in source] == []
