"""An account on Miniflux, through its own API, which has the settings too."""

import base64
import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from hashlib import sha256
from typing import Any

from fetcher.jobs.importing.apis.remote import Remote
from fetcher.jobs.importing.filters import rules
from fetcher.jobs.importing.formats.reader_items import MISSHAPEN, UNREADABLE, time_of
from models.base.times import EPOCH
from models.library.marks.marks import LONGEST_RECORDING
from models.workflows.archive.records import Article, Enclosure, Feed, Record, Seen

AT_ONCE = 250
LATE_BY = timedelta(days=1)  # how long after its date an article may reach its feed
# Its media proxy: a signature, and then the real address in base64.
PROXIED = re.compile(r"""(?<![^\s"',])[^\s"',<>]*/proxy/[\w-]{43}=/([\w-]+=*)""", re.ASCII)


def basic(login: str, password: str) -> str:
    return "Basic " + base64.b64encode(f"{login}:{password}".encode()).decode()


def records_at(remote: Remote, me: dict[str, Any]) -> Iterator[Record]:
    feeds = remote.json("/v1/feeds")
    yield from rules.of_account(me, feeds)
    for feed in feeds:
        yield from rules.of_feed(feed["feed_url"], feed["title"], feed, me)
        yield _feed(feed)
        yield from _history(remote, feed)


def _history(remote: Remote, feed: dict[str, Any]) -> Iterator[Record]:
    """Yield a feed's entries, and then the time before which any other was deleted there."""
    is_whole, stored_at = True, None
    for entry in _entries(remote, feed):
        try:
            article = without_proxy(_article(entry, feed))
        except MISSHAPEN:
            is_whole = False
            yield UNREADABLE
            continue
        stored_at = max(filter(None, (stored_at, article.created_at)), default=None)
        yield article
    if is_whole and (fetched_at := _last_fetched(feed, stored_at)) > EPOCH + LATE_BY:
        yield Seen(feed=feed["feed_url"], before=fetched_at - LATE_BY)


def _entries(remote: Remote, feed: dict[str, Any]) -> Iterator[dict[str, Any]]:
    path, last = f"/v1/feeds/{int(feed['id'])}/entries", 0
    while True:
        page = remote.json(path, order="id", direction="asc", limit=AT_ONCE, after_entry_id=last)
        entries = [entry for entry in page["entries"] or () if entry["id"] > last]
        yield from entries
        if not entries or len(entries) == page["total"]:
            return
        last = entries[-1]["id"]


def _last_fetched(feed: dict[str, Any], stored_at: datetime | None) -> datetime:
    """Return a time at which Miniflux surely read the feed; `stored_at` is its newest entry's.

    `checked_at` is also set by a fetch that failed, and for a feed that was never fetched.
    """
    was_fetched = stored_at or feed.get("etag_header") or feed.get("last_modified_header")
    has_worked = was_fetched and feed.get("parsing_error_count") == 0
    return (has_worked and time_of(feed.get("checked_at"))) or stored_at or EPOCH


def _feed(feed: dict[str, Any]) -> Feed:
    headers = {"User-Agent": feed.get("user_agent"), "Cookie": feed.get("cookie")}
    if feed.get("username") or feed.get("password"):
        headers["Authorization"] = basic(feed["username"], feed["password"])
    category = feed.get("category") or {}
    return Feed(
        url=feed["feed_url"],
        title=feed["title"],
        folders=(category["title"],) if category else (),
        paused=bool(feed.get("disabled")),
        full_text=bool(feed.get("crawler")),
        content_selector=feed.get("scraper_rules"),
        hide_from_unread=any(part.get("hide_globally") for part in (feed, category)),
        headers={name: value for name, value in headers.items() if value},
    )


def _article(entry: dict[str, Any], feed: dict[str, Any]) -> Article:
    """Its `tags` are the publisher's. Its `hash` is of the guid, or else of the link."""
    files, link = entry.get("enclosures") or (), entry["url"]
    played = max((file.get("media_progression") or 0 for file in files), default=0)
    has_guid = len(entry["hash"]) == 64 and entry["hash"] != sha256(link.encode()).hexdigest()
    return Article(
        feed=feed["feed_url"],
        feed_title=feed["title"],
        guid_hash=entry["hash"] if has_guid else None,
        title=entry["title"],
        link=link,
        author=entry.get("author"),
        published_at=entry["published_at"],
        created_at=entry.get("created_at"),
        html=entry["content"],
        comment_link=entry.get("comments_url"),
        categories=entry.get("tags") or [],
        enclosures=[
            Enclosure(url=file["url"], mime_type=file["mime_type"], size_bytes=file["size"])
            for file in files
        ],
        read=entry["status"] != "unread",
        starred=entry["starred"],
        played_seconds=min(played, LONGEST_RECORDING) if played > 0 else None,
    )


def without_proxy(article: Article) -> Article:
    """The proxy will be gone with the server."""
    article.html = _direct(article.html or "")
    for file in article.enclosures:
        file.url = _direct(file.url)
    return article


def _direct(text: str) -> str:
    def real(found: re.Match[str]) -> str:
        try:
            return base64.urlsafe_b64decode(found[1]).decode().replace('"', "%22")
        except ValueError:
            return found[0]

    return PROXIED.sub(real, text) if "/proxy/" in text else text
