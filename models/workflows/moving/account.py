"""Importing what is neither a feed nor an article. A refusal is a `UserError`."""

import base64
import json
from collections import Counter
from collections.abc import Sequence

from sqlalchemy import insert, select, update

from models import summaries, views, webhooks
from models.articles.queries.parsing import quotable
from models.articles.search import name_key
from models.base import inputs, urls
from models.base.errors import BadInput, Conflict
from models.base.packing import pack_ids
from models.base.text.characters import storable
from models.base.times import EPOCH
from models.database import Database, tables
from models.database.tables.job import SummaryStatus
from models.feeds import feeds, lists, subscriptions
from models.sources import blocklist
from models.workflows.moving import records


def add_view(db: Database, user_id: int, wanted: records.View) -> tuple[int, bool]:
    """Returns its ID, and whether it is new."""
    definition = views.Definition(
        wanted.name, wanted.query, wanted.mark_read, wanted.star, wanted.add_tags
    )
    values = views.checked(definition)
    for one in views.listed(db, user_id):
        if values == {name: getattr(one, name) for name in values} | {
            "add_tags": json.dumps(one.add_tags)
        }:
            return one.id, False
    view_id = views.save(db, user_id, definition).id
    if wanted.is_public:
        views.publish(db, user_id, view_id, True)
    return view_id, True


def feed_terms(db: Database, user_id: int, coming: Sequence[lists.Listed]) -> dict[str, str]:
    """By URL, the term of a query that will name one of these feeds and no other, if any does."""
    feed = tables.feeds.c
    valid = {one.url: url for one in coming if (url := urls.if_valid(one.url))}
    shown = select(feed.id, feeds.TITLE).select_from(feeds.JOINED).where(feed.user_id == user_id)
    with db.read() as tx:
        feed_at = subscriptions.followed(tx, user_id, set(valid.values()))
        titles: dict[int | str, str] = dict(tx.pairs(shown))
    which: dict[str, int | str] = {given: feed_at.get(url, url) for given, url in valid.items()}
    for one in coming:
        if one.url in which:
            titles.setdefault(which[one.url], inputs.shortened(one.title) or "")
    keys = Counter(map(name_key, titles.values()))
    names = {url: quotable(titles[one]) for url, one in which.items()}
    return {
        url: f'feed:"{name}"' for url, name in names.items() if name and keys[name_key(name)] == 1
    }


def add_webhook(db: Database, user_id: int, wanted: records.Webhook, view_id: int | None) -> bool:
    """With the secret that its receiver knows. Returns whether it is new."""
    url, hook = urls.normalise(wanted.url), tables.webhooks.c
    if wanted.view is not None and view_id is None:
        raise Conflict("Its view was left behind.")
    if not _is_secret(wanted.secret):
        raise BadInput("secret", f"must be {webhooks.SECRET_PREFIX} and then base64.")
    with db.write() as tx:
        tx.lock_rows(tables.users, [user_id])
        theirs = tx.column(select(hook.secret).where(hook.user_id == user_id))
        if wanted.secret in theirs:
            return False
        if len(theirs) >= webhooks.MAX_WEBHOOKS:
            raise Conflict(f"An account can have {webhooks.MAX_WEBHOOKS} webhooks.")
        blocklist.load(tx).refuse(url)
        feed_ids = None
        if wanted.feeds is not None:
            addresses = [*filter(None, map(urls.if_valid, wanted.feeds))]
            found = subscriptions.followed(tx, user_id, addresses).values()
            feed_ids = pack_ids(sorted(set(found)) or [0])  # as when its last feed is removed
        row = {"url": url, "secret": wanted.secret, "feed_ids": feed_ids, "view_id": view_id}
        tx.run(insert(tables.webhooks).values(user_id=user_id, is_off=not wanted.enabled, **row))
    return True


def _is_secret(text: str) -> bool:
    try:
        key = base64.b64decode(text.removeprefix(webhooks.SECRET_PREFIX), validate=True)
    except ValueError:
        return False
    return text.startswith(webhooks.SECRET_PREFIX) and 0 < len(key) <= 64


def add_digest(db: Database, user_id: int, wanted: records.Digest) -> None:
    digest = tables.summaries.c
    with db.write() as tx:
        tx.lock_rows(tables.users, [user_id])
        content, theirs = storable(wanted.content), digest.user_id == user_id
        if tx.count(tables.summaries, theirs, digest.content == content):
            return
        most = max(summaries.KEEP_WRITTEN, tx.settings.summaries_per_day) + 1
        if tx.count(tables.summaries, theirs, digest.status == SummaryStatus.READY) >= most:
            raise Conflict("The account has as many digests as are kept.")
        new = insert(tables.summaries).values(
            user_id=user_id,
            status=SummaryStatus.READY,
            content=content,
            article_count=wanted.article_count,
            is_cut_off=wanted.is_cut_off,
            created_at=max(EPOCH, min(wanted.created_at, tx.now)),
        )
        tx.run(new)


def set_preferences(db: Database, user_id: int, wanted: records.Preferences) -> None:
    with db.write() as tx:
        theirs = update(tables.users).where(tables.users.c.id == user_id)
        tx.run(theirs.values(fold_copies=wanted.fold_copies))
