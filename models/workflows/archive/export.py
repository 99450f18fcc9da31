"""All that is one user's, as an archive. It is read a page at a time, and holds no connection."""

import json
import zlib
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from pydantic import TypeAdapter
from sqlalchemy import select, tuple_

from models.articles.drafts import UNTITLED
from models.articles.identity import fingerprints, stored_fingerprints
from models.articles.identity.across_sources import match_across_sources
from models.articles.identity.fingerprints import Traits
from models.base.paging import position
from models.base.selectors import Selectors
from models.base.version import VERSION
from models.database import AnyRow, Condition, Database, Transaction, tables
from models.database.tables.source import FeedStatus, SourceKind
from models.feature import article_fields, features
from models.features.mail import addresses as mail_addresses
from models.library.feeds import feeds, folders, former_sources
from models.library.marks import marks, tags
from models.sources.addresses import url_in
from models.system import events
from models.workflows.archive import records

AT_ONCE = 100
GZIP = 16 + zlib.MAX_WBITS
LINE = TypeAdapter[Any](Any, config={"ser_json_bytes": "base64"})
mark = tables.marks.c
_MARK = ("read", "starred", "played_seconds", "read_at", "starred_at")
_AS_THEY_ARE = (
    *("guid", "link", "author", "published_at", "created_at", "description", "html"),
    *("image_url", "page_image_url", "audio_url", "comment_link", *_MARK),
)
_ARTICLES = select(
    tables.articles,
    *mark[*_MARK, "is_muted", "is_private", "feed_title", "feed_url_key"],
    *mark["wants_full_text", "page_id"],
    marks.KEEPS_PAGE.label("keeps_page"),
).join_from(tables.marks, tables.articles)


def packed(db: Database, user_id: int) -> Iterator[bytes]:
    """JSON Lines in gzip."""
    with db.write() as tx:
        events.record(tx, "account_exported", user_id)
    packer = zlib.compressobj(3, wbits=GZIP)
    for record in _records(db, user_id):
        if chunk := packer.compress(LINE.dump_json(record, exclude_none=True) + b"\n"):
            yield chunk
    yield packer.flush()


def _records(db: Database, user_id: int) -> Iterator[records.Record]:
    yield records.Header(type="feedloom-archive", format=records.FORMAT, version=VERSION)
    followed = feeds.every(db, user_id)
    url_of = {feed.id: feed.address.name for feed in followed}
    for feed in followed:
        yield _feed(db, feed)
        yield from _articles(db, user_id, mark.feed_id == feed.id, url_of[feed.id])
        yield from _pruned(db, user_id, feed)
        yield from _seen(db, feed)
    yield from _articles(db, user_id, (mark.user_id == user_id) & mark.feed_id.is_(None), None)
    for feature in features():
        if feature.account_records:
            yield from feature.account_records.export(db, user_id, url_of)
    yield records.End(type="end")


def _feed(db: Database, feed: feeds.Feed) -> records.Feed:
    """A feed that the next server may never fetch takes its name along."""
    with db.read() as tx:
        names = folders.of_feeds(tx, [feed.id])[feed.id]
        mail_key = mail_addresses.key_of(tx, feed)
    may_stay_unnamed = feed.last_success_at and (feed.paused or feed.status is not FeedStatus.OK)
    return records.Feed(
        url=url_in(feed.address.name),
        kind=None if feed.kind is SourceKind.FEED else feed.kind,
        selectors=Selectors.read(feed.selectors),
        title=feed.title if may_stay_unnamed else feed.custom_title,
        folders=tuple(names),
        paused=feed.paused,
        full_text=feed.full_text,
        is_private=feed.is_private,
        content_selector=feed.content_selector,
        hide_from_unread=feed.hide_from_unread,
        interval_minutes=feed.interval_minutes,
        keep_days=feed.keep_days,
        headers=feed.address.header_values() or None,
        mail_key=mail_key,
    )


def _articles(
    db: Database, user_id: int, which: Condition, url: str | None
) -> Iterator[records.Article]:
    order = (mark.timeline_at, mark.article_id)
    rest = first = select(*order).where(which).order_by(*order).limit(AT_ONCE)
    while True:
        with db.read() as tx:
            if not (batch := tx.rows(rest)):
                return
            ids = [row.article_id for row in batch]
            theirs = _ARTICLES.where(tx.of_user(tables.marks, user_id, ids))
            rows = {row.id: row for row in tx.rows(theirs)}
            tagged = tags.of_articles(tx, user_id, ids)
        held = [rows[id_] for id_ in ids if id_ in rows]
        values = {field.name: iter(field.export(db, user_id, held)) for field in article_fields()}
        for row in held:
            yield _article(row, url, tagged[row.id], {name: next(values[name]) for name in values})
        rest = first.where(tuple_(*order) > position(batch[-1], order))


def _article(
    row: AnyRow, url: str | None, names: Sequence[str], extras: dict[str, Any]
) -> records.Article:
    has_title = row.title != UNTITLED or Traits.unpacked(row.traits).title
    return records.Article(
        **{name: getattr(row, name) for name in _AS_THEY_ARE},
        feed=url,
        feed_title=None if url else row.feed_title,
        feed_key=None if url or not row.feed_url_key else row.feed_url_key.hex(),
        muted=row.is_muted or None,
        private=None if url else row.is_private,
        guid_hash=f"{row.identity % 2**64:016x}",
        title=row.title if has_title else None,
        categories=json.loads(row.categories or "[]"),
        enclosures=json.loads(row.enclosures or "[]"),
        tags=list(names),
        **extras,
    )


def _seen(db: Database, feed: feeds.Feed) -> list[records.Seen]:
    """A feed that was moved from another reader and not fetched since has a time to take along."""
    times = db.column(select(tables.feeds.c.read_before).where(tables.feeds.c.id == feed.id))
    return [records.Seen(feed=feed.address.name, before=before) for before in times if before]


def _pruned(db: Database, user_id: int, feed: feeds.Feed) -> list[records.Pruned]:
    """What the feed lists and the user no longer has, which a first fetch would bring back."""
    miss = tables.missed_articles.c
    with db.read() as tx:
        listing = select(tables.sources.c.listing).where(tables.sources.c.id == feed.source_id)
        ids = set(fingerprints.unpack_listing(tx.value(listing) or b"").values())
        formers = former_sources.of_feeds(tx, [feed.id])
        if not ids:  # it has yet to be fetched at this address, which may list any of these
            stone = tables.tombstones.c
            ids = set(tx.column(select(stone.id).where(tx.among(stone.source_id, formers))))
        ids -= _held(tx, user_id, ids)
        ids -= set(tx.column(select(miss.article_id).where(miss.feed_id == feed.id)))
        gone = stored_fingerprints.with_ids(tx, ids)
        likely = stored_fingerprints.likely(tx, formers, [known.fingerprint for known in gone])
        held = _held(tx, user_id, [known.id for known in likely])
    still_held = match_across_sources(gone, [known for known in likely if known.id in held])
    return [
        records.Pruned(
            feed=feed.address.name,
            identity=known.fingerprint.identity,
            likeness=known.fingerprint.likeness,
            traits=list(known.fingerprint.traits),
        )
        for known in gone
        if known.id not in still_held
    ]


def _held(tx: Transaction, user_id: int, ids: Collection[int]) -> set[int]:
    return set(tx.column(select(mark.article_id).where(tx.of_user(tables.marks, user_id, ids))))
