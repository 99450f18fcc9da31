"""Replies in plain text, which is how apps expect both success and errors."""

from flask import Response
from werkzeug.exceptions import HTTPException

from api import errors


def text(body: str, status: int = 200) -> Response:
    return Response(body, status, mimetype="text/plain")


def ok() -> Response:
    """Answer that all went well. There is no newline, as newsboat compares the whole body."""
    return text("OK")


def error_reply(error: Exception) -> Response:
    shown = errors.shown(error)
    status = errors.status_of(error, shown)
    if status in (403, 404, 409) and not isinstance(error, HTTPException):
        status = 400  # to an app, 403 means a stale token and 404 a wrong server address
    response = text(shown["message"], status)
    if status == 401:
        response.headers["Google-Bad-Token"] = "true"
        response.headers["WWW-Authenticate"] = "GoogleLogin"
    return errors.with_retry_header(response, [shown])
