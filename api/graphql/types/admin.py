from datetime import datetime

import strawberry
from strawberry import ID, field

from api.graphql.binding import bind
from api.graphql.context import Info
from api.graphql.cost import priced
from api.graphql.types.fetching import FetchError
from models.base import urls
from models.database.tables.source import FeedStatus
from models.sources import health, sources

INTERVAL = "For feeds that set no interval: 5 to 1,440; 30 at first."
PRUNE_DAYS = "Read, unstarred articles go at this age: 0 (keep all) to 365; 30 at first."
KEEP = "Each feed keeps this many of its newest, however old; 10 at first."
KEEP_UNREAD = (
    "Days after its arrival for which an article that someone has not read is spared:"
    " 0 (spare none) to 3,650; 180 at first."
)
PROBE = "Hours between probes of a broken feed; 0 is never; 24 at first."
STARS = "Whether a star keeps its article's full text and pictures here; on at first."
ADAPTIVE = (
    "Whether feeds that set no interval are fetched more often than `fetchIntervalMinutes` if they"
    " publish much, and less often if they publish little; off at first."
)
REGISTRATION = "Whether anyone may `register`; off at first."


@strawberry.type(description="Settings for the whole server. Changes need no restart.")
class GlobalSettings:
    fetch_interval_minutes: int = field(description=INTERVAL)
    prune_days: int = field(description=PRUNE_DAYS)
    keep_per_feed: int = field(description=KEEP)
    keep_unread_days: int = field(description=KEEP_UNREAD)
    broken_retry_hours: int = field(description=PROBE)
    allow_registration: bool = field(description=REGISTRATION)
    keep_starred_pages: bool = field(description=STARS)
    adaptive_interval: bool = field(description=ADAPTIVE)
    last_fetch_at: datetime | None = field(description="The last attempt at any source.")
    last_prune_at: datetime | None


@strawberry.input(description="An absent field stays as it is.")
class GlobalSettingsInput:
    fetch_interval_minutes: int | None = field(default=None, description=INTERVAL)
    prune_days: int | None = field(default=None, description=PRUNE_DAYS)
    keep_per_feed: int | None = field(default=None, description=KEEP)
    keep_unread_days: int | None = field(default=None, description=KEEP_UNREAD)
    broken_retry_hours: int | None = field(default=None, description=PROBE)
    allow_registration: bool | None = field(default=None, description=REGISTRATION)
    keep_starred_pages: bool | None = field(default=None, description=STARS)
    adaptive_interval: bool | None = field(default=None, description=ADAPTIVE)


@strawberry.type(description="No request goes to this domain or its subdomains.")
class BlockedDomain:
    domain: str = field(description="In lower case and ASCII, without `www.` or `*.`.")
    reason: str | None
    notes: str | None
    created_by: str | None = field(description="The admin's e-mail address.")
    created_at: datetime


@strawberry.type(description="The reach of a block. It leaves out feeds that only redirect there.")
class BlockPreview:
    domain: str = field(description="As it would be stored.")
    feed_count: int = field(description="Of all users, on the domain and its subdomains.")
    user_count: int = field(description="Those who have any of these feeds.")


@strawberry.type(description="One URL, fetched once for all its subscribers.")
class Source:
    id: ID
    url: str = field(description="Without userinfo or query, which may hold secrets.")
    status: FeedStatus
    error: FetchError | None
    attempts: int = field(description="Failures in a row.")
    subscriber_count: int
    last_fetched_at: datetime | None

    @staticmethod
    def of(row: sources.Source) -> "Source":
        error = FetchError.of(row.error_code, row.error_message, row.error_http_status)
        return bind(Source, row, url=urls.for_admins(row.url), error=error)


@strawberry.type(description="The attempts of one hour.")
class FetchHour:
    start: datetime
    fetches: int = field(description="All attempts, the failed ones included.")
    failures: int


@strawberry.type(description="How the fetching is going, across all workers.")
class FetcherStats:
    healthy: bool
    problems: list[str] = field(description="Why it is not healthy.")
    workers: int = field(description="Heard from in the last minute.")
    sources: int
    queued: int = field(description="Due, and not being fetched.")
    fetching: int
    stuck: int = field(description="Leases that have run out.")
    stale: int = field(description="No success for over twice their interval.")
    failing: int
    broken: int
    lag_seconds: float = field(description="How long the stalest queued source has waited.")
    fetches_last_hour: int
    failures_last_hour: int

    @field(
        description="24 hours of the clock, the present one last.",
        metadata=priced(flat=1000, length=20),
    )
    def last_day(self, info: Info) -> list[FetchHour]:
        return [bind(FetchHour, hour) for hour in health.last_day(info.context.admins_db)]


@strawberry.type(description="What a client may need to know before anyone signs in.")
class Server:
    version: str
    now: datetime = field(description="From before this request read anything; see `markAllRead`.")
    allow_registration: bool
    signed_in_by_proxy: bool = field(description="Then only that proxy can sign you out.")
    oidc_name: str | None = field(description="What to call the OIDC provider; null without one.")
    has_worker: bool = field(description="Without one, nothing is fetched, posted or written.")
    summaries_enabled: bool = field(description="Whether a model is set up to write of digests.")
    mail_enabled: bool = field(description="Whether a mailbox is set up for `addMailFeed`.")


@strawberry.type(description="Something that a user or an admin did. Kept for 90 days.")
class Event:
    type: str = field(
        description="`user_registered`, `user_login`, `password_changed`, `feed_added`,"
        " `feeds_imported`, `articles_imported`, `account_exported`,"
        " `summary_generated`, `user_updated`, `user_deleted`,"
        " `settings_updated`, `domain_blocked`, `domain_unblocked`, `source_reset`,"
        " `outage_began` or `outage_ended`."
    )
    user_id: ID | None = field(description="Who did it; null for an outage.")
    detail: str | None
    created_at: datetime
