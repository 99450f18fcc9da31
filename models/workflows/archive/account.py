"""Importing what is neither a feed nor an article. A refusal is a `UserError`."""

import base64
import json
from collections.abc import Collection
from functools import partial

from sqlalchemy import insert, select, update

from models.base import urls
from models.base.errors import BadInput, Conflict
from models.base.packing import pack_ids
from models.base.text.characters import storable
from models.base.times import EPOCH
from models.database import Database, tables
from models.database.tables.job import SummaryStatus
from models.features.digests import summaries
from models.features.views import named_feeds, views
from models.features.webhooks import webhooks
from models.library.feeds import feeds
from models.library.lists.names import Names
from models.search.parsing import quotable
from models.search.terms import Query
from models.sources import blocklist
from models.workflows.archive import records
from models.workflows.following import subscriptions

LONGEST_NAME = 100  # characters of a title that a query repeats


def definition_of(view: records.View) -> views.Definition:
    return views.Definition(view.name, view.query, view.mark_read, view.star, view.add_tags)


def add_view(db: Database, user_id: int, wanted: records.View) -> tuple[int, bool]:
    """Add a view unless the user has it. Returns its ID, and whether it is new."""
    values, theirs = views.checked(definition_of(wanted)), views.listed(db, user_id)
    text = values.pop("query")
    with db.read() as tx:
        meaning = partial(Names(tx, user_id).resolve, but_for_ages=True)
        tree = meaning(Query(text, named_feeds.for_import(tx, user_id, text, wanted.feeds or {})))
        for view in theirs:
            is_alike = values == {name: getattr(view, name) for name in values} | {
                "add_tags": json.dumps(view.add_tags)
            }
            if is_alike and meaning(view.meaning) == tree:
                return view.id, False
    view_id = views.save(db, user_id, definition_of(wanted), url_keys=wanted.feeds).id
    if wanted.is_public:
        views.publish(db, user_id, view_id, True)
    return view_id, True


def for_its_feed(db: Database, user_id: int, rule: records.FeedRule) -> records.View:
    """The rule's view, narrowed to its feed."""
    url = urls.normalise(rule.url)
    with db.read() as tx:
        if not (feed_id := subscriptions.followed(tx, user_id, [url]).get(url)):
            raise Conflict("Its feed was left behind.")
        name = quotable(feeds.one(tx, user_id, feed_id).title[:LONGEST_NAME]) or "feed"
    named = {named_feeds.key_of(name): [urls.key_of(url).hex()]}
    query = f'feed:"{name}" {rule.view.query}'
    return rule.view.model_copy(update={"query": query, "feeds": named})


def make_private(db: Database, user_id: int, addresses: Collection[str]) -> None:
    """Feeds that the user follows already are about to get a private feed's articles."""
    if valid := [*filter(None, map(urls.if_valid, addresses))]:
        with db.write() as tx:
            tx.lock_rows(tables.users, [user_id])
            feeds.make_private(tx, user_id, subscriptions.followed(tx, user_id, valid).values())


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
