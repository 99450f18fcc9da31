"""Digests of a user's last day: asked for by the API, written by the worker."""

import json
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import delete, func, insert, select, update

from models.articles import texts
from models.base import inputs
from models.base.errors import Explanation, NotFound, RateLimited, Unavailable
from models.base.paging import MAX_FIRST
from models.database import AnySelect, Condition, Database, Transaction
from models.database.tables import articles, feeds, marks, sources, users
from models.database.tables.job import JobStatus
from models.features.digests.tables import Summary as Summary
from models.features.digests.tables import summaries
from models.features.views.views import query_of_view
from models.jobs import queue
from models.jobs.queue import Job, NewJob
from models.library.feeds.feeds import TITLE
from models.library.lists.selection import ArticleFilter, selection
from models.search.terms import Query
from models.system import events

DAY = timedelta(hours=24)
MAX_ARTICLES = 100
MAX_EXCERPT = 1000
KEEP_WRITTEN, KEEP_FAILED = 30, 5
NO_MODEL = Explanation(
    "No language model is set up.", "The operator can set FEEDLOOM_LLM_KEY or FEEDLOOM_LLM_URL."
)
NO_ARTICLES = "Your feeds have no articles from the last 24 hours."
NONE_IN_VIEW = "This view has no articles from the last 24 hours."
summary, mark = summaries.c, marks.c


@dataclass(frozen=True)
class Excerpt:
    """What the model is told of an article."""

    title: str
    feed: str
    date: datetime
    text: str


def _of_the_day(
    tx: Transaction, user_id: int, until: datetime, query: Query | None
) -> list[Condition]:
    fold = tx.value(select(users.c.fold_copies).where(users.c.id == user_id))
    chosen = selection(tx, user_id, ArticleFilter(since=until - DAY, view_query=query, fold=fold))
    return [*chosen.where_by_user(tx), mark.feed_id.is_not(None)]


def _newest_first(tx: Transaction, user_id: int) -> list[Summary]:
    theirs = select(summaries).where(summary.user_id == user_id)
    return tx.all_as(Summary, theirs.order_by(summary.id.desc()))


def newest(db: Database, user_id: int, first: int) -> list[Summary]:
    with db.read() as tx:
        return _newest_first(tx, user_id)[: inputs.within("first", first, 1, MAX_FIRST)]


def request(db: Database, user_id: int, view_id: int | None = None) -> Summary:
    """Queue a digest for the user, or return the digest that is pending already."""
    if not db.settings.has_model:
        raise Unavailable(NO_MODEL)
    with db.read() as tx:
        query = None if view_id is None else query_of_view(tx, user_id, view_id)
        count = tx.count(marks, *_of_the_day(tx, user_id, tx.now, query))
    with db.write_for(user_id) as tx:
        earlier = _newest_first(tx, user_id)
        if earlier and earlier[0].status is JobStatus.PENDING:
            return earlier[0]
        if not count:
            raise NotFound(NONE_IN_VIEW if query else NO_ARTICLES)
        cap = tx.settings.summaries_per_day
        written = [digest for digest in earlier if digest.status is JobStatus.READY]
        if len(written) >= cap and (again := written[cap - 1].created_at + DAY) > tx.now:
            wait = (again - tx.now).total_seconds()
            raise RateLimited(f"An account can ask for {cap:,} digests a day.", wait)
        failed = [digest for digest in earlier if digest.status is JobStatus.FAILED]
        old = written[max(cap, KEEP_WRITTEN) :] + failed[KEEP_FAILED:]
        tx.run(delete(summaries).where(tx.among(summary.id, [digest.id for digest in old])))
        new = insert(summaries).values(user_id=user_id, status=JobStatus.PENDING, created_at=tx.now)
        new = new.values(article_count=min(count, MAX_ARTICLES))
        [pending] = tx.all_as(Summary, new.returning(summaries))
        key = f"summary {pending.id}"
        details = {"query": query.text, "named_feeds": query.named_feeds} if query else {}
        queue.add(tx, [NewJob("summary", pending.id, user_id, key, details, queue.AWAITED)])
        return pending


def excerpts(db: Database, job: Job) -> list[Excerpt]:
    details = json.loads(job.details)
    query = Query(details["query"], details.get("named_feeds")) if details.get("query") else None
    with db.read() as tx:
        rows = tx.rows(_drawn(_of_the_day(tx, job.owner_id, job.created_at, query)))
    return [
        Excerpt(row.title, row.feed, row.timeline_at, texts.description_of(row)[:MAX_EXCERPT])
        for row in rows
    ]


def _drawn(conditions: list[Condition]) -> AnySelect:
    """Select articles fairly: each feed's newest, then each feed's second newest, and so on."""
    newest_first = (mark.timeline_at.desc(), mark.article_id.desc())
    turn = func.row_number().over(partition_by=mark.feed_id, order_by=newest_first).label("turn")
    drawn = (
        select(mark.article_id, mark.feed_id, mark.timeline_at, turn)
        .where(*conditions)
        .order_by(turn, *newest_first)
        .limit(MAX_ARTICLES)
        .subquery()
    )
    return (
        select(articles.c.title, TITLE.label("feed"), drawn.c.timeline_at, *texts.DESCRIPTION)
        .join_from(drawn, articles, articles.c.id == drawn.c.article_id)
        .join(feeds, feeds.c.id == drawn.c.feed_id)
        .join(sources, sources.c.id == feeds.c.source_id)
        .order_by(drawn.c.turn, drawn.c.timeline_at.desc(), drawn.c.article_id.desc())
    )


def finish(tx: Transaction, job: Job, article_count: int, **written: object) -> None:
    ready = update(summaries).values(status=JobStatus.READY, article_count=article_count)
    if tx.run(ready.values(written).where(summary.id == job.subject_id)).rowcount:
        events.record(tx, "summary_generated", job.owner_id, f"{article_count} articles")


def fail(tx: Transaction, job: Job, reason: str) -> None:
    failed = update(summaries).values(status=JobStatus.FAILED, error=reason)
    tx.run(failed.where(summary.id == job.subject_id))
