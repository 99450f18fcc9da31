"""Queuing the posts that tell webhooks of new articles."""

import json
import secrets
from functools import cache

from sqlalchemy import select

from models.base.batches import batched
from models.base.packing import unpack_ids
from models.database import Transaction
from models.database.tables import feeds, jobs
from models.features.webhooks.tables import webhooks
from models.jobs import queue
from models.jobs.queue import NewJob
from models.library.marks.delivery import Delivery, by_feed

ARTICLES_IN_A_POST = 20
_LISTENING = (
    select(webhooks.c.id, webhooks.c.user_id, webhooks.c.feed_ids, webhooks.c.view_id, feeds.c.id)
    .join_from(feeds, webhooks, webhooks.c.user_id == feeds.c.user_id)
    .where(~webhooks.c.is_off)
)


def webhook_key(webhook_id: int) -> str:
    return f"webhook {webhook_id}"


def post_job(webhook_id: int, user_id: int, **details: object) -> NewJob:
    details["message_id"] = f"msg_{secrets.token_hex(16)}"
    return NewJob("webhook", webhook_id, user_id, webhook_key(webhook_id), details)


def queue_posts(tx: Transaction, delivery: Delivery, *, only_alerts: bool = False) -> None:
    """Post new articles to their users' webhooks. An alert is a webhook that has a view."""
    if not delivery.cause.brings_news:
        return
    news, in_view, posts = by_feed(delivery.given), cache(delivery.in_view), []
    listening = tx.rows(_LISTENING.where(tx.among(feeds.c.id, news))) if news else ()
    for webhook_id, user_id, chosen, view_id, feed_id in listening:
        if (view_id or not only_alerts) and (chosen is None or feed_id in unpack_ids(chosen)):
            ids = [n for n in news[feed_id] if not view_id or n in in_view(user_id, view_id)]
            for part in batched(ids, ARTICLES_IN_A_POST):
                posts.append(post_job(webhook_id, user_id, article_ids=part))
    queue.add(tx, posts)


def unposted(tx: Transaction) -> set[tuple[int, int]]:
    """The pairs of user and article that some webhook has yet to be sent."""
    waiting = tx.rows(select(jobs.c.owner_id, jobs.c.details).where(jobs.c.kind == "webhook"))
    return {
        (user_id, article_id)
        for user_id, details in waiting
        for article_id in json.loads(details).get("article_ids", ())
    }
