from datetime import datetime

import strawberry
from strawberry import field

from api.graphql.binding import bind
from models.base.errors import Explanation
from models.database.tables.source import FeedStatus, FetchErrorCode, SyncStatus
from models.library.feeds.feeds import FeedActivity
from models.sources import sync_logs

strawberry.enum(
    FeedStatus,
    description="PENDING: not yet tried. OK: the last attempt worked. FAILING: retried with"
    " backoff. BROKEN: given up on but for a daily probe; see `resetFeed`. BLOCKED: an admin"
    " has blocked its domain.",
)
strawberry.enum(FeedActivity, description="What the worker is doing about a feed right now.")
strawberry.enum(
    SyncStatus,
    description="SUCCESS: a changed feed was read. SKIPPED: nothing had changed, or the domain is"
    " blocked. FAILED: see the error.",
)
strawberry.enum(FetchErrorCode, description="The kind of a failure, for programs to act on.")


@strawberry.type(description="Why something failed, in two parts.")
class Problem:
    cause: str = field(description="What happened, and what any user can do about it.")
    advice: str | None = field(description="For admins: the setting that could mend it.")
    message: str = field(description="Both parts: what happened and what to do.")

    @staticmethod
    def read(stored: str | None) -> "Problem | None":
        parts = Explanation.read(stored or "")
        return Problem(message=str(parts), **vars(parts)) if stored else None


@strawberry.type(description="Why an attempt failed.")
class FetchError(Problem):
    code: FetchErrorCode
    http_status: int | None = field(description="Null if no answer came.")

    @staticmethod
    def of(
        code: FetchErrorCode | None, stored: str | None, status: int | None
    ) -> "FetchError | None":
        if code is None:
            return None
        parts = Explanation.read(stored or "")
        return FetchError(code=code, http_status=status, message=str(parts), **vars(parts))


@strawberry.type(description="One attempt to fetch a feed.")
class SyncLog:
    status: SyncStatus
    attempt: int = field(description="1, plus the failures in a row before this attempt.")
    http_status: int | None = field(description="Of the last reply, after any redirects.")
    articles_added: int
    articles_skipped: int = field(description="Already known.")
    duration_ms: int
    error: FetchError | None
    created_at: datetime

    @staticmethod
    def of(row: sync_logs.SyncLog) -> "SyncLog":
        error = FetchError.of(row.error_code, row.error_message, row.http_status)
        return bind(SyncLog, row, error=error)
