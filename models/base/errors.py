"""Errors whose message is meant for the person who asked."""

import math


def in_words(seconds: int) -> str:
    """A wait, rounded up so that it is over by then."""
    units = (("hour", 3600), ("minute", 60))
    unit, length = next((size for size in units if seconds >= 2 * size[1]), ("second", 1))
    number = math.ceil(seconds / length)
    return f"{number} {unit}{'' if number == 1 else 's'}"


class UserError(Exception):
    code: str

    def __init__(self, message: str, **details: str | int) -> None:
        super().__init__(message)
        self.details = details


class Unauthenticated(UserError):
    code = "UNAUTHENTICATED"


class Forbidden(UserError):
    code = "FORBIDDEN"


class NotFound(UserError):
    code = "NOT_FOUND"


class BadInput(UserError):
    code = "BAD_INPUT"

    def __init__(self, field: str, problem: str) -> None:
        super().__init__(f"{field} {problem}", field=field)
        self.field, self.problem = field, problem


class Conflict(UserError):
    code = "CONFLICT"


class RateLimited(UserError):
    code = "RATE_LIMITED"

    def __init__(self, what: str, seconds: float) -> None:
        self.retry_after = max(1, math.ceil(seconds))
        message = f"{what} Try again in {in_words(self.retry_after)}."
        super().__init__(message, retryAfter=self.retry_after)


class TooComplex(UserError):
    code = "TOO_COMPLEX"


class ResyncRequired(UserError):
    code = "RESYNC_REQUIRED"


class PersistedQueryNotFound(UserError):
    code = "PERSISTED_QUERY_NOT_FOUND"


class Unavailable(UserError):
    code = "UNAVAILABLE"


class SetupError(Exception):
    """The operator has to change something before Feedloom can run."""
