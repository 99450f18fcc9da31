"""Asking for articles' full text, and reading it. `full_text_results` stores what the worker finds.

Each user has a request of their own, so nobody is shown a page that was read for someone else
earlier, or with someone else's secrets.
"""

import heapq
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import case, delete, exists, func, select, update

from models.articles.drafts import Row
from models.base import urls
from models.base.errors import NotFound
from models.database import Database, Transaction
from models.database.backend import Condition, columns_for
from models.database.tables import (
    articles,
    feeds,
    full_texts,
    marks,
    page_texts,
    users,
)
from models.database.tables.job import JobStatus
from models.features.pictures import kept_pictures
from models.jobs import queue
from models.jobs.queue import NewJob
from models.library.lists.articles import Article
from models.library.marks.offers import Offer
from models.system import change_log

NEWEST_AT_ONCE = 50  # of what a feed gets in one go, which may be years of articles
LONGEST_HOLD = timedelta(minutes=10)
NO_LINK = "The article has no link to a web page."
article, mark, page, text = articles.c, marks.c, page_texts.c, full_texts.c
_WITH_PAGES = full_texts.outerjoin(page_texts, page.id == text.page_id)
AWAITS_RULES = (  # of a mark whose user's rules run again when its full text comes
    exists()
    .where(text.article_id == mark.article_id, text.user_id == mark.user_id)
    .where(text.matched_views.is_not(None))
    .correlate(marks)
)


@dataclass(frozen=True)
class FullText:
    article_id: int
    status: JobStatus
    error: str | None


def of_user(tx: Transaction, user_id: int, ids: Collection[int]) -> Condition:
    """The user's requests for these articles."""
    return (tx.unindexed(text.user_id) == user_id) & tx.among(text.article_id, ids)


def _asked_for(tx: Transaction, rows: Sequence[Article]) -> Condition:
    return of_user(tx, rows[0].user_id, [row.id for row in rows if row.wants_full_text])


def states(db: Database, rows: Sequence[Article]) -> dict[int, FullText]:
    """How the user's requests stand, for those of the articles that have one."""
    if not any(row.wants_full_text for row in rows):
        return {}
    with db.read() as tx:
        query = select(*columns_for(FullText, full_texts)).where(_asked_for(tx, rows))
        return {state.article_id: state for state in tx.all_as(FullText, query)}


def column(db: Database, rows: Sequence[Article], name: str) -> dict[int, str]:
    """The `html` or `content` of the full texts that are ready."""
    if not any(row.wants_full_text for row in rows):
        return {}
    ready = select(text.article_id, page[name]).where(page.id == text.page_id)
    with db.read() as tx:
        return tx.pairs(ready.where(_asked_for(tx, rows)))


def bodies(db: Database, rows: Sequence[Article]) -> dict[int, str]:
    """The full text where it was asked for. For a star that has none, the body that it kept."""
    if not any(row.wants_full_text for row in rows):
        return {}
    with db.read() as tx:
        is_starred = tx.among(text.article_id, [row.id for row in rows if row.starred])
        body = func.coalesce(page.html, case((is_starred, text.star_html)))
        query = select(text.article_id, body).select_from(_WITH_PAGES).where(_asked_for(tx, rows))
        return {id_: html for id_, html in tx.rows(query) if html is not None}


def ask(db: Database, user_id: int, article_id: int) -> None:
    """Ask for a full text that a person is waiting for. A failed one is tried again."""
    with db.write() as tx:
        tx.lock_rows(users, [user_id])
        if not tx.count(marks, mark.article_id == article_id, mark.user_id == user_id):
            raise NotFound("You have no article with this id.")
        if not queue.holds(tx, "full_text", article_id, user_id):  # its job may have expired
            is_pending = of_user(tx, user_id, [article_id]) & (text.status == JobStatus.PENDING)
            tx.run(update(full_texts).where(is_pending).values(status=JobStatus.FAILED))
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
    theirs = (tx.unindexed(mark.user_id) == user_id, tx.among(mark.article_id, ids))
    tx.run(update(marks).where(*theirs).values(wants_full_text=True))
    known = tx.pairs(select(text.article_id, text.status).where(of_user(tx, user_id, ids)))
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


def want_for_feeds(
    tx: Transaction, given: Collection[Offer], seeks_image: Collection[int] = ()
) -> dict[int, set[int]]:
    """Ask for the new articles of feeds that have it on. Returns, by user, those that are to come.

    Apps get such an article once its text has come, or after a wait.
    """
    chosen = select(feeds.c.id).where(tx.among(feeds.c.id, {offer.feed_id for offer in given}))
    feed_ids = set(tx.column(chosen.where(feeds.c.full_text))) if given else ()
    by_feed, coming = defaultdict(list), defaultdict[int, set[int]](set)
    for offer in given:
        if offer.feed_id in feed_ids:
            by_feed[offer.user_id, offer.feed_id].append((offer.timeline_at, offer.article_id))
    for (user_id, _), dated in by_feed.items():
        newest = [id_ for _, id_ in heapq.nlargest(NEWEST_AT_ONCE, dated)]
        pending = want(tx, user_id, newest, seeks_image)
        held = update(marks).values(shown_at=mark.arrived_at, arrived_at=tx.now + LONGEST_HOLD)
        tx.run(
            held.where(tx.unindexed(mark.user_id) == user_id, tx.among(mark.article_id, pending))
        )
        coming[user_id].update(pending)
    return coming


def want_for_stars(tx: Transaction, user_id: int, ids: Collection[int]) -> None:
    """Keep the pages of new stars. The pictures follow once it is known which body has them."""
    if ids and kept_pictures.is_on(tx):
        coming = want(tx, user_id, ids)
        # Until there is a full text, a copy of the feed's body stands in for it, safe from edits.
        own = select(article.html).where(article.id == text.article_id).scalar_subquery()
        lacking = update(full_texts).where(of_user(tx, user_id, ids), text.page_id.is_(None))
        tx.run(lacking.values(star_html=own))
        for article_id in set(ids).difference(coming):
            kept_pictures.keep(tx, user_id, article_id)


def forget(tx: Transaction, removed: Iterable[Collection[int]]) -> None:
    """Delete the requests of marks that are gone for good, given as pairs of user and article."""
    by_user = defaultdict(list)
    for user_id, article_id in removed:
        by_user[user_id].append(article_id)
    is_held = exists().where(mark.article_id == text.article_id, mark.user_id == text.user_id)
    for user_id, ids in by_user.items():
        tx.run(delete(full_texts).where(of_user(tx, user_id, ids), ~is_held))
