"""Articles as the protocol's items, and the items as JSON."""

import html
import json
import mimetypes
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any
from urllib.parse import urlsplit

from api.greader import names
from models.accounts.tokens import Caller
from models.base.batches import batched
from models.base.times import microseconds
from models.database import Database
from models.features.full_text import full_text
from models.features.mail import contents
from models.library.lists import articles, streams
from models.library.lists.articles import Article
from models.library.lists.details import Details, Enclosure
from models.library.lists.streams import FiledFeed

# A body may be 500 KB, so a long reply is sent as it is read.
BODIES_AT_ONCE = 150
TAG = re.compile(r"<(?=\S)[^<>]*>?")
ENTITY = re.compile(r"&(#?\w+;?)")


@dataclass(frozen=True)
class Item:
    article: Article
    html: str
    origin: FiledFeed | None  # a star or a tag outlives its feed
    details: Details

    def files(self) -> list[dict[str, str]]:
        """List the article's files, recordings first, since some apps take only one file."""
        listed = [
            {"href": file.url, "type": _type_of(file, self.article)}
            | ({"length": str(file.size_bytes)} if file.size_bytes else {})
            for file in self.details.enclosures(self.article)
        ]
        return sorted(listed, key=lambda file: not file["type"].startswith(("audio", "video")))


def _type_of(file: Enclosure, article: Article) -> str:
    """Return a file's media type. Apps want a type even where the feed gives none."""
    guess = file.mime_type or mimetypes.guess_type(urlsplit(file.url).path)[0] or ""
    if file.url == article.audio_url and not guess.startswith(("audio/", "video/")):
        return "audio/mpeg"
    return guess or "application/octet-stream"


def load(db: Database, caller: Caller, ids: Sequence[int]) -> Iterator[list[Item]]:
    """Yield the articles that the user may see, in the order of the IDs, a batch at a time."""
    user_id = caller.user.id
    for part in batched(ids, BODIES_AT_ONCE):
        rows = articles.with_ids(db, user_id, part)
        feeds = streams.filed_feeds(db, user_id, {row.feed_id for row in rows if row.feed_id})
        as_served = {id_ for id_, filed in feeds.items() if not filed.feed.full_text}
        wishes = [
            replace(row, wants_full_text=False) if row.feed_id in as_served else row for row in rows
        ]
        bodies, details = full_text.best_bodies(db, wishes), Details(db, rows)
        items = [
            Item(
                row,
                caller.shown_body(row.guid, bodies[row.id]),
                feeds.get(row.feed_id or 0),
                details,
            )
            for row in rows
            if row.id in bodies
        ]
        for has_pictures, run in groupby(items, lambda item: contents.STAND_IN in item.html):
            if not has_pictures:
                yield list(run)
                continue
            for item in run:  # a message's pictures may take megabytes, so it is sent alone
                html = contents.embedded(db, user_id, item.article.id, item.html)
                yield [replace(item, html=html)]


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
    folders = item.origin.folders if item.origin else ()
    labels = dict.fromkeys([*folders, *item.details.tags[article.id]])
    fields: dict[str, Any] = {
        "id": names.item_id(article.id),
        "crawlTimeMsec": str(arrived // 1000),
        "timestampUsec": str(arrived),
        "published": microseconds(article.timeline_at) // 10**6,
        "title": inert(item.details.headline(article)),
        "canonical": [{"href": article.link or ""}],
        "alternate": [{"href": article.link or "", "type": "text/html"}],
        "categories": [*filter(states.get, states), *map(names.label, labels)],
        "origin": _origin(item),
        "summary": {"content": item.html},  # newsboat shows whichever value comes first
    }
    if article.author:
        fields["author"] = inert(article.author)
    if files := item.files():
        fields["enclosure"] = files
    return fields


def _origin(item: Item) -> dict[str, str]:
    if (origin := item.origin) is None:
        feed_id, title, site_url = 0, item.article.former_feed_title or "Removed feed", None
    else:
        feed_id, title, site_url = origin.feed.id, origin.feed.title, origin.feed.site_url
    stream = names.feed_stream(feed_id)
    return {"streamId": stream, "title": inert(title), "htmlUrl": site_url or ""}
