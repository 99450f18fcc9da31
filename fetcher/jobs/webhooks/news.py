"""What a post has to tell by the time that it is sent, whoever receives it."""

import json
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from sqlalchemy import select

from models.base import expressions
from models.base.packing import unpack_ids
from models.database import Database, Transaction
from models.database.tables import marks
from models.features.digests import summaries, topics
from models.features.views.views import query_of_view
from models.features.webhooks import addresses, posts
from models.features.webhooks.addresses import Receiver
from models.features.webhooks.tables import Webhook
from models.jobs import queue
from models.jobs.queue import Job
from models.library.lists import articles
from models.library.lists.names import Names
from models.library.lists.selection import ArticleFilter, selection
from models.search.terms import Query, Tagged, tag_key

POSTS_IN_A_MESSAGE = 500
mark = marks.c


@dataclass(frozen=True)
class News:
    user_id: int
    event: str
    message_id: str  # the same at each try
    happened_at: datetime
    article_ids: list[int] = field(default_factory=list)
    tags: list[str] = field(default_factory=list)
    digest: summaries.Summary | None = None
    ranked: list[topics.Topic] = field(default_factory=list)  # the digest's topics
    other_jobs: list[int] = field(default_factory=list)  # whose articles it includes

    @property
    def is_empty(self) -> bool:
        return not (self.article_ids or self.ranked or self.event == posts.TEST)


def news_of(db: Database, target: Webhook, job: Job) -> News:
    """Load a post. One for people takes along those of its event that wait behind it."""
    details = json.loads(job.details)
    news = News(job.owner_id, posts.event_of(details), details["message_id"], job.created_at)
    if news.event == posts.TEST:
        return news
    if news.event == posts.DIGEST:
        return _digest(db, target, news, details["summary_id"])
    receiver = addresses.receiver_of(target.url)
    with db.read() as tx:
        waiting = queue.behind(tx, job, POSTS_IN_A_MESSAGE) if receiver is Receiver.SERVICE else ()
        behind = {other.id: json.loads(other.details) for other in waiting}
        alike = {id_: its for id_, its in behind.items() if posts.event_of(its) == news.event}
        ids = _still_wanted(tx, target, news.event, [details, *alike.values()])
    return replace(news, article_ids=ids, tags=details.get("tags", []), other_jobs=list(alike))


def _still_wanted(
    tx: Transaction, target: Webhook, event: str, parts: list[dict[str, Any]]
) -> list[int]:
    """Leave out what the user has lost or unstarred since, and marks outside the view."""
    wanted = ArticleFilter(starred=event == posts.STARRED or None, has_feed=event == posts.CREATED)
    if target.view_id and event in (posts.STARRED, posts.TAGGED):
        query = query_of_view(tx, target.user_id, target.view_id)
        wanted = replace(wanted, view_query=query)
        # With the view `tag:later`, a second tag must not send the article again.
        if event == posts.TAGGED and (named := _tags_wanted_by(tx, target.user_id, query)):
            parts = [p for p in parts if any(Tagged(tag_key(tag)) in named for tag in p["tags"])]
    ids = list(dict.fromkeys(id_ for part in parts for id_ in part["article_ids"]))
    chosen = selection(tx, target.user_id, wanted, among=ids).where(tx)
    present = set(tx.column(select(mark.article_id).where(*chosen)))
    return [id_ for id_ in ids if id_ in present]


def _tags_wanted_by(tx: Transaction, user_id: int, query: Query) -> set[Tagged]:
    tree = Names(tx, user_id).resolve(query)
    named = {leaf for leaf in expressions.leaves(tree) if isinstance(leaf, Tagged)}
    return named - set(expressions.excluded(tree))


def _digest(db: Database, target: Webhook, news: News, summary_id: int) -> News:
    if not (digest := summaries.with_id(db, news.user_id, summary_id)):
        return news
    ranked = topics.present(db, news.user_id, summary_id)
    if target.feed_ids is not None:
        chosen, ids = set(unpack_ids(target.feed_ids)), [n for t in ranked for n in t.article_ids]
        with db.read() as tx:
            feed_of = articles.feeds_of(tx, news.user_id, ids)
        ranked = _narrowed(ranked, {id_ for id_, feed_id in feed_of.items() if feed_id in chosen})
    return replace(news, digest=digest, ranked=ranked)


def _narrowed(ranked: list[topics.Topic], allowed: set[int]) -> list[topics.Topic]:
    """Keep only these articles. A topic that loses any loses what is said of it too."""
    kept = []
    for topic in ranked:
        ids = [id_ for id_ in topic.article_ids if id_ in allowed]
        is_whole = ids == topic.article_ids
        passages = [p for p in topic.passages if is_whole and allowed.issuperset(p[1])]
        if ids:  # a reason may name another feed
            kept.append(replace(topic, article_ids=ids, passages=passages, reasons=[]))
    return kept
