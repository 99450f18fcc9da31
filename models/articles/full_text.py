"""Articles' full text: who wants it, and storing what the worker has extracted."""

import heapq
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import exists, select, update

from models.articles import arrival_times, indexing, kept_pictures
from models.articles.articles import Article
from models.articles.offers import Offer
from models.base import urls
from models.base.errors import NotFound
from models.database import Database, Transaction
from models.database.backend import Condition, columns_for
from models.database.tables import articles, feeds, full_texts, marks, sources, users
from models.database.tables.job import JobStatus
from models.jobs import queue
from models.jobs.queue import NewJob
from models.system import change_log

NEWEST_AT_ONCE = 50  # of what a feed gets in one go, which may be years of articles
LONGEST_HOLD = timedelta(minutes=10)
NO_LINK = "The article has no link to a web page."
article, mark, text = articles.c, marks.c, full_texts.c


@dataclass(frozen=True)
class FullText:
    article_id: int
    status: JobStatus
    error: str | None


def states(db: Database, rows: Sequence[Article]) -> dict[int, FullText]:
    """Of those whose full text the user has asked for."""
    if not (ids := [row.id for row in rows if row.wants_full_text]):
        return {}
    query = select(*columns_for(FullText, full_texts))
    with db.read() as tx:
        found = tx.all_as(FullText, query.where(tx.among(text.article_id, ids)))
    return {one.article_id: one for one in found}


def column(db: Database, ids: Collection[int], name: str) -> dict[int, str]:
    """`html` or `content`, of those that are ready."""
    ready = select(text.article_id, text[name]).where(text.status == JobStatus.READY)
    with db.read() as tx:
        return tx.pairs(ready.where(tx.among(text.article_id, ids))) if ids else {}


def bodies(db: Database, rows: Sequence[Article]) -> dict[int, str]:
    """The full text where it was asked for. For a star that has none, the body that it kept."""
    if not (wanted := [row for row in rows if row.wants_full_text]):
        return {}
    with db.read() as tx:
        is_starred = tx.among(text.article_id, [row.id for row in wanted if row.starred])
        query = select(text.article_id, text.html).where(
            tx.among(text.article_id, [row.id for row in wanted]),
            text.html.is_not(None),
            is_starred | (text.status == JobStatus.READY),
        )
        return tx.pairs(query)


def ask(db: Database, user_id: int, article_id: int) -> None:
    """For a person who is waiting. One that has failed is tried again."""
    with db.write() as tx:
        tx.lock_rows(users, [user_id])
        if not tx.count(marks, mark.article_id == article_id, mark.user_id == user_id):
            raise NotFound("You have no article with this id.")
        if not queue.holds(tx, "full_text", article_id):  # its job may have expired
            is_pending = (tx.among(text.article_id, [article_id]), text.status == JobStatus.PENDING)
            _change(tx, *is_pending, status=JobStatus.FAILED)
        want(tx, user_id, [article_id])
        queue.put_first(tx, "full_text", article_id, user_id)
        waiting = select(mark.user_id, mark.article_id).where(mark.article_id == article_id)
        change_log.note_articles(tx, tx.rows(waiting.where(mark.wants_full_text)))


def want(tx: Transaction, user_id: int, ids: Collection[int]) -> list[int]:
    """Queue what is new or has failed. Returns the articles whose text is still to come."""
    tx.assert_rows_locked(users, [user_id])
    theirs = (tx.unindexed(mark.user_id) == user_id, tx.among(mark.article_id, ids))
    tx.run(update(marks).where(*theirs).values(wants_full_text=True))
    links = select(article.id, article.link).where(tx.among(article.id, ids)).order_by(article.id)
    pages = {id_: urls.if_valid(link) for id_, link in tx.rows(links)}
    rows = [
        {
            "article_id": id_,
            "status": JobStatus.PENDING if url else JobStatus.FAILED,
            "error": None if url else NO_LINK,
        }
        for id_, url in pages.items()
    ]
    new = tx.upsert(full_texts).on_conflict_do_nothing().returning(text.article_id)
    added = [*tx.connection.execute(new, rows).scalars()]
    linked = tx.among(text.article_id, [id_ for id_, url in pages.items() if url])
    added += _change(
        tx, linked, text.status == JobStatus.FAILED, status=JobStatus.PENDING, error=None
    )
    queue.add(
        tx, [NewJob("full_text", n, user_id, urls.host_of(url)) for n in added if (url := pages[n])]
    )
    pending = select(text.article_id).where(text.status == JobStatus.PENDING)
    return tx.column(pending.where(tx.among(text.article_id, ids)))


