from datetime import datetime
from enum import StrEnum

from sqlalchemy import Index
from sqlmodel import Field

from models.database.tables.columns import (
    Declared,
    Numbered,
    added_flag,
    belongs_to,
    int64,
    one_of,
    sort_key,
)

ROUTINE = 2**31 - 1  # the `turn` of a source that nobody has asked for


class SourceKind(StrEnum):
    FEED = "FEED"  # RSS, Atom or JSON Feed
    PAGE = "PAGE"  # a list on a web page
    JSON = "JSON"  # a list in any JSON reply
    MAIL = "MAIL"  # the messages to one secret address
    SAVED = "SAVED"  # the pages that one user has saved
    IMPORTED = "IMPORTED"  # holds what one user has imported for one feed, and is never fetched
    RETIRED = "RETIRED"  # nobody follows it, so it has no address and keeps only articles


class FeedStatus(StrEnum):
    PENDING = "PENDING"
    OK = "OK"
    FAILING = "FAILING"
    BROKEN = "BROKEN"
    BLOCKED = "BLOCKED"


class SyncStatus(StrEnum):
    SUCCESS = "SUCCESS"
    SKIPPED = "SKIPPED"
    FAILED = "FAILED"


class FetchErrorCode(StrEnum):
    TIMEOUT = "TIMEOUT"
    NETWORK = "NETWORK"
    TLS = "TLS"
    HTTP_ERROR = "HTTP_ERROR"
    RATE_LIMITED = "RATE_LIMITED"
    UNAUTHORIZED = "UNAUTHORIZED"
    NOT_FOUND = "NOT_FOUND"
    GONE = "GONE"
    NOT_A_FEED = "NOT_A_FEED"
    TOO_LARGE = "TOO_LARGE"
    TOO_MANY_REDIRECTS = "TOO_MANY_REDIRECTS"
    PRIVATE_ADDRESS = "PRIVATE_ADDRESS"
    BLOCKED_DOMAIN = "BLOCKED_DOMAIN"
    INTERNAL = "INTERNAL"


class QueueState(StrEnum):
    """Where a source stands in the queue."""

    OPEN = "OPEN"  # claimed when due
    PARKED = "PARKED"  # due, but its host was busy; claimed through the host
    SENT = "SENT"  # a ticket for it is on its way through the broker
    LEASED = "LEASED"
    SUSPECT = "SUSPECT"  # quarantined: its lease ran out, and it may be what kills workers


class Source(Numbered, table=True):
    """One URL, fetched once for all its subscribers. This table is also the queue."""

    __indexes__ = (
        Index("ix_sources_queue", "place", "turn", "due_at"),
        Index("ix_sources_host_queue", "host", "place", "turn", "due_at"),
    )

    key: bytes = Field(unique=True)  # a hash of its URL; see models.workflows.following.redirects
    kind: SourceKind = one_of(SourceKind, default=SourceKind.FEED)
    url: str  # where it is fetched now, for a kind that is fetched
    host: str
    title: str | None
    title_key: str = sort_key()
    site_url: str | None
    description: str | None
    created_at: datetime

    # The queue.
    place: QueueState = one_of(QueueState)
    turn: int
    due_at: datetime | None
    lease_token: int | None = int64(nullable=True)
    lease_expires_at: datetime | None
    on_trial: bool  # leased out of quarantine
    deaths: int  # of workers that were trying it out of quarantine, in a row

    # Health and timing; see models.sources.queue.state.
    status: FeedStatus = one_of(FeedStatus)
    error_code: FetchErrorCode | None = one_of(FetchErrorCode, nullable=True)
    error_message: str | None
    error_http_status: int | None
    attempts: int
    strikes: int
    refusals: int
    last_fetched_at: datetime | None
    last_success_at: datetime | None
    asked_at: datetime | None
    retry_at: datetime | None
    not_before: datetime | None
    jitter: float
    cache_seconds: int
    ttl_seconds: int
    chosen_minutes: int | None
    follows_default: bool
    interval_seconds: int | None
    rhythm_since: datetime | None

    # What the last document was.
    etag: str | None
    last_modified: str | None
    body_hash: bytes | None
    has_stored: bool  # ever, any article
    listing: bytes
    reread: bool = added_flag()  # the next fetch is to clean every item, known or not
    full_fetch_at: datetime | None  # the last one that sent no validators
    asks_since_full_fetch: int | None  # fetches that a user asked for
    has_stuck_validators: bool = added_flag()  # the feed changed and they did not
    leads_to_secret: bool = added_flag()  # by a redirect that is not permanent

    headers: str | None  # JSON; secret, and part of the key
    selectors: str | None  # JSON, and part of the key; a list has none until they are found
    image_url: str | None  # the icon that the feed names
    icon_name: str | None
    icon_sought_at: datetime | None


class SyncLog(Numbered, table=True):
    __indexes__ = (Index(None, "source_id", "id"),)

    source_id: int = belongs_to("sources")
    status: SyncStatus = one_of(SyncStatus)
    attempt: int
    http_status: int | None
    articles_added: int
    articles_skipped: int
    duration_ms: int
    error_code: FetchErrorCode | None = one_of(FetchErrorCode, nullable=True)
    error_message: str | None
    created_at: datetime = Field(index=True)


class BlockedDomain(Declared, table=True):
    domain: str = Field(primary_key=True)
    reason: str | None
    notes: str | None
    created_by: str | None
    created_at: datetime


class Worker(Declared, table=True):
    id: int = int64(primary_key=True, autoincrement=False)
    seen_at: datetime
    session: int | None  # at PostgreSQL, of its last heartbeat
