"""Refusals whose message is meant for the person who asked."""

import math


class Refusal(Exception):
    code: str

    def __init__(self, message: str, **details: str | int) -> None:
        super().__init__(message)
        self.details = details


class Unauthenticated(Refusal):
    code = "UNAUTHENTICATED"


class Forbidden(Refusal):
    code = "FORBIDDEN"


class NotFound(Refusal):
    code = "NOT_FOUND"


class BadInput(Refusal):
    code = "BAD_INPUT"

    def __init__(self, field: str, problem: str) -> None:
        super().__init__(f"{field} {problem}", field=field)
        self.field, self.problem = field, problem


class Conflict(Refusal):
    code = "CONFLICT"


class RateLimited(Refusal):
    code = "RATE_LIMITED"

    def __init__(self, what: str, seconds: float) -> None:
        self.retry_after = max(1, math.ceil(seconds))
        super().__init__(f"{what} Try again in {self.retry_after} s.", retryAfter=self.retry_after)


class TooComplex(Refusal):
    code = "TOO_COMPLEX"


class ResyncRequired(Refusal):
    code = "RESYNC_REQUIRED"


class Unavailable(Refusal):
    code = "UNAVAILABLE"


class SetupError(Exception):
    """The operator has to change something before Feedloom can run."""