def _change(tx: Transaction, *conditions: Condition, **values: object) -> list[int]:
    """Skips a row that is locked: another user is then making the same change."""
    chosen = select(text.article_id).where(*conditions).with_for_update(skip_locked=True)
    changed = update(full_texts).where(text.article_id.in_(chosen.correlate(None))).values(values)
    return tx.column(changed.returning(text.article_id))


def want_for_feeds(tx: Transaction, given: Collection[Offer]) -> set[int]:
    """For the feeds that have it on. Apps get those articles once it has come, or after a wait."""
    chosen = select(feeds.c.id).where(tx.among(feeds.c.id, {one.feed_id for one in given}))
    feed_ids = set(tx.column(chosen.where(feeds.c.full_text))) if given else ()
    by_feed, coming = defaultdict(list), set()
    for offer in given:
        if offer.feed_id in feed_ids:
            by_feed[offer.user_id, offer.feed_id].append((offer.timeline_at, offer.article_id))
    for (user_id, _), dated in by_feed.items():
        pending = want(tx, user_id, [id_ for _, id_ in heapq.nlargest(NEWEST_AT_ONCE, dated)])
        held = update(marks).values(shown_at=mark.arrived_at, arrived_at=tx.now + LONGEST_HOLD)
        tx.run(
            held.where(tx.unindexed(mark.user_id) == user_id, tx.among(mark.article_id, pending))
        )
        coming.update(pending)
    return coming


def want_for_stars(tx: Transaction, user_id: int, ids: Collection[int]) -> None:
    """The pictures are kept once it is known which body they are in."""
    if ids and kept_pictures.is_on(tx):
        coming = want(tx, user_id, ids)
        # Until there is a full text, a copy of the feed's body stands in for it, safe from edits.
        others = (mark.article_id == text.article_id, mark.starred, mark.user_id != user_id)
        is_free = text.html.is_(None) | ~exists().where(*others)
        own = select(article.html).where(article.id == text.article_id).scalar_subquery()
        _change(
            tx, tx.among(text.article_id, ids), text.status != JobStatus.READY, is_free, html=own
        )
        for article_id in set(ids).difference(coming):
            kept_pictures.keep(tx, article_id, [user_id])


def finish(
    tx: Transaction,
    article_id: int,
    *,
    html: str | None = None,
    content: str | None = None,
    error: str | None = None,
) -> None:
    tx.lock_rows(sources, tx.column(select(article.source_id).where(article.id == article_id)))
    of_article = mark.article_id == article_id
    tx.lock_rows(users, tx.column(select(mark.user_id).where(of_article)))
    is_pending = (text.article_id == article_id, text.status == JobStatus.PENDING)
    if not tx.count(full_texts, *is_pending):
        return
    found = {} if error else {"html": html, "content": content}
    status = JobStatus.FAILED if error else JobStatus.READY
    with indexing.reindexing(tx, [] if error else [article_id]):
        tx.run(update(full_texts).where(*is_pending).values(status=status, error=error, **found))
    is_held = (of_article, mark.shown_at.is_not(None), mark.arrived_at > tx.now)
    if tx.count(marks, *is_held):
        tx.run(update(marks).where(*is_held).values(arrived_at=arrival_times.stamp(tx)))
    waiting = tx.rows(select(mark.user_id, mark.starred).where(of_article, mark.wants_full_text))
    change_log.note_articles(tx, ((one.user_id, article_id) for one in waiting))
    if (starring := [one.user_id for one in waiting if one.starred]) and kept_pictures.is_on(tx):
        kept_pictures.keep(tx, article_id, starring)
