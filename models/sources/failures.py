"""Why a request failed, and what that says about the next try."""

from dataclasses import dataclass
from enum import Enum, auto

from models.base.errors import Explanation
from models.database.tables.source import FetchErrorCode

RETRIED = "Feedloom will try again."
RETRIED_ON_RESUMING = "Feedloom will try again once you resume the feed."


class FailureKind(Enum):
    """What a failure says about the next try."""

    TRANSIENT = auto()  # may well work later
    THROTTLED = auto()  # the site works, and wants us to wait
    PERMANENT = auto()  # unlikely to work until someone changes something
    GONE = auto()
    BLOCKED = auto()
    CRASHED = auto()  # the worker died while it tried this out of quarantine


@dataclass(eq=False)
class Failure(Exception):
    code: FetchErrorCode
    kind: FailureKind
    cause: str  # what happened and what a user can do; it names a host at most, never a URL
    http_status: int | None = None
    retry_after: float | None = None
    advice: str | None = None  # for admins
    what: str | None = None  # the start of `cause`, where the rest is true only of a feed
    cause_without_retry: str | None = None  # where `cause` promises another try

    @property
    def event(self) -> str:
        """What happened, in words that suit a request for anything, not only for a feed."""
        return f"{self.what}." if self.what else self.cause

    @property
    def message(self) -> str:
        return Explanation(self.cause, self.advice).stored

    @property
    def final_message(self) -> str:
        """The message for a request that nobody will make again."""
        return Explanation(self.cause_without_retry or self.cause, self.advice).stored


class Blocked(Failure):
    def __init__(self, domain: str) -> None:
        what = f"An admin has blocked {domain}"
        message = f"{what}. The feed resumes if they unblock it."
        super().__init__(FetchErrorCode.BLOCKED_DOMAIN, FailureKind.BLOCKED, message, what=what)
        self.domain = domain
