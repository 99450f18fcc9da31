"""Giving a feed that is already followed the settings that an import has and the feed lacks."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from sqlalchemy import select

from models.base import urls
from models.base.errors import UserError
from models.database import Database, tables
from models.library.feeds import feeds
from models.library.feeds.feeds import Feed
from models.workflows.following import feed_edits
from models.workflows.following.subscriptions import Subscription

IN_WORDS = {
    "paused": "pause",
    "full_text": "full text",
    "interval_minutes": "interval",
    "keep_days": "days to keep articles",
    "content_selector": "content selector",
    "hide_from_unread": "hiding from Unread",
    "headers": "password or headers",
}
DIFFERS = "A followed feed keeps its own setting for {}. Edit the feed if you want the import's."
MOVED = "The password or headers of a feed that has moved to another site. Set them if it is safe."


class Gaps(NamedTuple):
    changes: dict[str, Any]  # as `feed_edits.change` takes them
    conflicts: list[str]


def complete(db: Database, user_id: int, wanted: Mapping[int, Subscription]) -> dict[int, Gaps]:
    """Fill the gaps of these feeds, by ID. Returns what each has taken, and what it has not."""
    if not wanted:
        return {}
    with db.read() as tx:
        columns = select(*tables.feeds.c["id", "turned_off"])
        turned_off = tx.pairs(columns.where(tx.among(tables.feeds.c.id, wanted)))
    done = {}
    for feed in feeds.with_ids(db, user_id, turned_off):
        done[feed.id] = gaps = _gaps(feed, wanted[feed.id], (turned_off[feed.id] or "").split())
        try:
            if gaps.changes:
                feed_edits.change(db, user_id, feed.id, **gaps.changes)
        except UserError as error:
            done[feed.id] = Gaps({}, [*gaps.conflicts, f"The settings of a followed feed: {error}"])
    return done


def is_waiting_for_password(feed: Feed) -> bool:
    is_refused = feed.error_http_status in (401, 403) and not feed.last_success_at
    return is_refused and feed.url == urls.without_userinfo(feed.url)


def _gaps(feed: Feed, wanted: Subscription, turned_off: list[str]) -> Gaps:
    """Decide what a feed takes. It takes no limit on keeping, which would cost it articles."""
    changes, differing = dict[str, Any](), []
    for name in feed_edits.OPTIONAL_SETTINGS:
        own, offered = getattr(feed, name), getattr(wanted, name)
        if not feed_edits.is_set(offered) or own == offered:
            continue
        if feed_edits.is_set(own) or name in turned_off or (name == "keep_days" and offered):
            differing.append(name)
        else:
            changes[name] = offered
    headers = feed.address.header_values()
    values = {name.lower(): value for name, value in headers.items()}
    given = wanted.address.header_values()
    lacking = {name: value for name, value in given.items() if name.lower() not in values}
    if lacking and "headers" in turned_off:
        lacking = {}
    if any(values.get(n.lower()) != value for n, value in given.items() if n not in lacking):
        differing.append("headers")
    conflicts = [DIFFERS.format(IN_WORDS[name]) for name in differing]
    if lacking and not urls.may_share_secrets(wanted.url, feed.url):
        conflicts.append(MOVED)
    elif lacking:
        changes["headers"] = list((headers | lacking).items())
    if feed.address.is_fetched and wanted.url != feed.url == urls.without_userinfo(wanted.url):
        changes["url"] = wanted.url
    return Gaps(changes, conflicts)
