"""Asking for articles' full text, and reading it. `full_text_results` stores what the worker finds.

Each user has a request of their own, so nobody is shown a page that was read for someone else
earlier, or with someone else's secrets.
"""

import heapq
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import timedelta
from enum import StrEnum
from operator import attrgetter

from sqlalchemy import delete, select, update

from models.articles.drafts import Row
from models.base import urls
from models.base.errors import NotFound
from models.database import Database, Transaction
from models.database.backend import Condition, columns_for
from models.database.tables import articles, feeds, marks, page_texts, users
from models.database.tables.job import JobStatus
from models.features.full_text.tables import full_texts
from models.features.page_images import feature as page_images
from models.jobs import queue
from models.jobs.queue import NewJob
from models.library.lists import articles as article_lists
from models.library.lists.articles import Article
from models.library.marks import marks as marking
from models.library.marks.delivery import Delivery, Offer
from models.system import change_log, global_settings

NEWEST_AT_ONCE = 50  # of what a feed gets in one go, which may be years of articles
LONGEST_HOLD = timedelta(minutes=10)
NO_LINK = "The article has no link to a web page."
article, mark, page, text = articles.c, marks.c, page_texts.c, full_texts.c


@dataclass(frozen=True)
class FullText:
    article_id: int
    status: JobStatus
    error: str | None


class KeptStatus(StrEnum):
    KEPT = "KEPT"
    PENDING = "PENDING"
    FAILED = "FAILED"


def kept_status(row: Article, state: FullText | None) -> KeptStatus | None:
    """Tell whether a star has its page. A text that was read earlier outlasts a failed try."""
    if not (row.starred and state):
        return None
    return KeptStatus.KEPT if row.page_id else KeptStatus(state.status.value)


def _asked_for(tx: Transaction, rows: Sequence[Article]) -> Condition:
    return tx.of_user(full_texts, rows[0].user_id, [row.id for row in rows if row.wants_full_text])


def states(db: Database, rows: Sequence[Article]) -> dict[int, FullText]:
    """How the user's requests stand, for those of the articles that have one."""
    if not any(row.wants_full_text for row in rows):
        return {}
    with db.read() as tx:
        query = select(*columns_for(FullText, full_texts)).where(_asked_for(tx, rows))
        return {state.article_id: state for state in tx.all_as(FullText, query)}


def column(db: Database, rows: Sequence[Article], name: str) -> dict[int, str]:
    """The `html` or `content` of the full texts that are ready."""
    if not (ids := [row.id for row in rows if row.wants_full_text]):
        return {}
    ready = select(mark.article_id, page[name]).where(page.id == mark.page_id)
    with db.read() as tx:
        return tx.pairs(ready.where(tx.of_user(marks, rows[0].user_id, ids)))


def best_bodies(db: Database, rows: Sequence[Article]) -> dict[int, str]:
    """Each article's full text, or else the body that its star has kept, or else its own."""
    found = column(db, rows, "html")
    if stars := [r for r in rows if r.starred and r.wants_full_text and r.id not in found]:
        kept = select(text.article_id, text.star_html).where(text.star_html.is_not(None))
        with db.read() as tx:
            found |= tx.pairs(kept.where(_asked_for(tx, stars)))
    return article_lists.column(db, [row.id for row in rows if row.id not in found], "html") | found


def ask(db: Database, user_id: int, article_id: int) -> None:
    """Ask for a full text that a person is waiting for. A failed one is tried again.

    So is one that was read before its feed's selector changed. The old text stays until then.
    """
    with db.write_for(user_id) as tx:
        if not tx.count(marks, mark.article_id == article_id, mark.user_id == user_id):
            raise NotFound("You have no article with this id.")
        if not queue.holds(tx, "full_text", article_id, user_id):  # its job may have expired
            is_pending = tx.of_user(full_texts, user_id, [article_id]) & (
                text.status == JobStatus.PENDING
            )
            tx.run(update(full_texts).where(is_pending).values(status=JobStatus.FAILED))
        its_feed = (mark.article_id == article_id, mark.user_id == user_id)
        selectors = select(feeds.c.content_selector).join_from(marks, feeds).where(*its_feed)
        for selector in tx.column(selectors):
            is_stale = (text.status == JobStatus.READY) & text.selector.is_distinct_from(selector)
            stale = update(full_texts).where(
                tx.of_user(full_texts, user_id, [article_id]), is_stale
            )
            tx.run(stale.values(status=JobStatus.FAILED))
        want(tx, user_id, [article_id])
        queue.put_first(tx, "full_text", article_id, user_id)
        change_log.note_articles(tx, [(user_id, article_id)])


