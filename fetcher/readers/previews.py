"""What a user is shown of a feed or a list before they follow it. Pure."""

import heapq
from dataclasses import replace
from datetime import datetime

from fetcher import parsing
from fetcher.parsing.fields.dates import parse_date
from fetcher.readers import ListReader
from models.base.text.characters import one_line, shorten
from models.base.times import EPOCH

SHOWN, LONGEST_LINE = 5, 200
Preview = dict[str, object]  # a candidate's fields, as `models.features.discoveries` stores them


def of_feed(body: bytes, url: str, content_type: str) -> tuple[parsing.Document, list[Preview]]:
    document = parsing.read_document(body, url, content_type)
    newest = heapq.nlargest(SHOWN, document.items, _date)
    return replace(document, items=()), [_preview(document, newest)]


def of_lists(
    body: bytes, url: str, content_type: str, reader: ListReader
) -> tuple[parsing.Document, list[Preview]]:
    lists = reader.lists(body, url, content_type)
    previews = [_preview(document, list(document.items[:SHOWN])) for document in lists]
    return replace(lists[0], items=()), previews


def _date(item: parsing.Item) -> datetime:
    return next(filter(None, map(parse_date, item.dates)), EPOCH)


def _preview(document: parsing.Document, shown: list[parsing.Item]) -> Preview:
    return {
        "selectors": document.selectors and document.selectors.stored,
        "item_count": len(document.items),
        "items": [_entry(article) for article in map(parsing.finish, shown) if article],
    }


def _entry(article: parsing.Article) -> dict[str, str | None]:
    """A post without a title is known by its first words."""
    excerpt = shorten(one_line(article.description), LONGEST_LINE)
    return {
        "title": shorten(article.title or excerpt, LONGEST_LINE),
        "link": article.link,
        "date": article.published_at.isoformat() if article.published_at else None,
        "excerpt": excerpt if article.title else "",
        "image_url": article.image_url,
    }
