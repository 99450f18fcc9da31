"""Articles as the protocol's items, and those as JSON."""

import html
import json
import mimetypes
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import urlsplit

from api.greader import names
from models.base.times import microseconds
from models.database import Database
from models.features.full_text import full_text
from models.library.lists import articles, details, streams
from models.library.lists.articles import Article
from models.library.lists.details import Enclosure
from models.library.lists.streams import FiledFeed
from models.library.marks import tags

# A body may be 500 KB, so a long reply is sent as it is read.
BODIES_AT_ONCE = 150
TAG = re.compile(r"<(?=\S)[^<>]*>?")
ENTITY = re.compile(r"&(#?\w+;?)")


@dataclass(frozen=True)
class Item:
    article: Article
    html: str
    origin: FiledFeed | None  # a star or a tag outlives its feed
    title: str
    enclosures: list[Enclosure]
    tags: list[str]

    def files(self) -> list[dict[str, str]]:
        """Recordings first, since some apps take only one file."""
        listed = [
            {
                "href": one.url,
                "type": _type_of(one, self.article),
                **({"length": str(one.size_bytes)} if one.size_bytes else {}),
            }
            for one in self.enclosures
        ]
        return sorted(listed, key=lambda one: not one["type"].startswith(("audio", "video")))


def _type_of(file: Enclosure, article: Article) -> str:
    """Apps want one, also where the feed gives none."""
    guess = file.mime_type or mimetypes.guess_type(urlsplit(file.url).path)[0] or ""
    if file.url == article.audio_url and not guess.startswith(("audio/", "video/")):
        return "audio/mpeg"
    return guess or "application/octet-stream"


def load(db: Database, user_id: int, ids: Sequence[int]) -> Iterator[list[Item]]:
    """Those that the user may see, in this order, a batch at a time."""
    for start in range(0, len(ids), BODIES_AT_ONCE):
        found = articles.with_ids(db, user_id, ids[start : start + BODIES_AT_ONCE])
        feeds = streams.filed_feeds(db, user_id, {one.feed_id for one in found if one.feed_id})
        as_served = {id_ for id_, one in feeds.items() if not one.feed.full_text}
        bodies = full_text.best_bodies(
            db,
            [
                replace(one, wants_full_text=False) if one.feed_id in as_served else one
                for one in found
            ],
        )
        words, files = details.first_words(db, found), details.enclosures(db, found)
        with db.read() as tx:
            tagged = tags.of_articles(tx, user_id, [one.id for one in found])
        yield [
            Item(
                one,
                bodies[one.id],
                feeds.get(one.feed_id or 0),
                words.get(one.id) or one.title,
                files[one.id],
                tagged[one.id],
            )
            for one in found
            if one.id in bodies
        ]


def inert(text: str) -> str:
    """A name that reads the same as HTML, as ReadYou takes it, and as text, as newsboat does.

    Only what would be markup gets full-width signs, which NetNewsWire knows to turn back.
    """

    def entity(found: re.Match[str]) -> str:
        is_entity = found[1].startswith("#") or html.unescape(found[0]) != found[0]
        return f"＆{found[1]}" if is_entity else found[0]

    tagless = TAG.sub(lambda tag: tag[0].replace("<", "＜").replace(">", "＞"), text)
    return ENTITY.sub(entity, tagless)


def as_json(heading: dict[str, Any], batches: Iterable[list[Item]]) -> Iterator[str]:
    yield _dump(heading).removesuffix("}") + ',"items":['
    comma = ""
    for batch in filter(None, batches):
        yield comma + ",".join(_dump(_fields(item)) for item in batch)
        comma = ","
    yield "]}"


def _dump(value: dict[str, Any]) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _fields(item: Item) -> dict[str, Any]:
    article, arrived = item.article, microseconds(item.article.arrived_at)
    states = {names.READING_LIST: True, names.READ: article.read, names.STARRED: article.starred}
    labels = dict.fromkeys([*(item.origin.folders if item.origin else ()), *item.tags])
    fields: dict[str, Any] = {
        "id": names.item_id(article.id),
        "crawlTimeMsec": str(arrived // 1000),
        "timestampUsec": str(arrived),
        "published": microseconds(article.timeline_at) // 10**6,
        "title": inert(item.title),
        "canonical": [{"href": article.link or ""}],
        "alternate": [{"href": article.link or "", "type": "text/html"}],
        "categories": [*filter(states.get, states), *map(names.label, labels)],
        "origin": _origin(item),
        "summary": {"content": item.html},  # newsboat shows whichever value comes first
    }
    if article.author:
        fields["author"] = inert(article.author)
    if item.enclosures:
        fields["enclosure"] = item.files()
    return fields


def _origin(item: Item) -> dict[str, str]:
    if (origin := item.origin) is None:
        title = inert(item.article.former_feed_title or "Removed feed")
        return {"streamId": names.feed_stream(0), "title": title, "htmlUrl": ""}
    return {
        "streamId": names.feed_stream(origin.feed.id),
        "title": inert(origin.feed.title),
        "htmlUrl": origin.feed.site_url or "",
    }
