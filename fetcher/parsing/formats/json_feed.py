"""JSON Feed 1.0 and 1.1. A value of the wrong type counts as absent."""

import json
import re
from typing import Any

from fetcher.parsing.errors import CutOff, NotAFeed, OverLimit
from fetcher.parsing.fields.authors import MAX_AUTHOR_CHARACTERS, MAX_AUTHORS
from fetcher.parsing.items import Attachment, Channel, File, Item, Text, TextKind, check_count
from models.base.text.lenient_xml import MAX_NODES

Json = dict[str, Any]

_MAX_JUNK_CHARACTERS = 4096
_WEBSUB = ("websub", "pubsubhubbub")
_FILE_KEYS = ("mime_type", "size_in_bytes", "duration_in_seconds")
# Numbers stay as written, so that the ids 41 and "41" are one. Raw line breaks are let through.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, strict=False)
_START = re.compile(r'\{\s*+"|\[\s*+[\[\]{"]|\{\s*+\}')
_VERSION = re.compile(r'"version"\s*:\s*"https?:\\?/\\?/jsonfeed\.org')
_UNESCAPED = re.compile(r"[<>]|&(?!#?\w+;)")
_ESCAPE = re.compile(r'\\(?:(["\\/bfnrt]|u[0-9a-fA-F]{4})|(\'))?')
_STRING_OR_LAST_COMMA = re.compile(r'("(?>[^"\\]++|\\.)*+"?)|,(?=\s*+[}\]])', re.S)


def is_amid_junk(text: str) -> bool:
    """Whether a JSON Feed follows something else, such as a server's warning."""
    start = _START.search(text, 0, _MAX_JUNK_CHARACTERS)
    return bool(start and _VERSION.search(text, start.start()))


def read(text: str, base: str) -> Channel:
    feed = _load(text)
    if not isinstance(feed, dict) or not _is_feed(feed):
        raise NotAFeed(
            "The document is JSON, but not a JSON Feed; it may be the site's error message. "
            "Check the feed's address, or follow a list in it (the kind JSON)."
        )
    entries = _objects(feed.get("items"))
    check_count(len(entries))
    authors = _authors(feed)
    return Channel(
        titles=_titles(feed),
        descriptions=_texts(feed, description="plain"),
        links=_strings(feed, "home_page_url"),
        ttl="",
        items=[_item(entry, base, authors) for entry in entries],
        icons=_strings(feed, "favicon", "icon"),
        hubs=_hubs(feed),
        topics=_strings(feed, "feed_url"),
        older_pages=_strings(feed, "next_url"),
    )


def _hubs(feed: Json) -> tuple[str, ...]:
    hubs = [hub for hub in _objects(feed.get("hubs")) if str(hub.get("type")).lower() in _WEBSUB]
    return tuple(url for hub in hubs for url in _strings(hub, "url"))


def _load(text: str) -> object:
    if len(text) > MAX_NODES and sum(map(text.count, ",[{")) > MAX_NODES:
        raise OverLimit(f"The feed has more than {MAX_NODES:,} values. Tell its publisher.")
    start = match.start() if (match := _START.search(text)) else 0
    try:
        try:
            return _DECODER.raw_decode(text, start)[0]
        except json.JSONDecodeError:
            return _DECODER.raw_decode(_repaired(text[start:]))[0]
    except RecursionError:
        raise OverLimit("The feed's JSON nests too deep. Tell its publisher.") from None
    except json.JSONDecodeError as error:
        if error.msg.startswith("Unterminated") or "}" not in error.doc[error.pos :]:
            raise CutOff() from None
        raise NotAFeed(
            f"The document is not valid JSON, at line {error.lineno}. Tell its publisher."
        ) from None


def _repaired(text: str) -> str:
    """Templates leave a comma after the last value, and escape as for JavaScript or not at all."""
    text = _ESCAPE.sub(lambda escape: escape[0] if escape[1] else escape[2] or r"\\", text)
    return _STRING_OR_LAST_COMMA.sub(r"\1", text)


def _is_feed(feed: Json) -> bool:
    """Many APIs answer with "items", so without a version the items must look like a feed's."""
    if "jsonfeed.org" in "".join(_strings(feed, "version")):
        return True
    if feed.get("version") in ("1", "1.0", "1.1") and {"title", "items"} <= feed.keys():
        return True
    entries = _objects(feed.get("items"))
    return any("content_html" in entry or "content_text" in entry for entry in entries)


def _item(entry: Json, base: str, feed_authors: tuple[str, ...]) -> Item:
    guid = "".join(_strings(entry, "id"))
    permalink = (guid,) if guid.startswith(("http://", "https://")) else ()
    files = tuple(
        File(url, *("".join(_strings(file, key)) for key in _FILE_KEYS))
        for file in _objects(entry.get("attachments"))
        for url in _strings(file, "url")
    )
    tags = entry.get("tags")
    tags = tags if isinstance(tags, list) else [tags]
    images = [Attachment(url, "image") for url in _strings(entry, "image", "banner_image")]
    return Item(
        base=base,
        guid=guid,
        titles=_titles(entry),
        bodies=_texts(entry, content_html="html", content_text="plain"),
        summaries=_texts(entry, summary="plain"),
        links=_strings(entry, "url", "external_url") + permalink,
        comment_links=(),
        authors=_authors(entry) or feed_authors,
        dates=_strings(entry, "date_published", "date_modified"),
        attachments=(*images, *(Attachment(file.url, file.media_type) for file in files)),
        extras={"categories": tuple(tag for tag in tags if isinstance(tag, str))},
        files=files,
    )


def _titles(owner: Json) -> tuple[Text, ...]:
    """Titles are plain by the standard, but some templates escape them as they would for HTML."""
    titles = _strings(owner, "title")
    return tuple(Text(each, "plain" if _UNESCAPED.search(each) else "html") for each in titles)


def _authors(owner: Json) -> tuple[str, ...]:
    for key in ("authors", "author"):
        value = owner.get(key)
        people = value if isinstance(value, list) else [value]
        names = (each.get("name") if isinstance(each, dict) else each for each in people)
        if found := [name for name in names if isinstance(name, str) and name.strip()]:
            return tuple(name[:MAX_AUTHOR_CHARACTERS] for name in found[:MAX_AUTHORS])
    return ()


def _strings(owner: Json, *keys: str) -> tuple[str, ...]:
    values = [value.strip() for key in keys if isinstance(value := owner.get(key), str)]
    return tuple(filter(None, values))


def _texts(owner: Json, **kinds: TextKind) -> tuple[Text, ...]:
    return tuple(Text(value, kind) for key, kind in kinds.items() for value in _strings(owner, key))


def _objects(value: object) -> list[Json]:
    if isinstance(value, dict):  # PHP writes a list with gaps as an object, keyed by position
        value = [*value.values()] if all(map(str.isdigit, value)) else [value]
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []
