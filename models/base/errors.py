"""Errors whose message is meant for the person who asked."""

import math
from dataclasses import dataclass


def in_words(seconds: int) -> str:
    """Say how long a wait is, rounded up so that the wait is over by then."""
    units = (("hour", 3600), ("minute", 60))
    unit, length = next((size for size in units if seconds >= 2 * size[1]), ("second", 1))
    number = math.ceil(seconds / length)
    return f"{number} {unit}{'' if number == 1 else 's'}"


@dataclass(frozen=True)
class Explanation:
    """Why something failed, for anyone, and apart from that the setting that could mend it."""

    cause: str
    advice: str | None = None  # for admins

    def __str__(self) -> str:
        return f"{self.cause} {self.advice}" if self.advice else self.cause

    @property
    def stored(self) -> str:
        """The text for a column of errors, which has the advice on a line of its own."""
        return f"{self.cause}\n{self.advice}" if self.advice else self.cause

    @staticmethod
    def read(stored: str) -> "Explanation":
        return Explanation(*stored.split("\n", 1))


class UserError(Exception):
    code: str

    def __init__(self, message: str | Explanation, **details: str | int) -> None:
        super().__init__(str(message))
        has_advice = isinstance(message, Explanation) and message.advice
        self.details = details | vars(message) if has_advice else details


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
