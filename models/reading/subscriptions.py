"""Which sources a user follows. A source lives as long as someone follows it or stars its articles.

Changes here take one named lock, so no source is made twice or removed under a new subscriber.
"""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from sqlalchemy import delete, exists, select, update

from models import urls
from models.database import Transaction
from models.database.backend import AnyRow
from models.polling import ingest, schedule
from models.polling.leases import ENDED
from models.polling.state import SourceState
from models.reading import folders, marks
from models.reading.search import name_key
from models.sync import change_log
from models.tables import articles, feeds, sources, sync_logs, tombstones, users
from models.tables import marks as mark_table
from models.tables.polling import ROUTINE, Place

LOCK = "subscriptions"
# Past this many, a source's leftover articles, which nobody can see, wait for the pruning.
ARTICLES_AT_ONCE = 2000
feed, source = feeds.c, sources.c


@dataclass(frozen=True)
class Subscription:
    """Checked input."""

    url: str
    title: str | None = None
    folders: tuple[str, ...] = ()
    interval_minutes: int | None = None


@contextmanager
def changing(
    tx: Transaction, source_ids: Collection[int], user_ids: Collection[int]
) -> Iterator[None]:
    """Around any change to these users' feeds of these sources."""
    tx.lock_rows(sources, source_ids)
    tx.lock_rows(users, user_ids)
    yield
    schedule.follow_subscribers(tx, source_ids)
    clear_abandoned(tx, source_ids)


def followed(tx: Transaction, user_id: int, wanted: Collection[str]) -> dict[str, int]:
    """The user's feed for each URL that one was added under, or has moved to."""
    keys = {urls.key_of(url): url for url in wanted}
    query = select(feed.id, source.key, source.url).join_from(feeds, sources)
    if len(keys) == 1:
        query = query.where(source.key.in_(keys) | source.url.in_(wanted))
    found = {}
    for feed_id, key, url in tx.rows(query.where(feed.user_id == user_id)):
        found[url] = feed_id
        if key in keys:
            found[keys[key]] = feed_id
    return {url: found[url] for url in wanted if url in found}


def subscribe(tx: Transaction, user_id: int, wanted: Sequence[Subscription]) -> list[int]:
    """The user follows none of these yet. Returns the new feeds' IDs."""
    source_ids, fresh = _sources_for(tx, [one.url for one in wanted])
    feed_ids = list(tx.new_ids(feeds, len(wanted)))
    rows = [
        {
            "id": feed_id,
            "user_id": user_id,
            "source_id": source_id,
            **titled(one.title),
            "interval_minutes": one.interval_minutes,
            "paused": False,
            "unread_count": 0,
            "created_at": tx.now,
        }
        for feed_id, source_id, one in zip(feed_ids, source_ids, wanted, strict=True)
    ]
    with changing(tx, source_ids, [user_id]):
        tx.insert_many(feeds, rows)
        folders.file(tx, user_id, {n: one.folders for n, one in zip(feed_ids, wanted, strict=True)})
        marks.attach(tx, feed_ids)
        change_log.note_feeds(tx, user_id, feed_ids)
    schedule.ask(tx, user_id, fresh)
    return feed_ids


def titled(title: str | None) -> dict[str, str | None]:
    return {"title": title, "title_key": title and name_key(title)}


def unsubscribe(tx: Transaction, user_id: int, feed_id: int, source_id: int) -> None:
    with changing(tx, [source_id], [user_id]):
        _drop(tx, user_id, feed_id)


def repoint(tx: Transaction, user_id: int, feed_id: int, source_id: int, url: str) -> int:
    """Returns the feed's new source."""
    [new_id], _ = _sources_for(tx, [url])
    with changing(tx, [source_id, new_id], [user_id]):
        _move(tx, user_id, feed_id, new_id)
    return new_id


