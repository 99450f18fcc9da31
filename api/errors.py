"""What a client is told of an exception."""

from collections.abc import Iterable
from typing import Any

from flask import Response, current_app
from werkzeug.exceptions import HTTPException, NotFound, RequestEntityTooLarge

from models.base import errors, telemetry
from models.base.database_errors import OUTAGES

Shown = dict[str, Any]
STATUSES = {
    "BAD_INPUT": 400,
    "UNAUTHENTICATED": 401,
    "FORBIDDEN": 403,
    "NOT_FOUND": 404,
    "CONFLICT": 409,
    "RATE_LIMITED": 429,
    "UNAVAILABLE": 503,
}


def shown(error: Exception) -> Shown:
    """Turn an exception into a GraphQL error. A bug is reported, and hidden from the client."""
    if isinstance(error, RequestEntityTooLarge):
        limit = current_app.config["MAX_CONTENT_LENGTH"]
        error = errors.BadInput("body", f"is too large; the limit is {limit:,} bytes.")
    elif isinstance(error, NotFound):
        error = errors.NotFound("There is nothing at this address.")
    elif isinstance(error, HTTPException):
        error = errors.BadInput("request", f"was refused. {error.description}")
    elif isinstance(error, OUTAGES):
        telemetry.report_outage(error)
        error = errors.Unavailable("The database is not available. Try again shortly.")
    if isinstance(error, errors.UserError):
        return {"message": str(error), "extensions": {"code": error.code, **error.details}}
    telemetry.report(error, "answering")
    return {"message": "Something went wrong on the server.", "extensions": {"code": "INTERNAL"}}


def status_of(error: Exception, told: Shown) -> int:
    """Choose the HTTP status for an exception, given what `shown` has made of it."""
    if isinstance(error, HTTPException):
        return error.code or 400
    return STATUSES.get(told["extensions"]["code"], 500)


def with_retry_header(response: Response, shown_errors: Iterable[Shown]) -> Response:
    for error in shown_errors:
        if seconds := error["extensions"].get("retryAfter"):
            response.status_code = 429
            response.headers["Retry-After"] = str(seconds)
    return response
