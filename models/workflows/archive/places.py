"""Where imported articles go, and which of them a user has there already.

They go into a source that belongs to one user and one feed, so no other follower sees them. The
feed has that as a former source, and therefore does not get them again from its own.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from sqlalchemy import select

from models.articles.identity import stored_fingerprints
from models.articles.identity.fingerprints import Fingerprint, Stored
from models.base import urls
from models.database import Transaction, tables
from models.library.feeds import feeds as feed_rows
from models.library.feeds import former_sources
from models.library.marks import seen_elsewhere
from models.sources import storage

feed, mark = tables.feeds.c, tables.marks.c


@dataclass(frozen=True)
class Origin:
    """The feed that an article came from, which the user may not follow."""

    key: bytes  # the hash of its URL
    url: str | None = field(compare=False)  # as `Address.name` has it
    title: str = field(compare=False)


@dataclass(frozen=True)
class Place:
    """Where a user's imported articles of one origin go."""

    user_id: int
    origin: Origin
    source_id: int
    feed_id: int | None


def lock(tx: Transaction, user_id: int, origins: Collection[Origin]) -> list[Place]:
    tx.lock_name(storage.LOCK)
    keys = [urls.key_of(f"imported {user_id} {origin.key.hex()}") for origin in origins]
    source_ids = storage.for_imports(tx, keys)
    tx.lock_rows(tables.users, [user_id])
    feed_at = feed_rows.followed(
        tx, user_id, [o.url for o in origins if o.url], or_list_at_url=True
    )
    by_key = {} if all(origin.url for origin in origins) else _followed_by_key(tx, user_id)
    feed_ids = [feed_at.get(o.url) if o.url else by_key.get(o.key) for o in origins]
    return [Place(user_id, *row) for row in zip(origins, source_ids, feed_ids, strict=True)]


def _followed_by_key(tx: Transaction, user_id: int) -> dict[bytes, int]:
    """An archive names a feed that was removed only by the hash of its URL."""
    query = select(tables.sources.c.url, feed.id).join_from(tables.feeds, tables.sources)
    return {urls.key_of(url): id_ for url, id_ in tx.rows(query.where(feed.user_id == user_id))}


def note_seen(tx: Transaction, user_id: int, origin: Origin, before: datetime) -> None:
    """Have the feed's older articles count as read, but for those that the import has brought."""
    tx.lock_rows(tables.users, [user_id])
    for feed_id in feed_rows.followed(
        tx, user_id, [origin.url or ""], or_list_at_url=True
    ).values():
        seen_elsewhere.note(tx, feed_id, before)


def held(
    tx: Transaction, place: Place, prints: Sequence[Fingerprint], dates: list[datetime]
) -> list[Stored]:
    """Load the user's articles that the fingerprints may stand for."""
    source_ids, is_here = {place.source_id}, mark.feed_url_key == place.origin.key
    if place.feed_id:
        source_ids.add(tx.value(select(feed.source_id).where(feed.id == place.feed_id)))
        source_ids.update(former_sources.of_feeds(tx, [place.feed_id]))
        is_here = mark.feed_id == place.feed_id
    found = stored_fingerprints.likely(tx, source_ids - {place.source_id}, prints)
    imported = stored_fingerprints.resembling(tx, {place.source_id: prints}, ())
    found += imported.get(place.source_id, [])
    dated = select(mark.article_id).where(is_here, mark.timeline_at.in_(set(dates)))
    same_time = tx.column(dated if place.feed_id else dated.where(mark.user_id == place.user_id))
    if others := set(same_time) - {old.id for old in found}:
        found += stored_fingerprints.with_ids(tx, others)
    if not found:
        return []
    theirs = tx.of_user(tables.marks, place.user_id, [old.id for old in found])
    ids = set(tx.column(select(mark.article_id).where(theirs)))
    return [old for old in found if old.id in ids]
