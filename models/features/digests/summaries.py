"""Asking for digests, and storing what the worker makes of them.

One job groups and ranks the articles. If a model is to write of them, a second job asks it, so a
slow model holds up no topics.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from datetime import datetime, timedelta

from sqlalchemy import delete, insert, or_, select, update

from models.accounts import throttle
from models.base import inputs
from models.base.errors import BadInput, Explanation, NotFound, RateLimited
from models.base.paging import MAX_FIRST
from models.base.reports import Topic as Ranked
from models.base.times import EPOCH, clamped
from models.database import Condition, Database, Transaction
from models.database.tables import jobs, users
from models.database.tables.job import JobStatus
from models.feature import features
from models.features.digests import topics
from models.features.digests.periods import Span
from models.features.digests.tables import Summary as Summary
from models.features.digests.tables import summaries
from models.features.views.views import query_of_view
from models.jobs import queue
from models.jobs.queue import Job, NewJob
from models.library.marks import arrival_times
from models.search.terms import Query
from models.system import events

DAY = timedelta(hours=24)
KEEP_READY, KEEP_FAILED, MOST_PENDING = 30, 5, 25
NO_MODEL = Explanation(
    "No language model is set up.", "The operator can set FEEDLOOM_LLM_KEY or FEEDLOOM_LLM_URL."
)
summary = summaries.c
_QUERY = select(*(column for column in summary if column is not summary.topics))


@dataclass(frozen=True)
class Wishes:
    """What a user tells the model."""

    instructions: str | None = None
    language: str | None = None


def _newest_first(
    tx: Transaction, user_id: int, *only: Condition, most: int | None = None
) -> list[Summary]:
    theirs = _QUERY.where(summary.user_id == user_id, *only)
    return tx.all_as(Summary, theirs.order_by(summary.id.desc()).limit(most))


def newest(db: Database, user_id: int, first: int, *only: Condition) -> list[Summary]:
    with db.read() as tx:
        return _newest_first(tx, user_id, *only, most=inputs.within("first", first, 1, MAX_FIRST))


def with_id(db: Database, user_id: int, summary_id: int) -> Summary | None:
    return next(iter(newest(db, user_id, 1, summary.id == summary_id)), None)


def newest_of_view(db: Database, user_id: int, view_id: int | None) -> Summary | None:
    return next(iter(newest(db, user_id, 1, summary.view_id == view_id)), None)


def span_of(
    tx: Transaction, user_id: int, view_id: int | None, since: datetime, until: datetime
) -> Span:
    query = None if view_id is None else query_of_view(tx, user_id, view_id)
    return Span(user_id, query, since, until)


def count_newer(db: Database, digest: Summary) -> int:
    """Count the articles that have come since a digest's period ended."""
    with db.read() as tx:
        since = digest.until or digest.created_at
        return span_of(tx, digest.user_id, digest.view_id, since, tx.now).count(tx)


def request(
    db: Database,
    user_id: int,
    view_id: int | None = None,
    since: datetime | None = None,
    until: datetime | None = None,
    with_model: bool = True,
    send: bool = True,
) -> Summary:
    """Queue a digest, or return the one that is pending for the same request."""
    uses_model = with_model and db.settings.has_model
    is_alike = [summary.view_id == view_id, summary.uses_model == uses_model]
    is_alike += [summary[k] == time for k, time in (("since", since), ("until", until)) if time]
    arrival_times.time_the_committed(db)  # so that the digest covers all that the user can see
    with db.read() as tx:
        end = clamped(until or tx.now, tx.now)
        span = span_of(tx, user_id, view_id, max(EPOCH, since or end - DAY), end)
        if span.since >= span.until:
            raise BadInput("since", "must be in the past, and before until.")
        count = span.count(tx)
    throttle.DIGESTS.spend(db, str(user_id))
    with db.write_for(user_id) as tx:
        for pending in _newest_first(tx, user_id, summary.status == JobStatus.PENDING, *is_alike):
            is_same = since or (pending.until and pending.since == pending.until - DAY)
            if is_same and (not send or _is_to_be_sent(tx, pending)):
                return pending
        if not count:
            whose = "Your feeds have" if view_id is None else "This view has"
            when = "that period" if since or until else "the last 24 hours"
            raise NotFound(f"{whose} no articles from {when}.")
        if uses_model and (wait := wait_for_model(tx, user_id)):
            raise RateLimited("The model has used up this account's allowance for the day.", wait)
        if len(_newest_first(tx, user_id, summary.status == JobStatus.PENDING)) >= MOST_PENDING:
            raise RateLimited("Too many digests are waiting for the worker.", 60)
        return add(tx, span, view_id, count, Wishes() if uses_model else None, send)


def _is_to_be_sent(tx: Transaction, pending: Summary) -> bool:
    its = (queue.about(kind, pending.id, pending.user_id) for kind in ("summary", "summary_text"))
    details = tx.value(select(jobs.c.details).where(or_(*its)))
    return bool(json.loads(details or "{}").get("send", True))


def wait_for_model(tx: Transaction, user_id: int) -> float:
    """Return the seconds until the model may write for a user again. Failures do not count."""
    counted = (summary.uses_model, summary.status != JobStatus.FAILED)
    recent = _newest_first(tx, user_id, *counted, summary.created_at > tx.now - DAY)
    cap = tx.settings.summaries_per_day
    return (recent[cap - 1].created_at + DAY - tx.now).total_seconds() if recent[cap - 1 :] else 0


