"""How an attempt can end."""

from dataclasses import dataclass

from models.articles.drafts import Contents
from models.features.websub.websub import Hub
from models.sources.failures import Failure
from models.sources.queue.leases import Lease


@dataclass(frozen=True, slots=True)
class Success:
    http_status: int
    url: str  # to fetch next time
    etag: str | None
    last_modified: str | None
    body_hash: bytes | None
    cache_seconds: int | None  # None: as before
    contents: Contents | None  # None: nothing has changed
    has_cookies: bool = False
    is_full: bool = True  # no validators were sent
    hub: Hub | None = None
    came_by_secret: bool = False  # from an address other than `url`, which holds a secret
    selectors: str | None = None  # by which a list was read, be they the source's or just found
    older_page: str | None = None  # the URL at which a paged feed goes on


Outcome = Success | Failure


@dataclass(frozen=True, slots=True)
class Attempt:
    lease: Lease
    outcome: Outcome
    duration_ms: int = 0
