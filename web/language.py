"""Chinese or English: by `?lang=`, which a cookie then remembers, or else by the browser."""

import re
import tomllib
from datetime import timedelta
from importlib.resources import files
from typing import Any

from flask import Flask, Response, request
from flask_babel import Babel, get_locale

from kg_builder.names import SYMMETRIC

_LANGUAGES = ("zh", "en")
_COOKIE = "kg_language"


def table(name: str) -> dict[str, Any]:
    return tomllib.loads(files("web").joinpath(f"translations/{name}.toml").read_text("utf-8"))


_ENGLISH: dict[str, str] = table("terms")
_INVERSES: dict[str, dict[str, str]] = table("inverses")
_CAUSES: dict[re.Pattern[str], str] = {
    re.compile("(.*?)".join(map(re.escape, english.split("{}")))): chinese
    for english, chinese in table("causes").items()
}


def translate(app: Flask) -> None:
    Babel(app, locale_selector=_language)
    app.add_template_global(_language, "language")
    app.add_template_filter(term)
    app.add_template_filter(cause)
    app.after_request(_remember)


def term(name: str, inverse: bool = False) -> str:
    """A type or a predicate, in the reader's language. An `inverse` reads from the object."""
    language = str(get_locale())
    if inverse and name not in SYMMETRIC:
        return _INVERSES[name][language] if name in _INVERSES else f"← {term(name)}"
    return _ENGLISH.get(name, name) if language == "en" else name


def cause(error: str) -> str:
    """Why a document failed, in the reader's language."""
    return error if str(get_locale()) == "en" else "；".join(map(_in_chinese, error.split("; ")))


def _in_chinese(clause: str) -> str:
    for pattern, chinese in _CAUSES.items():
        if match := pattern.fullmatch(clause):
            return chinese.format(*match.groups())
    return clause


def _language() -> str:
    # Without the regions, or `zh-CN, en;q=0.5` would match English first.
    accepted = (tag.partition("-")[0].lower() for tag, weight in request.accept_languages if weight)
    wishes = (request.args.get("lang"), request.cookies.get(_COOKIE), *accepted)
    return next((wish for wish in wishes if wish and wish in _LANGUAGES), _LANGUAGES[0])


def _remember(response: Response) -> Response:
    if "lang" in request.args:
        response.set_cookie(_COOKIE, _language(), timedelta(days=365), samesite="Lax")
    return response
