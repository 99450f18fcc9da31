"""Digests of a user's last day: asked for by the API, written by the worker."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import bindparam, delete, func, insert, select, update

from models.database import Database, Transaction
from models.database.backend import Condition, columns_for
from models.errors import NotFound, RateLimited, Unavailable
from models.reading.articles import BODIES
from models.reading.feeds import TITLE
from models.service import events
from models.tables import articles, feeds, marks, sources, summaries, users
from models.tables.reading import SummaryStatus

DAY = timedelta(hours=24)
MAX_ARTICLES = 100
MAX_EXCERPT = 1000
LEASE_MARGIN = timedelta(minutes=1)  # beyond both requests to the model
MAX_LEASES = 3
NO_MODEL = "No language model is set up. The operator can set FEEDLOOM_LLM_KEY or FEEDLOOM_LLM_URL."
NO_ARTICLES = "Your feeds have no articles from the last 24 hours."
summary, mark = summaries.c, marks.c


@dataclass(frozen=True)
class Summary:
    id: int
    user_id: int
    status: SummaryStatus
    content: str | None
    error: str | None
    article_count: int
    created_at: datetime


@dataclass(frozen=True)
class Clipping:
    """What the model is told of an article."""

    title: str
    feed: str
    date: datetime
    excerpt: str


COLUMNS = columns_for(Summary, summaries)


def _of_the_day(user_id: int, until: datetime) -> tuple[Condition, ...]:
    return mark.user_id == user_id, mark.timeline_at >= until - DAY, mark.feed_id.is_not(None)


def _newest_first(tx: Transaction, user_id: int) -> list[Summary]:
    theirs = select(*COLUMNS).where(summary.user_id == user_id)
    return tx.records(Summary, theirs.order_by(summary.id.desc()))


def latest(db: Database, user_id: int) -> Summary | None:
    with db.read() as tx:
        return next(iter(_newest_first(tx, user_id)), None)


def request(db: Database, user_id: int) -> Summary:
    """While one is pending, that one is the answer."""
    if not db.settings.has_model:
        raise Unavailable(NO_MODEL)
    with db.write() as tx:
        tx.lock_rows(users, [user_id])
        earlier = _newest_first(tx, user_id)
        if earlier and earlier[0].status is SummaryStatus.PENDING:
            return earlier[0]
        if not (count := tx.count(marks, *_of_the_day(user_id, tx.now))):
            raise NotFound(NO_ARTICLES)
        cap = tx.settings.summaries_per_day
        if len(earlier) >= cap and (again := earlier[cap - 1].created_at + DAY) > tx.now:
            wait = (again - tx.now).total_seconds()
            raise RateLimited(f"An account can ask for {cap:,} digests a day.", wait)
        old = (summary.user_id == user_id, summary.created_at <= tx.now - DAY)
        tx.run(delete(summaries).where(*old))
        new = insert(summaries).values(
            user_id=user_id,
            status=SummaryStatus.PENDING,
            article_count=min(count, MAX_ARTICLES),
            created_at=tx.now,
            due_at=tx.now,
            leases=0,
        )
        return tx.records(Summary, new.returning(*COLUMNS))[0]


_DUE = select(summary.id).where(summary.due_at <= bindparam("now", type_=summary.due_at.type))


def claim(db: Database, room: int) -> list[Summary]:
    with db.read() as tx:
        if not tx.run(_DUE, {"now": tx.now}).all():
            return []
    with db.write() as tx:
        due = _DUE.order_by(summary.due_at).limit(room).with_for_update(skip_locked=True)
        theirs = update(summaries).where(tx.among(summary.id, tx.column(due.params(now=tx.now))))
        died = "The worker stopped each time that it tried to write this digest."
        given_up = theirs.values(status=SummaryStatus.FAILED, error=died, due_at=None)
        tx.run(given_up.where(summary.leases >= MAX_LEASES))
        lease = timedelta(seconds=2 * tx.settings.llm_timeout_seconds) + LEASE_MARGIN
        leased = theirs.values(due_at=tx.now + lease, leases=summary.leases + 1)
        return tx.records(Summary, leased.where(summary.leases < MAX_LEASES).returning(*COLUMNS))


def clippings(db: Database, wanted: Summary) -> list[Clipping]:
    """Each feed's newest article, then each one's second newest, and so on."""
    newest_first = (mark.timeline_at.desc(), mark.article_id.desc())
    turn = func.row_number().over(partition_by=mark.feed_id, order_by=newest_first).label("turn")
    drawn = (
        select(mark.article_id, mark.feed_id, mark.timeline_at, turn)
        .where(*_of_the_day(wanted.user_id, wanted.created_at))
        .order_by(turn, *newest_first)
        .limit(MAX_ARTICLES)
        .subquery()
    )
    excerpt = func.substr(BODIES["description"], 1, MAX_EXCERPT)
    query = (
        select(articles.c.title, TITLE, drawn.c.timeline_at, excerpt)
        .join_from(drawn, articles, articles.c.id == drawn.c.article_id)
        .join(feeds, feeds.c.id == drawn.c.feed_id)
        .join(sources, sources.c.id == feeds.c.source_id)
        .order_by(drawn.c.turn, drawn.c.timeline_at.desc(), drawn.c.article_id.desc())
    )
    with db.read() as tx:
        return tx.records(Clipping, query)


def _settle(tx: Transaction, pending: Summary, **values: object) -> bool:
    theirs = (summary.id == pending.id, summary.status == SummaryStatus.PENDING)
    return bool(tx.run(update(summaries).where(*theirs).values(**values)).rowcount)


def finish(db: Database, pending: Summary, content: str, article_count: int) -> None:
    written = {"content": content, "article_count": article_count}
    with db.write() as tx:
        if _settle(tx, pending, status=SummaryStatus.READY, due_at=None, **written):
            events.record(tx, "summary_generated", pending.user_id, f"{article_count} articles")


def fail(db: Database, pending: Summary, reason: str) -> None:
    with db.write() as tx:
        _settle(tx, pending, status=SummaryStatus.FAILED, due_at=None, error=reason)


def hand_back(db: Database, pending: Summary) -> None:
    with db.write() as tx:
        _settle(tx, pending, due_at=tx.now, leases=summary.leases - 1)
