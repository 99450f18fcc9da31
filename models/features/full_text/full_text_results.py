"""What follows when an article's page has been read, or has failed."""

from collections.abc import Collection
from dataclasses import dataclass

from sqlalchemy import exists, select, update

from models.articles import page_texts
from models.articles.page_texts import PageText
from models.base.packing import unpack_ids
from models.database import Database, Transaction
from models.database.backend import from_row
from models.database.tables import feeds, full_texts, jobs, marks, sources, users
from models.database.tables.job import JobStatus
from models.features.pictures import kept_pictures
from models.features.views import rules
from models.features.webhooks import posts
from models.library.marks import arrival_times
from models.library.marks.offers import Offer
from models.sources.addresses import Address
from models.system import change_log

NEVER_TRIED = "The site's turn did not come in time."
mark, text = marks.c, full_texts.c
_IS_PENDING = text.status == JobStatus.PENDING
# A star that was taken off an article without a feed has no mark, but may be set again.
_WITH_MARKS = full_texts.outerjoin(
    marks, (mark.article_id == text.article_id) & (mark.user_id == text.user_id)
)


@dataclass(frozen=True)
class Download:
    """One request for a page, and the users who would each have made that very request."""

    feed: Address | None  # whose secrets go along, on its own server
    user_ids: list[int]


def download_for(db: Database, user_id: int, article_id: int) -> Download | None:
    """None if the user is no longer waiting for the page."""
    feed_of_mark = _WITH_MARKS.outerjoin(feeds, feeds.c.id == mark.feed_id).outerjoin(sources)
    query = select(text.user_id, *sources.c["id", "url", "headers"]).select_from(feed_of_mark)
    with db.read() as tx:
        waiting = tx.rows(query.where(text.article_id == article_id, _IS_PENDING))
    if not (own := next((row for row in waiting if row.user_id == user_id), None)):
        return None
    alike = [row.user_id for row in waiting if row.id == own.id]
    return Download(own.id and Address(own.url, own.headers), alike)


def finish(
    tx: Transaction, article_id: int, user_ids: Collection[int], result: PageText | str
) -> None:
    """Give the text, or the reason why there is none, to those of the users who are waiting."""
    page_texts.lock_sources(tx, [article_id])
    tx.lock_rows(users, user_ids)
    are_waiting = (text.article_id == article_id, tx.among(text.user_id, user_ids), _IS_PENDING)
    query = select(marks, text.matched_views, text.is_news).select_from(_WITH_MARKS)
    if not (waiting := tx.rows(query.where(*are_waiting))):
        return
    ended = update(full_texts).where(*are_waiting).values(matched_views=None, is_news=False)
    if isinstance(result, str):
        tx.run(ended.values(status=JobStatus.FAILED, error=result))
    else:
        page_id = page_texts.store(tx, article_id, result)
        tx.run(ended.values(status=JobStatus.READY, page_id=page_id, star_html=None))
    waiting = [row for row in waiting if row.user_id]
    if held := [row.user_id for row in waiting if row.shown_at and row.arrived_at > tx.now]:
        theirs = update(marks).where(mark.article_id == article_id, tx.among(mark.user_id, held))
        tx.run(theirs.values(arrived_at=arrival_times.stamp(tx)))
    change_log.note_articles(tx, ((row.user_id, article_id) for row in waiting))
    for row in waiting:
        if row.starred and kept_pictures.is_on(tx):
            kept_pictures.keep(tx, row.user_id, article_id)
        if row.matched_views is not None and row.feed_id:
            views = rules.apply_late(tx, row, unpack_ids(row.matched_views))
            if row.is_news:
                posts.queue_posts(tx, [from_row(Offer, row)], views, only_alerts=True)


def fail_forgotten(db: Database) -> None:
    """End the requests whose jobs have expired, so that no rule or star waits for ever."""
    is_queued = exists().where(
        jobs.c.kind == "full_text",
        jobs.c.owner_id == text.user_id,
        jobs.c.subject_id == text.article_id,
    )
    with db.read() as tx:
        forgotten = tx.rows(select(text.article_id, text.user_id).where(_IS_PENDING, ~is_queued))
    for article_id, user_id in forgotten:
        with db.write() as tx:
            finish(tx, article_id, [user_id], NEVER_TRIED)
