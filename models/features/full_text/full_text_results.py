"""What follows when an article's page has been read, or has failed."""

from collections.abc import Collection
from dataclasses import dataclass

from sqlalchemy import exists, select, update

from models.articles import page_texts, storage
from models.articles.page_texts import PageText
from models.database import Database, Transaction, same_article
from models.database.tables import feeds, jobs, marks, sources, users
from models.database.tables.job import JobStatus
from models.database.tables.source import SourceKind
from models.feature import features
from models.features.full_text.tables import full_texts
from models.library.marks import arrival_times
from models.library.marks import marks as marking
from models.library.marks.delivery import Cause, Delivery, Offer
from models.sources.addresses import FETCHED_KINDS, Address
from models.system import change_log

NEVER_TRIED = "The site's turn did not come in time."
mark, text = marks.c, full_texts.c
_IS_PENDING = text.status == JobStatus.PENDING
# A star that was taken off an article without a feed has no mark, but may be set again.
_WITH_MARKS = full_texts.outerjoin(marks, same_article(marks, full_texts))


@dataclass(frozen=True)
class Download:
    """One request for a page, and the users who would each have made and read it alike."""

    feed: Address | None  # whose secrets go along, on its own server
    selector: str | None
    user_ids: list[int]
    is_saved_page: bool  # so the page has to tell its title too


def download_for(db: Database, user_id: int, article_id: int) -> Download | None:
    """Return the request to make for a page, or None if the user is no longer waiting."""
    feed_of_mark = _WITH_MARKS.outerjoin(feeds, feeds.c.id == mark.feed_id).outerjoin(sources)
    query = select(
        text.user_id, feeds.c.content_selector, *sources.c["id", "url", "headers", "kind"]
    )
    query = query.select_from(feed_of_mark)
    waiting = db.rows(query.where(text.article_id == article_id, _IS_PENDING))
    if not (own := next((row for row in waiting if row.user_id == user_id), None)):
        return None
    selector = own.content_selector
    alike = [row.user_id for row in waiting if (row.id, row.content_selector) == (own.id, selector)]
    feed = Address(own.url, own.headers) if own.kind in FETCHED_KINDS else None
    return Download(feed, selector, alike, own.kind is SourceKind.SAVED)


def finish(
    tx: Transaction,
    article_id: int,
    user_ids: Collection[int],
    result: PageText | str,
    selector: str | None = None,
) -> None:
    """Give the text, or the reason why there is none, to those of the users who are waiting."""
    storage.lock_sources(tx, [article_id])
    tx.lock_rows(users, user_ids)
    are_waiting = (text.article_id == article_id, tx.among(text.user_id, user_ids), _IS_PENDING)
    query = select(text.user_id, *mark["feed_id", "timeline_at"]).select_from(_WITH_MARKS)
    if not (waiting := tx.rows(query.where(*are_waiting))):
        return
    ended = update(full_texts).where(*are_waiting)
    if isinstance(result, str):
        tx.run(ended.values(status=JobStatus.FAILED, error=result))
    else:
        page_id = page_texts.store(tx, article_id, result)
        tx.run(ended.values(status=JobStatus.READY, error=None, star_html=None, selector=selector))
        for row in waiting:
            marking.give_page(tx, row.user_id, article_id, page_id)
    given = [
        Offer(row.feed_id or 0, row.user_id, article_id, row.timeline_at)
        for row in waiting
        if row.timeline_at
    ]
    is_held = mark.shown_at.is_not(None) & (mark.arrived_at > tx.now)
    held = select(mark.user_id).where(mark.article_id == article_id, is_held)
    for user_id in tx.column(held.where(tx.among(mark.user_id, [o.user_id for o in given]))):
        marking.amend(tx, user_id, [article_id], arrived_at=arrival_times.stamp(tx))
    change_log.note_articles(tx, ((offer.user_id, article_id) for offer in given))
    delivery = Delivery(Cause.FETCHED, given)
    for feature in features():
        feature.on_page(tx, delivery)


def fail_forgotten(db: Database) -> None:
    """End the requests whose jobs have expired, so that no rule or star waits for ever."""
    is_queued = exists().where(
        jobs.c.kind == "full_text",
        jobs.c.owner_id == text.user_id,
        jobs.c.subject_id == text.article_id,
    )
    forgotten = db.rows(select(text.article_id, text.user_id).where(_IS_PENDING, ~is_queued))
    for article_id, user_id in forgotten:
        with db.write() as tx:
            finish(tx, article_id, [user_id], NEVER_TRIED)
