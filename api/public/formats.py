"""A public feed as Atom, RSS and JSON Feed. Each takes the feed and its own address."""

import json
from collections.abc import Mapping
from email.utils import format_datetime
from typing import Any

from lxml import etree
from lxml.builder import ElementMaker

from models.features.views.public_feeds import Entry, PublicFeed
from models.library.lists.details import Enclosure

ATOM = "http://www.w3.org/2005/Atom"
SPACES = {
    "atom": ATOM,
    "dc": "http://purl.org/dc/elements/1.1/",
    "itunes": "http://www.itunes.com/dtds/podcast-1.0.dtd",
}
ANY_FILE = "application/octet-stream"


def _type_of(file: Enclosure) -> str:
    return ANY_FILE if not file.mime_type or "*" in file.mime_type else file.mime_type


def _given(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value}


def _document(root: etree._Element) -> bytes:
    return etree.tostring(root, encoding="UTF-8", xml_declaration=True)


def atom(feed: PublicFeed, url: str) -> bytes:
    make = ElementMaker(namespace=ATOM, nsmap={None: ATOM})

    def enclosure(file: Enclosure) -> etree._Element:
        length = _given({"length": str(file.size_bytes or "")})
        return make.link(rel="enclosure", href=file.url, type=_type_of(file), **length)

    def entry(article: Entry) -> etree._Element:
        return make.entry(
            make.id(article.id),
            make.title(article.title),
            make.published(article.date.isoformat(timespec="seconds")),
            make.updated(article.date.isoformat(timespec="seconds")),
            *([make.link(href=article.link)] if article.link else []),
            *([make.author(make.name(article.author))] if article.author else []),
            *(make.category(term=name) for name in article.categories),
            *map(enclosure, article.enclosures),
            make.content(article.html, type="html"),
        )

    root = make.feed(
        make.id(feed.id),
        make.title(feed.title),
        make.updated(feed.updated.isoformat(timespec="seconds")),
        make.link(rel="self", href=url),
        make.generator("Feedloom"),
        *map(entry, feed.entries),
    )
    if not all(article.author for article in feed.entries):  # Atom wants one for every entry
        root.insert(3, make.author(make.name(feed.title)))
    return _document(root)


def rss(feed: PublicFeed, url: str) -> bytes:
    make = ElementMaker(nsmap=SPACES)
    atom, dc, itunes = (ElementMaker(namespace=space) for space in SPACES.values())

    def item(article: Entry) -> etree._Element:
        found = make.item(
            make.guid(article.id, isPermaLink="false"),
            make.title(article.title),
            make.pubDate(format_datetime(article.date)),
            *([make.link(article.link)] if article.link else []),
            *([dc.creator(article.author)] if article.author else []),
            *map(make.category, article.categories),
            make.description(article.html),
        )
        # An item has one enclosure, and a podcast app wants the recording.
        files = [f for f in article.enclosures if _type_of(f).startswith(("audio", "video"))]
        for file in (files or article.enclosures)[:1]:
            size = str(file.size_bytes or 0)
            found.append(make.enclosure(url=file.url, length=size, type=_type_of(file)))
            if file.duration_seconds:
                found.append(itunes.duration(str(file.duration_seconds)))
            if files and article.image_url:
                found.append(itunes.image(href=article.image_url))
        return found

    channel = make.channel(
        make.title(feed.title),
        make.link(url),
        make.description(feed.title),
        atom.link(rel="self", href=url, type="application/rss+xml"),
        make.generator("Feedloom"),
        *map(item, feed.entries),
    )
    return _document(make.rss(channel, version="2.0"))


def json_feed(feed: PublicFeed, url: str) -> bytes:
    def attachment(file: Enclosure) -> dict[str, Any]:
        sizes = {"size_in_bytes": file.size_bytes, "duration_in_seconds": file.duration_seconds}
        return {"url": file.url, "mime_type": _type_of(file), **_given(sizes)}

    def item(article: Entry) -> dict[str, Any]:
        optional = {
            "url": article.link,
            "title": article.title,
            "image": article.image_url,
            "date_published": article.date.isoformat(timespec="seconds"),
            "authors": article.author and [{"name": article.author}],
            "tags": article.categories,
            "attachments": [attachment(file) for file in article.enclosures],
        }
        return {"id": article.id, **_given(optional), "content_html": article.html}

    document = {
        "version": "https://jsonfeed.org/version/1.1",
        "title": feed.title,
        "feed_url": url,
        "items": [item(article) for article in feed.entries],
    }
    return json.dumps(document, ensure_ascii=False).encode()


FORMATS = {
    "atom": ("application/atom+xml", atom),
    "rss": ("application/rss+xml", rss),
    "json": ("application/feed+json", json_feed),
}