def join(tx: Transaction, source_id: int, lease_token: int, url: str) -> bool:
    """Hand the subscribers of a source that has never stored an article to the source of `url`."""
    tx.lock_name(LOCK)
    target = tx.value(select(source.id).where(source.key == urls.key_of(url)))
    if target in (None, source_id):
        return False
    tx.lock_rows(sources, [source_id, target])
    if not tx.count(sources, source.id == source_id, source.lease_token == lease_token):
        return False
    _, fresh = _sources_for(tx, [url])
    subscribers = select(feed.user_id, feed.id).order_by(feed.id)
    joining = tx.rows(subscribers.where(feed.source_id == source_id))
    already = tx.pairs(subscribers.where(feed.source_id == target))
    with changing(tx, [source_id, target], [user_id for user_id, _ in joining]):
        for user_id, feed_id in joining:
            if kept := already.get(user_id):
                names = folders.of_feeds(tx, [kept, feed_id])
                folders.file(tx, user_id, {kept: names[kept] + names[feed_id]})
                _drop(tx, user_id, feed_id)
            else:
                _move(tx, user_id, feed_id, target)
    # The address has just served a feed, whatever the target last saw there.
    if fresh or tx.count(sources, source.id == target, source.attempts > 0):
        schedule.reset(tx, joining[0].user_id, target)
    return True


def _move(tx: Transaction, user_id: int, feed_id: int, source_id: int) -> None:
    marks.detach(tx, feed_id)
    tx.run(update(feeds).where(feed.id == feed_id).values(source_id=source_id))
    marks.attach(tx, [feed_id])
    marks.note_all(tx, feed_id)
    change_log.note_feeds(tx, user_id, [feed_id])


def _drop(tx: Transaction, user_id: int, feed_id: int) -> None:
    marks.detach(tx, feed_id)
    tx.run(delete(feeds).where(feed.id == feed_id))
    change_log.note_feeds(tx, user_id, [feed_id])


def _sources_for(tx: Transaction, wanted: Sequence[str]) -> tuple[list[int], list[int]]:
    """The ID of each URL's source, and those of them that nobody followed until now."""
    keys = [urls.key_of(url) for url in wanted]
    known: dict[bytes, AnyRow] = {}
    for start in range(0, len(keys), 500):
        query = select(source.key, source.id, source.url).where(
            source.key.in_(keys[start : start + 500])
        )
        known |= {row.key: row for row in tx.rows(query)}
    tx.lock_rows(sources, [row.id for row in known.values()])
    new_ids = iter(tx.new_ids(sources, len(keys) - len(known)))
    ids = [known[key].id if key in known else next(new_ids) for key in keys]
    created, revived = [], []
    for source_id, key, url in zip(ids, keys, wanted, strict=True):
        if key not in known:
            created.append({**_blank(tx, source_id, url), "key": key, "has_stored": False})
        elif not known[key].url:
            revived.append(_blank(tx, source_id, url))
    tx.insert_many(sources, created)
    tx.update_many(sources, revived)
    return ids, [row["id"] for row in (*created, *revived)]


def _blank(tx: Transaction, source_id: int, url: str) -> dict[str, Any]:
    state, host = SourceState(created_at=tx.now), urls.host_of(url)
    return {
        "id": source_id,
        "url": url,
        "host": host,
        "title_key": name_key(host),
        **{name: getattr(state, name) for name in schedule.STATE_FIELDS},
        **dict.fromkeys(["title", "site_url", "description", "etag", "last_modified", "body_hash"]),
        **ENDED,
        "listing": b"",
        "place": Place.OPEN,
        "turn": ROUTINE,
        "due_at": None,
        "interval_seconds": None,
    }


def clear_abandoned(tx: Transaction, source_ids: Collection[int]) -> int:
    """Of sources that nobody follows, keep only starred articles and the key to find them by.

    Returns how many articles went.
    """
    tx.lock_rows(sources, source_ids)
    unfollowed = ~exists().where(feed.source_id == source.id)
    ids = tx.column(select(source.id).where(tx.among(source.id, source_ids), unfollowed))
    if not ids:
        return 0
    unstarred = select(articles.c.id).where(
        tx.among(articles.c.source_id, ids),
        ~exists().where(mark_table.c.article_id == articles.c.id),
    )
    doomed = tx.column(unstarred.limit(ARTICLES_AT_ONCE))
    ingest.remove(tx, doomed)
    for table in (sync_logs, tombstones):
        tx.run(delete(table).where(tx.among(table.c.source_id, ids)))
    empty = ~exists().where(articles.c.source_id == source.id)
    tx.run(delete(sources).where(tx.among(source.id, ids), empty))
    tx.update_many(sources, [_blank(tx, source_id, "") for source_id in ids])
    return len(doomed)
