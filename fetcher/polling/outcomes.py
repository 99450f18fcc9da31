"""How an attempt can end."""

from dataclasses import dataclass, field

from fetcher.http.messages import Failure
from models.articles.drafts import Draft
from models.articles.fingerprints import Listing
from models.sources.leases import Lease
from models.sources.websub import Hub


@dataclass(frozen=True, slots=True)
class Contents:
    title: str | None
    site_url: str | None
    description: str | None
    ttl_seconds: int
    known: Listing  # items that the last document had too, byte for byte
    fresh: dict[int, Draft]  # the others, by raw hash, in the document's order
    # The known ones by article ID, if the lease asks for them.
    reread: dict[int, Draft] = field(default_factory=dict)
    image_url: str | None = None
    hub: Hub | None = None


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


Outcome = Success | Failure


@dataclass(frozen=True, slots=True)
class Attempt:
    lease: Lease
    outcome: Outcome
    duration_ms: int = 0
