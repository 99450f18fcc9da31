"""When a source's ETag and Last-Modified are to be trusted. Pure."""

from datetime import datetime, timedelta

from models.sources.queue.leases import Lease
from models.workflows.attempts.outcomes import Success

FULL_FETCH_EVERY = timedelta(days=1)
ASKS_BEFORE_FULL_FETCH = 3  # a user who keeps refreshing suspects that something is missing
# Errors that say something else than that the server has tripped over a validator.
UNRELATED = (401, 404, 407, 408, 410, 429, 503, 504)


def to_send(lease: Lease, now: datetime) -> dict[str, str]:
    is_overdue = not lease.full_fetch_at or now - lease.full_fetch_at >= FULL_FETCH_EVERY
    is_doubted = (lease.asks_since_full_fetch or 0) >= ASKS_BEFORE_FULL_FETCH
    has_choked = may_have_choked(lease.error_http_status or 0)
    if is_overdue or is_doubted or has_choked or lease.reread or lease.has_stuck_validators:
        return {}
    stored = {"If-None-Match": lease.etag, "If-Modified-Since": lease.last_modified}
    return {name: value for name, value in stored.items() if value}


def may_have_choked(status: int) -> bool:
    return status >= 400 and status not in UNRELATED


def are_stuck(lease: Lease, success: Success, has_new_articles: bool) -> bool:
    """Whether a full fetch shows that a validator has stayed the same while the feed changed."""
    pairs = ((lease.etag, success.etag), (lease.last_modified, success.last_modified))
    is_unchanged = any(old and old == new for old, new in pairs)
    return is_unchanged and (has_new_articles or lease.has_stuck_validators)
