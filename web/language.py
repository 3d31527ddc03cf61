"""Chinese or English: by `?lang=`, which a cookie then remembers, or else by the browser."""

import tomllib
from datetime import timedelta
from importlib.resources import files

from flask import Flask, Response, request
from flask_babel import Babel, get_locale

_LANGUAGES = ("zh", "en")
_COOKIE = "kg_language"
_ENGLISH: dict[str, str] = tomllib.loads(
    files("web").joinpath("translations/terms.toml").read_text("utf-8")
)


def translate(app: Flask) -> None:
    Babel(app, locale_selector=_language)
    app.add_template_global(_language, "language")
    app.add_template_filter(term)
    app.after_request(_remember)


def term(name: str) -> str:
    """A type or a predicate, in the reader's language."""
    return _ENGLISH.get(name, name) if str(get_locale()) == "en" else name


def _language() -> str:
    # Without the regions, or `zh-CN, en;q=0.5` would match English first.
    accepted = (tag.partition("-")[0].lower() for tag, weight in request.accept_languages if weight)
    wishes = (request.args.get("lang"), request.cookies.get(_COOKIE), *accepted)
    return next((wish for wish in wishes if wish and wish in _LANGUAGES), _LANGUAGES[0])


def _remember(response: Response) -> Response:
    if "lang" in request.args:
        response.set_cookie(_COOKIE, _language(), timedelta(days=365), samesite="Lax")
    return response
