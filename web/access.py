"""Who may ask, and what a browser may do with the answer."""

import hmac
import secrets
from ipaddress import ip_address
from typing import Annotated
from urllib.parse import urlsplit

from apiflask import APIFlask, abort
from flask import Response, redirect, render_template, request, session
from flask.typing import ResponseReturnValue
from pydantic import BaseModel, Field, SecretStr

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:;"
        " connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",  # with no-referrer, a form's Origin is null
    "X-Content-Type-Options": "nosniff",
}
_OPEN = {"static", "healthz", "sign_in"}


OwnUrl = Annotated[str, Field(pattern=r"^/([a-z?][!-~]*)?$")]  # //host and /\host leave the site


class SignIn(BaseModel):
    token: str = ""
    next: OwnUrl = "/"


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False


def protect(app: APIFlask, token: SecretStr | None, loopback: bool) -> None:
    app.after_request(_add_headers)
    if loopback:
        app.before_request(_require_own_host)
    app.before_request(_refuse_forgery)
    if token:
        _require_token(app, token)


def _add_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    response.headers.setdefault("Cache-Control", "no-store")  # pages may quote patients' records
    return response


def _require_own_host() -> None:
    """Against DNS rebinding. Flask's TRUSTED_HOSTS cannot name an IPv6 address."""
    try:
        host = urlsplit(f"//{request.host}").hostname
    except ValueError:
        host = None
    if not is_loopback(host or ""):
        abort(400, "The Host header must be localhost or a loopback address.")


def is_from_elsewhere() -> bool:
    """Whether a page of another origin made the browser send this. Programs send neither header."""
    if site := request.headers.get("Sec-Fetch-Site"):  # only sent to loopback, or over TLS
        return site not in ("same-origin", "none")
    origin = request.headers.get("Origin")
    return origin is not None and origin.partition("://")[2] != request.host


def _refuse_forgery() -> None:
    if request.method not in ("GET", "HEAD", "OPTIONS") and is_from_elsewhere():
        abort(403, "A page of another site sent this request.")


def _require_token(app: APIFlask, token: SecretStr) -> None:
    # A key made from the token would let a stolen cookie test guesses at it.
    app.secret_key = secrets.token_bytes()
    app.config.update(SESSION_COOKIE_NAME="kg_session", SESSION_COOKIE_SAMESITE="Lax")
    app.security_schemes = {"token": {"type": "http", "scheme": "bearer"}}

    def matches(given: bytes) -> bool:
        return hmac.compare_digest(given, token.get_secret_value().encode())

    @app.before_request
    def check() -> None:
        # Not request.authorization, which takes a token with = in it for parameters.
        bearer = request.headers.get("Authorization", "").partition(" ")[2].encode("latin-1")
        if not (request.endpoint in _OPEN or session.get("signed_in") or matches(bearer)):
            challenge = {"WWW-Authenticate": "Bearer"}
            abort(401, "Send the header `Authorization: Bearer <KG_TOKEN>`.", headers=challenge)

    @app.post("/sign-in")
    @app.input(SignIn, location="form", arg_name="form")
    @app.doc(hide=True)
    def sign_in(form: SignIn) -> ResponseReturnValue:
        if not matches(form.token.encode()):
            return render_template("sign_in.html", next=form.next, refused=True), 401
        session["signed_in"] = True
        return redirect(form.next, 303)
