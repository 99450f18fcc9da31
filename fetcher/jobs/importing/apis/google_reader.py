"""An account on any server with the Google Reader API.

It asks for IDs and then their contents, as apps do, since not every server fills `stream/contents`.
"""

from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any

from pyroaring import BitMap64

from fetcher.jobs.importing.apis.miniflux import without_proxy
from fetcher.jobs.importing.apis.remote import Remote
from fetcher.jobs.importing.formats.reader_items import (
    MISSHAPEN,
    OWN,
    article_of,
    feed_title_of,
    time_of,
    unreadable,
)
from models.base.times import EPOCH
from models.workflows.archive.records import Feed, Left, Record
from models.workflows.following import opml
from models.workflows.following.lists import Listed

IDS_AT_ONCE, AT_ONCE = 10_000, 200
NOT_SENT = Left("The server listed an article, and then did not send it.")
STARRED = "user/-/state/com.google/starred"


def records_at(remote: Remote) -> Iterator[Record]:
    listed = remote.json("/subscription/list", output="json")["subscriptions"]
    feeds = {subscription["id"]: _feed(subscription) for subscription in listed}
    lists = _lists_at(remote)
    token = remote.send("/token").body.decode(errors="replace").strip()[:200]
    seen = BitMap64()
    for stream, feed in feeds.items():
        yield lists.get(feed.url, feed)
        yield from _articles(remote, token, stream, feeds, seen)
    # A star or a tag may have outlived its feed.
    folders = {name for feed in feeds.values() for name in feed.folders}
    labels = [label["id"] for label in remote.json("/tag/list", output="json")["tags"]]
    tags = [label for label in labels if "/label/" in label and _label(label) not in folders]
    for stream in (STARRED, *tags):
        yield from _articles(remote, token, stream, feeds, seen, is_optional=stream != STARRED)


def _lists_at(remote: Remote) -> dict[str, Feed]:
    """Return FreshRSS's scraped pages by URL. Only its OPML tells them from feeds."""
    reply = remote.send("/subscription/export")
    if reply.status != 200 or b"<opml" not in reply.body[:1000]:
        return {}
    rows = map(opml.listed_in, opml.outlines_of(reply.body))
    return {row.url: Feed(**vars(row)) for row in rows if isinstance(row, Listed) and row.kind}


def _label(stream: str) -> str:
    return own[2] if (own := OWN.fullmatch(stream)) else stream


def _feed(listed: dict[str, Any]) -> Feed:
    return Feed(
        url=listed.get("url") or listed["id"].removeprefix("feed/"),
        title=feed_title_of(listed.get("title")),
        folders=tuple(_label(category["id"]) for category in listed.get("categories") or ()),
    )


def _articles(
    remote: Remote,
    token: str,
    stream: str,
    feeds: Mapping[str, Feed],
    seen: BitMap64,
    is_optional: bool = False,
) -> Iterator[Record]:
    """`is_optional` is for labels: Miniflux lists an empty folder as one, and refuses it here."""
    path, query = "/stream/items/ids", {"s": stream, "r": "o", "output": "json"}
    if is_optional and remote.send(path, None, n=1, **query).status in (400, 404, 500):
        return
    continuations = set()
    while True:
        page = remote.json(path, None, n=IDS_AT_ONCE, **query)
        ids = [
            reference["id"]
            for reference in page.get("itemRefs") or ()
            if _number(reference["id"]) not in seen
        ]
        seen.update(map(_number, ids))
        for start in range(0, len(ids), AT_ONCE):
            wanted = [("i", _long_form(id_)) for id_ in ids[start : start + AT_ONCE]]
            form = [("T", token), ("output", "json"), *wanted]
            items = remote.json("/stream/items/contents", form)["items"] or []
            yield from (_record(item, feeds) for item in sorted(items, key=_time))
            yield from [NOT_SENT] * (len(wanted) - len(items))
        if not (more := page.get("continuation")) or more in continuations:
            return
        continuations.add(more)
        query["c"] = str(more)


def _long_form(item_id: str) -> str:
    """Some versions of Miniflux list IDs in decimal, and read a bare one as hexadecimal."""
    is_number = str(item_id).removeprefix("-").isdecimal()
    return f"tag:google.com,2005:reader/item/{int(item_id) % 2**64:016x}" if is_number else item_id


def _number(item_id: str) -> int:
    """Most servers' IDs are numbers, which a bitmap holds in a few bytes."""
    return (int(item_id) if str(item_id).isdecimal() else hash(item_id)) % 2**64


def _time(item: Any) -> datetime:
    return time_of(item.get("published")) or EPOCH


def _record(item: Any, feeds: Mapping[str, Feed]) -> Record:
    try:
        feed = feeds.get((item.get("origin") or {}).get("streamId", ""))
        article = article_of(item, feed.url if feed else None, feed.folders if feed else ())
        return without_proxy(article)
    except MISSHAPEN:
        return unreadable(item)
