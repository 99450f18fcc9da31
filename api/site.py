"""Where this server is, as its users see it: `FEEDLOOM_BASE_URL`, else what the request says."""

from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIEnvironment

from flask import Flask, current_app, request

from models.base.settings import Settings


def register(app: Flask, settings: Settings) -> None:
    app.config["BASE_URL"] = settings.base_url
    inner, prefix = app.wsgi_app, settings.base_path

    def under_prefix(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        """A proxy may pass the prefix on or take it off, and `/reader` starts our own paths too."""
        rest = environ["PATH_INFO"].removeprefix(prefix)
        if app.url_map.bind("").allowed_methods(rest or "/"):
            environ["PATH_INFO"] = rest
        environ["SCRIPT_NAME"] = prefix
        return inner(environ, start_response)

    if prefix:
        app.wsgi_app = under_prefix  # type: ignore[method-assign]


def url() -> str:
    """Return this server's address, with a closing slash."""
    return current_app.config["BASE_URL"] or request.url_root