def add(
    tx: Transaction,
    span: Span,
    view_id: int | None,
    count: int,
    wishes: Wishes | None,
    send: bool = True,
) -> Summary:
    """Queue a digest, and forget the user's oldest. Without `wishes`, no model writes of it."""
    tx.assert_rows_locked(users, [span.user_id])
    earlier = _newest_first(tx, span.user_id)
    written, plain = (
        [old for old in earlier if old.status is JobStatus.READY and old.uses_model is uses]
        for uses in (True, False)
    )
    failed = [old for old in earlier if old.status is JobStatus.FAILED]
    most = max(KEEP_READY, tx.settings.summaries_per_day)
    gone = [old.id for old in written[most:] + plain[KEEP_READY:] + failed[KEEP_FAILED:]]
    tx.run(delete(summaries).where(tx.among(summary.id, gone)))
    new = insert(summaries).values(
        user_id=span.user_id, view_id=view_id, since=span.since, until=span.until, created_at=tx.now
    )
    new = new.values(status=JobStatus.PENDING, article_count=count, uses_model=bool(wishes))
    [pending] = tx.all_as(Summary, new.returning(summaries))
    details = (
        {"query": span.query.text, "named_feeds": span.query.named_feeds} if span.query else {}
    )
    _queue(
        tx,
        "summary",
        pending.id,
        span.user_id,
        details | asdict(wishes or Wishes()) | {"send": send},
    )
    return pending


def _queue(
    tx: Transaction, kind: str, id_: int, user_id: int, details: Mapping[str, object]
) -> None:
    queue.add(tx, [NewJob(kind, id_, user_id, f"{kind} {id_}", details, queue.AWAITED)])


def span_for(db: Database, job: Job) -> Span | None:
    """Return what a job is to group, or None if its digest has gone."""
    if not (digest := with_id(db, job.owner_id, job.subject_id)):
        return None
    details, until = json.loads(job.details), digest.until or digest.created_at
    query = Query(details["query"], details.get("named_feeds")) if details.get("query") else None
    return Span(job.owner_id, query, digest.since or until - DAY, until)


def store_topics(
    tx: Transaction, job: Job, ranked: Sequence[Ranked], headlines: str, left_out: int
) -> None:
    """Store a digest's topics. Where no model is to write, `headlines` are its content."""
    for digest in _newest_first(tx, job.owner_id, summary.id == job.subject_id):
        before = (summary.view_id == digest.view_id, summary.id < digest.id)
        earlier = [
            topics.stored(tx, old.id) for old in _newest_first(tx, job.owner_id, *before, most=1)
        ]
        placed = topics.placed(ranked, next(iter(earlier), []))
        count = sum(len(topic.article_ids) for topic in placed)
        _amend(tx, job, topics=topics.packed(placed), article_count=count, left_out_count=left_out)
        if digest.uses_model and placed:
            _queue(tx, "summary_text", digest.id, job.owner_id, json.loads(job.details))
        else:
            finish(tx, job, content=headlines, uses_model=False)


def store_text(
    tx: Transaction, job: Job, written: Sequence[topics.Topic], content: str, is_cut_off: bool
) -> None:
    """Store the model's text, also in the view's digests that were made while it wrote."""
    finish(tx, job, topics=topics.packed(written), content=content, is_cut_off=is_cut_off)
    for digest in _newest_first(tx, job.owner_id, summary.id == job.subject_id):
        after = (summary.view_id == digest.view_id, summary.id > digest.id, ~summary.uses_model)
        for later in _newest_first(tx, job.owner_id, *after, summary.status == JobStatus.READY):
            packed = topics.packed(topics.with_text_of(topics.stored(tx, later.id), written))
            tx.run(update(summaries).values(topics=packed).where(summary.id == later.id))


def finish(tx: Transaction, job: Job, **columns: object) -> None:
    for count in _amend(tx, job, status=JobStatus.READY, error=None, **columns):
        events.record(tx, "summary_generated", job.owner_id, f"{count} articles")
    _send_on(tx, job)


def _send_on(tx: Transaction, job: Job) -> None:
    if json.loads(job.details).get("send"):
        for digest in _newest_first(tx, job.owner_id, summary.id == job.subject_id):
            for feature in features():
                feature.on_digest(tx, digest.user_id, digest.id, digest.view_id)


def note_failure(tx: Transaction, job: Job, reason: str, is_last: bool) -> None:
    _amend(tx, job, status=JobStatus.FAILED if is_last else JobStatus.PENDING, error=reason)
    if is_last and job.kind == "summary_text":  # the topics stand
        _send_on(tx, job)


def _amend(tx: Transaction, job: Job, **columns: object) -> list[int]:
    changed = update(summaries).values(columns).where(summary.id == job.subject_id)
    return tx.column(changed.returning(summary.article_count))


def forget_view(tx: Transaction, user_id: int, view_id: int) -> None:
    tx.run(delete(summaries).where(summary.user_id == user_id, summary.view_id == view_id))


def fail_forgotten(tx: Transaction) -> None:
    """End the digests whose jobs have expired while no worker ran."""
    is_stuck = (summary.status == JobStatus.PENDING, summary.created_at < tx.now - queue.KEEP_FOR)
    failed = update(summaries).values(status=JobStatus.FAILED, error="No worker took it in time.")
    tx.run(failed.where(*is_stuck))
