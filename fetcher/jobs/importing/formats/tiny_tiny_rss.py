"""Tiny Tiny RSS's exports of articles: its plug-ins write the same fields as XML or as JSON."""

import json
from collections.abc import Iterator, Mapping
from typing import IO, Any

from lxml import etree

from fetcher.jobs.importing.formats.json_limits import MAX_ITEM, MAX_VALUES, too_large
from fetcher.jobs.importing.formats.reader_items import is_true, name_of, time_of
from models.base.errors import BadInput
from models.base.text.characters import storable
from models.workflows.archive.records import Article

CHARACTERS_AT_ONCE = 2**16


def article_of(row: Mapping[str, Any]) -> Article:
    """Its `guid` is a hash of its own, and its `tag_cache` mostly holds the publisher's tags."""
    labels = row.get("label_cache") or []
    labels = json.loads(labels) if isinstance(labels, str) else labels
    tags = [name_of(label[1]) for label in labels] if isinstance(labels, list) else []
    note: dict[str, Any] = {"notes": [{"text": row["note"]}]} if row.get("note") else {}
    return Article(
        feed=row.get("feed_url") or None,
        feed_title=name_of(row.get("feed_title")),
        title=name_of(row.get("title")),
        link=row.get("link") or None,
        author=name_of(row.get("author")),
        published_at=time_of(row.get("updated")),
        html=row.get("content"),
        categories=[name for name in (row.get("tag_cache") or "").split(",") if name],
        read="unread" in row and not is_true(row["unread"]),
        starred=is_true(row["marked"]),
        tags=[*tags, "Published"] if is_true(row.get("published")) else tags,
        **note,
    )


def rows_in_xml(text: IO[str]) -> Iterator[dict[str, str]]:
    """Yield each article's fields. The export may lack its last end tag, and is whole even so."""
    parser = etree.XMLPullParser(("start", "end"), resolve_entities=False, encoding="utf-8")
    depth = size = values = number = 0
    try:
        while chunk := text.read(CHARACTERS_AT_ONCE):
            parser.feed(storable(chunk if size else chunk.lstrip()).encode())
            size += len(chunk)
            for event, element in parser.read_events():
                depth, values = depth + (1 if event == "start" else -1), values + 1
                if (event, depth) == ("end", 1):
                    yield {str(field.tag): (field.text or "").strip() for field in element}
                    element.getroottree().getroot().remove(element)
                    size, values, number = 1, 0, number + 1
            if size > MAX_ITEM:
                raise too_large("has an item that is", MAX_ITEM)
            if values > MAX_VALUES:
                raise BadInput("file", f"has an item of more than {MAX_VALUES:,} values.")
    except etree.XMLSyntaxError as error:
        raise BadInput("file", f"is XML that is damaged in line {error.lineno:,}.") from None
    if depth > 1:
        raise BadInput("file", f"is cut off after {number:,} articles. Export it again.")
