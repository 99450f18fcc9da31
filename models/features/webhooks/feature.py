"""A webhook's line in an archive, with the secret that its receiver knows, and the hooks."""

import base64
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Literal

from sqlalchemy import select

from models.base.errors import BadInput, Conflict
from models.base.packing import pack_ids, unpack_ids
from models.base.records import AccountRecord, Short
from models.database import Database
from models.feature import AccountRecords, Feature, Importing
from models.features.webhooks import addresses, posts
from models.features.webhooks.tables import Trigger, webhooks
from models.features.webhooks.webhooks import (
    SECRET_PREFIX,
    follow_merge,
    insert_row,
    lose_view,
    spelt,
)
from models.library.feeds import feeds
from models.sources.addresses import name_in

webhook = webhooks.c


class Webhook(AccountRecord):
    type: Literal["webhook"] = "webhook"
    url: Short
    secret: Short
    feeds: list[Short] | None = None
    view: int | None = None
    enabled: bool = True
    name: Short | None = None
    triggers: tuple[Trigger, ...] = (Trigger.ARRIVED,)
    lost_view: bool = False


def _export(db: Database, user_id: int, url_of: Mapping[int, str]) -> Iterator[Webhook]:
    rows = db.rows(select(webhooks).where(webhook.user_id == user_id).order_by(webhook.id))
    for row in rows:
        chosen = row.feed_ids and [url_of[n] for n in unpack_ids(row.feed_ids) if n in url_of]
        yield Webhook(
            url=row.url,
            secret=row.secret,
            feeds=chosen,
            view=row.view_id,
            enabled=not row.is_off,
            name=row.name,
            triggers=row.triggers.split(),
            lost_view=row.has_lost_view,
        )


def _restore(into: Importing, record: Webhook) -> str | None:
    url, user_id, view_id = addresses.normalise(record.url), into.user_id, None
    if record.view is not None and not (view_id := into.view_ids.get(record.view)):
        raise Conflict("Its view was left behind.")
    if not _is_secret(record.secret):
        raise BadInput("secret", f"must be {SECRET_PREFIX} and then base64.")
    with into.db.write_for(user_id) as tx:
        if tx.count(webhooks, webhook.user_id == user_id, webhook.secret == record.secret):
            return None
        feed_ids = None
        if record.feeds is not None:
            found = feeds.followed(tx, user_id, [*filter(None, map(name_in, record.feeds))])
            feed_ids = pack_ids(sorted(set(found.values())) or [0])  # as when its last feed is gone
        insert_row(
            tx,
            user_id,
            url,
            record.name,
            secret=record.secret,
            feed_ids=feed_ids,
            view_id=view_id,
            triggers=spelt(record.triggers, url),
            is_off=not record.enabled,
            has_lost_view=record.lost_view and not record.enabled,
        )
    return f"Added a webhook that posts to {addresses.label(url)}."


def _is_secret(text: str) -> bool:
    try:
        key = base64.b64decode(text.removeprefix(SECRET_PREFIX), validate=True)
    except ValueError:
        return False
    return text.startswith(SECRET_PREFIX) and 0 < len(key) <= 64


WEBHOOKS = Feature(
    tables=[webhooks],
    watches_views=webhooks,
    on_deliver=posts.of_arrivals,
    on_mark=posts.of_marks,
    on_digest=posts.of_digest,
    on_page=partial(posts.of_arrivals, only_alerts=True),
    on_remove_view=lose_view,
    merge_feeds=follow_merge,
    account_records=AccountRecords(Webhook, _export, _restore),
    left_out=dict.fromkeys(
        ["webhooks.last_delivered_at", "webhooks.last_error"], "It tells of this server's posts."
    ),
)
