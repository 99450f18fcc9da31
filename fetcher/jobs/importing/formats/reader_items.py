"""Articles in Google Reader's JSON, which exports and servers alike still use."""

import html
import re
import unicodedata
from collections.abc import Collection
from datetime import datetime, timedelta
from typing import Any

from fetcher.parsing.fields.dates import parse_date
from models.base.records import LONGEST_FIELD
from models.base.times import EPOCH
from models.workflows.archive.records import Article, Enclosure, Left

MISSHAPEN = (AttributeError, LookupError, OverflowError, TypeError, ValueError)
UNREADABLE = Left("An article is not in the form that its kind of file or server has.")
OWN = re.compile(r"user/[^/]*/(label|tag|state/com\.google|state)/(.*)", re.S)
# FreshRSS and Feedloom serve these in full width, so that no app takes a title for markup.
FULL_WIDTH = str.maketrans("＆＜＞", "&<>")
# FreshRSS widens these too in a feed's title. Beside Chinese, Japanese or Korean they are meant.
EAST_ASIAN = "\u2e80-\ud7ff\uf900-\ufaff\uff66-\uff9f\U00020000-\U0003ffff"
WIDENED = re.compile(f"(?<![{EAST_ASIAN}])[？＼／，；]++(?![{EAST_ASIAN}])")


def name_of(served: Any) -> str:
    return html.unescape(str(served or "")[:LONGEST_FIELD]).translate(FULL_WIDTH)


def feed_title_of(served: Any) -> str:
    return WIDENED.sub(lambda signs: unicodedata.normalize("NFKC", signs[0]), name_of(served))


def is_true(flag: Any) -> bool:
    """Read a flag as PHP and its databases write it."""
    return str(flag).lower() in ("1", "t", "true")


def time_of(served: Any) -> datetime | None:
    """A count of seconds, milliseconds or microseconds, or a date. A bad one loses no article."""
    try:
        count = int(float(served or 0))
        while count > 10**11:
            count //= 1000
        return EPOCH + timedelta(seconds=count) if count else None
    except MISSHAPEN:
        return parse_date(served[:LONGEST_FIELD]) if isinstance(served, str) else None


def unreadable(item: Any) -> Left:
    return Left(UNREADABLE.reason, name_of(item.get("title")) if isinstance(item, dict) else "")


def record_of(item: Any, *, is_starred: bool = False) -> Article:
    """Read an item of a file, which names its feed by itself."""
    origin = item.get("origin") or {}
    stream = origin.get("streamId") or ""
    url = origin.get("feedUrl") or (stream.removeprefix("feed/") if "://" in stream else None)
    article = article_of(item, url, ())
    # A list that tells nothing of its items' state can only be one of stars.
    article.starred |= is_starred or "categories" not in item
    return article


def article_of(item: Any, feed: str | None, folders: Collection[str]) -> Article:
    """Servers give an article its feed's folders as labels too. Those are no tags."""
    states, tags, categories = set(), [], []
    for name in item.get("categories") or ():
        if not isinstance(name, str):
            continue
        if not (own := OWN.fullmatch(name)):
            categories.append(name)
        elif own[1].startswith("state"):
            states.add(own[2])
        elif own[2] not in folders:
            tags.append(own[2])
    links = [link.get("href") for key in ("alternate", "canonical") for link in item.get(key) or ()]
    body = item.get("content") or item.get("summary") or {}
    return Article(
        feed=feed,
        feed_title=feed_title_of((item.get("origin") or {}).get("title")),
        guid=html.unescape(str(item.get("guid") or "")[:LONGEST_FIELD]),
        title=name_of(item.get("title")),
        link=next(filter(None, links), item.get("url")),
        author=name_of(item.get("author")),
        published_at=time_of(item.get("published")),
        created_at=time_of(item.get("crawlTimeMsec")),
        html=body if isinstance(body, str) else body.get("content"),
        categories=categories,
        enclosures=[_enclosure(enclosure) for enclosure in item.get("enclosure") or ()],
        read="read" in states,
        starred="starred" in states,
        tags=tags,
    )


def _enclosure(file: Any) -> Enclosure:
    size = str(file.get("length") or "")
    return Enclosure(
        url=file.get("href") or file.get("url") or "",
        mime_type=file.get("type"),
        size_bytes=int(size) if size.isdecimal() else None,
    )
