"""A request's parameters, which apps put in the form or in the query."""

import re
from datetime import datetime

from flask import request
from werkzeug.datastructures import MultiDict
from werkzeug.exceptions import RequestEntityTooLarge

from models.base.errors import BadInput
from models.base.times import EPOCH, MICROSECOND

MAX_VALUES = 10_000
MAX_PARTS = MAX_VALUES + 100
NUMBER = re.compile(r"(-?[0-9]{1,20})(\.[0-9]*)?")


def allow_long_forms() -> None:
    request.max_form_memory_size = request.max_content_length
    request.max_form_parts = MAX_PARTS


def _form() -> MultiDict[str, str]:
    try:
        return request.form
    except RequestEntityTooLarge:  # which werkzeug raises for too many parts as well
        limit = request.max_content_length or 0
        size = request.content_length or request.stream.tell()
        if size >= limit:
            raise
        problem = f"has too many parts; a parameter can be given {MAX_VALUES:,} times."
        raise BadInput("form", problem) from None


def every(name: str) -> list[str]:
    """Read a parameter's values. The form wins, as ReadYou repeats URLs unescaped in the query."""
    values = _form().getlist(name) or request.args.getlist(name)
    if len(values) > MAX_VALUES:
        raise BadInput(name, f"is given {len(values):,} times; the limit is {MAX_VALUES:,}.")
    return values


def filled(name: str) -> list[str]:
    return [value for value in every(name) if value]


def optional(name: str) -> str | None:
    return next(iter(filled(name)), None)


def required(name: str) -> str:
    if (value := optional(name)) is None:
        raise BadInput(name, "is missing.")
    return value


def positive(name: str) -> int | None:
    """Read a number, or None where an app sends 0 or less for "not set"."""
    if (value := optional(name)) is None:
        return None
    if not (found := NUMBER.fullmatch(value.strip())):
        raise BadInput(name, "must be a number of at most 20 digits.")
    return max(0, int(found[1])) or None


def time(name: str) -> datetime | None:
    """Read a time. Apps send anything from seconds to nanoseconds, so its size tells the unit."""
    if (number := positive(name)) is None:
        return None
    microseconds = number * 10**6
    while microseconds >= 10**17:  # the year 5138
        microseconds //= 1000
    return EPOCH + microseconds * MICROSECOND
