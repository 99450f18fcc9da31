"""Queuing the posts that webhooks' triggers call for.

A post is a job. Its details hold its `event`, which an arrival leaves out, and what it is about.
"""

import json
import secrets
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import timedelta
from functools import cache
from typing import Any

from sqlalchemy import select

from models.base.batches import batched, grouped
from models.base.packing import unpack_ids
from models.database import AnyRow, AnySelect, Transaction
from models.database.tables import feeds, jobs, marks
from models.features.webhooks.addresses import Receiver, receiver_of
from models.features.webhooks.tables import Trigger, webhooks
from models.jobs import queue
from models.jobs.queue import NewJob
from models.library.marks.delivery import Delivery, by_feed

CREATED, STARRED, TAGGED, SENT = (f"articles.{n}" for n in ("created", "starred", "tagged", "sent"))
DIGEST, TEST = "digest.finished", "webhook.test"
ARTICLES_IN_A_POST = 20
# A message for people waits until nothing more has come for a moment, but not without end.
QUIET, LONGEST_GATHERING = timedelta(seconds=5), timedelta(minutes=2)
webhook = webhooks.c


@cache
def _listening(trigger: Trigger) -> AnySelect:
    hooks = select(*webhook["id", "user_id", "url", "feed_ids", "view_id"])
    return hooks.where(~webhook.is_off, webhook.triggers.contains(trigger.value))


_BY_FEED = (
    _listening(Trigger.ARRIVED)
    .add_columns(feeds.c.id.label("feed_id"))
    .where(feeds.c.user_id == webhook.user_id)
)


def webhook_key(webhook_id: int) -> str:
    return f"webhook {webhook_id}"


def post_job(webhook_id: int, user_id: int, **details: object) -> NewJob:
    details["message_id"] = f"msg_{secrets.token_hex(16)}"
    return NewJob("webhook", webhook_id, user_id, webhook_key(webhook_id), details)


def event_of(details: Mapping[str, Any]) -> str:
    return str(details.get("event") or (CREATED if "article_ids" in details else TEST))


def _covers(hook: AnyRow, feed_id: int | None) -> bool:
    return hook.feed_ids is None or feed_id in unpack_ids(hook.feed_ids)


def _posts(hook: AnyRow, ids: Sequence[int], **details: object) -> Iterator[NewJob]:
    """A read-later service takes one link at a time, so that a retry saves none twice."""
    receiver = receiver_of(hook.url)
    for part in batched(ids, 1 if receiver is Receiver.READ_LATER else ARTICLES_IN_A_POST):
        post = post_job(hook.id, hook.user_id, article_ids=part, **details)
        yield replace(post, delay=QUIET) if receiver is Receiver.SERVICE else post


def _add(tx: Transaction, posts: Sequence[NewJob]) -> None:
    if gathering := {post.key for post in posts if post.delay}:
        queue.put_off(tx, gathering, QUIET, LONGEST_GATHERING)
    queue.add(tx, posts)


def of_arrivals(tx: Transaction, delivery: Delivery, *, only_alerts: bool = False) -> None:
    """Post new articles to their users' webhooks. An alert is a webhook that has a view."""
    if not delivery.cause.brings_news:
        return
    news, in_view, posts = by_feed(delivery.given), cache(delivery.in_view), list[NewJob]()
    for hook in tx.rows(_BY_FEED.where(tx.among(feeds.c.id, news))) if news else ():
        if (hook.view_id or not only_alerts) and _covers(hook, hook.feed_id):
            ids = news[hook.feed_id]
            if hook.view_id:
                ids = [id_ for id_ in ids if id_ in in_view(hook.user_id, hook.view_id)]
            posts += _posts(hook, ids)
    _add(tx, posts)


def of_marks(tx: Transaction, user_id: int, ids: Collection[int], tags: Sequence[str]) -> None:
    """Post articles that have got a star, or else these tags. Views are asked on sending."""
    trigger, event = (Trigger.TAGGED, TAGGED) if tags else (Trigger.STARRED, STARRED)
    if hooks := tx.rows(_listening(trigger).where(webhook.user_id == user_id)):
        theirs = select(*marks.c["feed_id", "article_id"]).where(tx.of_user(marks, user_id, ids))
        posts = [
            post
            for feed_id, of_feed in grouped(tx.rows(theirs.order_by(marks.c.article_id))).items()
            for hook in hooks
            if _covers(hook, feed_id)
            for post in _posts(hook, of_feed, event=event, tags=tags)
        ]
        _add(tx, posts)


def of_digest(tx: Transaction, user_id: int, summary_id: int, view_id: int | None) -> None:
    """Post a digest. A webhook that has a view gets only that view's digests."""
    hooks = tx.rows(_listening(Trigger.DIGEST).where(webhook.user_id == user_id))
    wanting = [hook.id for hook in hooks if hook.view_id in (None, view_id)]
    queue.add(tx, [post_job(id_, user_id, event=DIGEST, summary_id=summary_id) for id_ in wanting])


def unposted(tx: Transaction) -> set[tuple[int, int]]:
    """The pairs of user and article that some webhook has yet to be sent."""
    waiting = tx.rows(select(jobs.c.owner_id, jobs.c.details).where(jobs.c.kind == "webhook"))
    return {
        (user_id, article_id)
        for user_id, details in waiting
        for article_id in json.loads(details).get("article_ids", ())
    }
