"""All that is one user's, as an archive. It is read a page at a time, and holds no connection."""

import json
import zlib
from collections.abc import Collection, Iterator, Sequence

from pydantic import TypeAdapter
from sqlalchemy import literal, select, tuple_

from models.articles.drafts import UNTITLED
from models.articles.identity import fingerprints, stored_fingerprints
from models.articles.identity.across_sources import match_across_sources
from models.articles.identity.fingerprints import Traits
from models.base.packing import unpack_ids
from models.base.version import VERSION
from models.database import Database, Transaction, tables
from models.database.backend import AnyRow, Condition
from models.database.tables.job import JobStatus, SummaryStatus
from models.database.tables.source import FeedStatus
from models.features.views import named_feeds, views
from models.library.feeds import feeds, folders, former_sources
from models.library.marks import tags
from models.system import events
from models.workflows.archive import records

AT_ONCE = 100
GZIP = 16 + zlib.MAX_WBITS
LINE = TypeAdapter[records.Archived](records.Archived)
mark, page, text = tables.marks.c, tables.page_texts.c, tables.full_texts.c
_AS_THEY_ARE = (
    *("guid", "link", "author", "published_at", "created_at", "description", "html"),
    *("image_url", "page_image_url", "audio_url", "comment_link"),
    *("read", "starred", "played_seconds"),
)
_ARTICLES = (
    select(
        tables.articles,
        *mark["read", "starred", "played_seconds", "wants_full_text", "feed_title", "feed_url_key"],
        *mark["is_muted", "is_private"],
        *text["status", "error", "star_html"],
        page.html.label("full_html"),
        page.image_url.label("full_image_url"),
    )
    .join_from(tables.marks, tables.articles)
    .outerjoin(
        tables.full_texts, (text.article_id == mark.article_id) & (text.user_id == mark.user_id)
    )
    .outerjoin(tables.page_texts, page.id == text.page_id)
)


def packed(db: Database, user_id: int) -> Iterator[bytes]:
    """JSON Lines in gzip."""
    with db.write() as tx:
        events.record(tx, "account_exported", user_id)
    packer = zlib.compressobj(3, wbits=GZIP)
    for record in _records(db, user_id):
        if chunk := packer.compress(LINE.dump_json(record, exclude_none=True) + b"\n"):
            yield chunk
    yield packer.flush()


def _records(db: Database, user_id: int) -> Iterator[records.Archived]:
    yield records.Header(type="feedloom-archive", format=records.FORMAT, version=VERSION)
    followed = feeds.every(db, user_id)
    url_of = {feed.id: feed.url for feed in followed}
    for view in views.listed(db, user_id):
        named = named_feeds.for_export(view.meaning, url_of) or None
        yield records.View(**vars(view), key=view.id, is_public=bool(view.public_name), feeds=named)
    for feed in followed:
        yield _feed(db, feed)
        yield from _articles(db, user_id, mark.feed_id == feed.id, feed.url)
        yield from _pruned(db, user_id, feed)
        yield from _seen(db, feed)
    yield from _articles(db, user_id, (mark.user_id == user_id) & mark.feed_id.is_(None), None)
    yield from _the_rest(db, user_id, url_of)
    yield records.End(type="end")


def _feed(db: Database, feed: feeds.Feed) -> records.Feed:
    """A feed that the next server may never fetch takes its name along."""
    with db.read() as tx:
        names = folders.of_feeds(tx, [feed.id])[feed.id]
    may_stay_unnamed = feed.last_success_at and (feed.paused or feed.status is not FeedStatus.OK)
    return records.Feed(
        url=feed.url,
        title=feed.title if may_stay_unnamed else feed.custom_title,
        folders=tuple(names),
        paused=feed.paused,
        full_text=feed.full_text,
        is_private=feed.is_private,
        interval_minutes=feed.interval_minutes,
        keep_days=feed.keep_days,
        headers=feed.address.header_values() or None,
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
            theirs = (tx.unindexed(mark.user_id) == user_id, tx.among(mark.article_id, ids))
            rows = {row.id: row for row in tx.rows(_ARTICLES.where(*theirs))}
            tagged = tags.of_articles(tx, user_id, ids)
        for row in (rows[id_] for id_ in ids if id_ in rows):
            pictures = _pictures(db, user_id, row.id) if row.starred else []
            yield _article(row, url, tagged[row.id], pictures)
        last = (literal(value, column.type) for value, column in zip(batch[-1], order, strict=True))
        rest = first.where(tuple_(*order) > tuple_(*last))


def _article(
    row: AnyRow, url: str | None, names: Sequence[str], pictures: list[records.Picture]
) -> records.Article:
    full_text = None
    if row.wants_full_text and row.status is JobStatus.READY:
        full_text = records.FullText(html=row.full_html, image_url=row.full_image_url)
    elif row.wants_full_text and row.status:
        kept = row.star_html if row.starred else None
        full_text = records.FullText(html=kept, error=row.error or records.UNFETCHED)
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
        full_text=full_text,
        pictures=pictures,
    )


def _pictures(db: Database, user_id: int, article_id: int) -> list[records.Picture]:
    kept, picture = tables.kept_pictures.c, tables.pictures.c
    query = select(kept.url_key, picture.content).where(
        kept.article_id == article_id, kept.user_id == user_id, picture.name == kept.name
    )
    with db.read() as tx:
        rows = tx.rows(query.order_by(kept.url_key))
    return [records.Picture(url_key=key.hex(), content=content) for key, content in rows]


def _seen(db: Database, feed: feeds.Feed) -> list[records.Seen]:
    """A feed that was moved from another reader and not fetched since has a time to take along."""
    with db.read() as tx:
        before = tx.value(select(tables.feeds.c.read_before).where(tables.feeds.c.id == feed.id))
    return [records.Seen(feed=feed.url, before=before)] if before else []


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
        likely = stored_fingerprints.likely(tx, formers, [one.fingerprint for one in gone])
        held = _held(tx, user_id, [one.id for one in likely])
    still_held = match_across_sources(gone, [one for one in likely if one.id in held])
    return [
        records.Pruned(
            feed=feed.url,
            identity=one.fingerprint.identity,
            likeness=one.fingerprint.likeness,
            traits=list(one.fingerprint.traits),
        )
        for one in gone
        if one.id not in still_held
    ]


def _held(tx: Transaction, user_id: int, ids: Collection[int]) -> set[int]:
    theirs = select(mark.article_id).where(tx.unindexed(mark.user_id) == user_id)
    return set(tx.column(theirs.where(tx.among(mark.article_id, ids))))


def _the_rest(db: Database, user_id: int, url_of: dict[int, str]) -> Iterator[records.Archived]:
    hook, digest, user = tables.webhooks.c, tables.summaries.c, tables.users.c
    written = select(*digest["created_at", "content", "article_count", "is_cut_off"]).where(
        digest.user_id == user_id, digest.status == SummaryStatus.READY
    )
    with db.read() as tx:
        hooks = tx.rows(select(tables.webhooks).where(hook.user_id == user_id).order_by(hook.id))
        digests = tx.rows(written.order_by(digest.id))
        fold_copies = tx.value(select(user.fold_copies).where(user.id == user_id))
    for row in hooks:
        chosen = row.feed_ids and [url_of[n] for n in unpack_ids(row.feed_ids) if n in url_of]
        yield records.Webhook(
            url=row.url, secret=row.secret, feeds=chosen, view=row.view_id, enabled=not row.is_off
        )
    for row in digests:
        yield records.Digest(**row._asdict())
    yield records.Preferences(fold_copies=bool(fold_copies))