def want(
    tx: Transaction, user_id: int, ids: Collection[int], seeks_image: Collection[int] = ()
) -> list[int]:
    """Queue the pages that are new or have failed. Returns the articles whose text is to come.

    The download for an article in `seeks_image` also stands in for the look-up of its picture.
    """
    tx.assert_rows_locked(users, [user_id])
    marking.amend(tx, user_id, ids, wants_full_text=True)
    known = tx.pairs(
        select(text.article_id, text.status).where(tx.of_user(full_texts, user_id, ids))
    )
    links = select(article.id, article.link).where(tx.among(article.id, ids)).order_by(article.id)
    new, again, jobs = list[Row](), list[Row](), []
    for id_, link in tx.rows(links):
        if known.get(id_, JobStatus.FAILED) is not JobStatus.FAILED:
            continue
        url = urls.if_valid(link)
        row = {"article_id": id_, "user_id": user_id, "error": None if url else NO_LINK}
        row["status"] = JobStatus.PENDING if url else JobStatus.FAILED
        (again if id_ in known else new).append(row)
        known[id_] = row["status"]
        if url:
            details = {"seeks_image": True} if id_ in seeks_image else {}
            jobs.append(NewJob("full_text", id_, user_id, urls.host_of(url), details))
    tx.insert_many(full_texts, new)
    tx.update_many(full_texts, again)
    queue.add(tx, jobs)
    return [id_ for id_, status in known.items() if status is JobStatus.PENDING]


def want_for_feeds(tx: Transaction, delivery: Delivery) -> None:
    """Ask for the new articles of feeds that have full text on.

    Apps get such an article once its text has come, or after a wait.
    """
    if delivery.cause.brings_history or not delivery.given:
        return
    chosen = tx.among(feeds.c.id, {offer.feed_id for offer in delivery.given})
    by_feed = {
        id_: list[Offer]() for id_ in tx.column(select(feeds.c.id).where(chosen, feeds.c.full_text))
    }
    if not by_feed:
        return
    for offer in delivery.whole:
        by_feed.get(offer.feed_id, []).append(offer)
    seeks_image = {job.subject_id for job in page_images.lookups(tx, delivery)}
    given, coming = set(delivery.given), defaultdict[int, set[int]](set)
    for offers in by_feed.values():
        newest = heapq.nlargest(NEWEST_AT_ONCE, offers, attrgetter("timeline_at", "article_id"))
        if ids := [offer.article_id for offer in newest if offer in given]:
            pending = want(tx, user_id := offers[0].user_id, ids, seeks_image)
            until = tx.now + LONGEST_HOLD
            marking.amend(tx, user_id, pending, shown_at=mark.arrived_at, arrived_at=until)
            coming[user_id].update(pending)
    delivery.awaiting_text = coming


def want_for_stars(tx: Transaction, user_id: int, ids: Collection[int]) -> None:
    """Keep the pages of new stars. Until then, a copy of the feed's body is safe from edits."""
    if global_settings.keeps_starred_pages(tx):
        want(tx, user_id, ids)
        own = select(article.html).where(article.id == text.article_id).scalar_subquery()
        lacking = tx.of_user(full_texts, user_id, ids) & (text.status != JobStatus.READY)
        tx.run(update(full_texts).where(lacking).values(star_html=own))


def forget(tx: Transaction, user_id: int, ids: Collection[int]) -> None:
    tx.run(delete(full_texts).where(tx.of_user(full_texts, user_id, ids)))
