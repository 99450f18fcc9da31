"""Feeds and their icons as Fever has them, and folders as its groups."""

import zlib
from base64 import b64encode
from collections.abc import Iterable, Iterator
from typing import Any

from api.greader.items import inert
from models.accounts.tokens import Caller
from models.base.inputs import row_id
from models.database import Database
from models.features.icons import icons
from models.library.feeds import feeds
from models.library.feeds.feeds import Feed
from models.library.lists import streams
from models.library.lists.selection import ArticleFilter
from models.library.lists.streams import FiledFeed

UNFILED = "Unfiled"  # ReadYou's sync fails at a feed that is in no group
EVERYTHING = "0"  # the ID of the group that Fever calls Kindling


def listed(db: Database, caller: Caller, *, with_feeds: bool) -> dict[str, Any]:
    filed = streams.filed_feeds(db, caller.user.id).values()
    groups = _groups(filed)
    reply: dict[str, Any] = {
        "groups": [{"id": _group_id(name), "title": name} for name in groups],
        "feeds_groups": [
            {"group_id": _group_id(name), "feed_ids": ",".join(map(str, feed_ids))}
            for name, feed_ids in groups.items()
        ],
    }
    if with_feeds:
        reply["feeds"] = [_fields(caller, entry.feed) for entry in filed]
    return reply


def _groups(filed: Iterable[FiledFeed]) -> dict[str, list[int]]:
    groups: dict[str, list[int]] = {}
    for entry in filed:
        for name in entry.folders or [UNFILED]:
            groups.setdefault(name, []).append(entry.feed.id)
    return dict(sorted(groups.items()))


def _group_id(name: str) -> int:
    """Derive a positive 32-bit ID from a folder's name, which is all that a folder has."""
    return zlib.crc32(name.encode()) % (2**31 - 1) + 1


def _fields(caller: Caller, feed: Feed) -> dict[str, Any]:
    # Readrops needs the ID first, and gives each icon to only one feed.
    return {
        "id": feed.id,
        "favicon_id": feed.id,
        "title": inert(feed.title),
        "url": caller.shown_url(feed.url),
        "site_url": feed.site_url or "",
        "is_spark": 0,
        "last_updated_on_time": int((feed.last_success_at or feed.created_at).timestamp()),
    }


def favicons(db: Database, user_id: int) -> Iterator[dict[str, Any]]:
    for feed in feeds.every(db, user_id):
        if icon := feed.icon_name and icons.named(db, feed.icon_name):
            data = f"{icon.media_type};base64,{b64encode(icon.content).decode()}"
            yield {"id": feed.id, "data": data}


def filter_of(db: Database, user_id: int, kind: str, id_: str) -> ArticleFilter | None:
    """Select the articles of a feed or a group. An unknown group has none."""
    if kind == "feed":
        return ArticleFilter(feed_ids=[row_id(id_)])
    if id_ == EVERYTHING:
        return ArticleFilter()
    for name, feed_ids in _groups(streams.filed_feeds(db, user_id).values()).items():
        if _group_id(name) == row_id(id_):
            return ArticleFilter(feed_ids=feed_ids)
    return None
