"""Articles as Fever's items."""

from collections.abc import Iterator
from html import escape
from typing import Any

from api.greader import items, parameters
from api.greader.items import Item, inert
from models.accounts.tokens import Caller
from models.base import inputs
from models.database import Database
from models.features.fever import numbers
from models.library.lists import articles
from models.library.lists.selection import ArticleFilter

HIGHEST = 2**62


def page(db: Database, caller: Caller) -> dict[str, Any]:
    user_id = caller.user.id
    if parameters.every("with_ids"):
        found = numbers.articles_of(db, user_id, numbers_in("with_ids"))
    elif parameters.every("max_id") and not parameters.positive("since_id"):
        edge = min(parameters.positive("max_id") or HIGHEST, HIGHEST)
        found = numbers.page(db, user_id, edge, is_upward=False)
    else:
        edge = min(parameters.positive("since_id") or 0, HIGHEST)
        found = numbers.page(db, user_id, edge, is_upward=True)
    total = articles.count(db, user_id, ArticleFilter(has_feed=True))
    return {"total_items": total, "items": _loaded(db, caller, found)}


def numbers_in(name: str) -> list[int]:
    """Read a parameter that lists items, with commas between them."""
    given = [inputs.row_id(text.strip()) for text in (parameters.optional(name) or "").split(",")]
    inputs.check_ids(name, given)
    return given


def _loaded(db: Database, caller: Caller, found: dict[int, int]) -> Iterator[dict[str, Any]]:
    number_of = {article_id: number for number, article_id in found.items()}
    for batch in items.load(db, caller, list(number_of)):
        yield from (_fields(number_of[item.article.id], item) for item in batch if item.origin)


def _fields(number: int, item: Item) -> dict[str, Any]:
    article, html = item.article, item.html
    if article.audio_url:  # the protocol has no enclosures
        html += f'<p><a href="{escape(article.audio_url)}">Listen</a></p>'
    return {
        "id": number,
        "feed_id": article.feed_id,
        "title": inert(item.details.headline(article)),
        "author": inert(article.author or ""),
        "html": html,
        "url": article.link or "",  # Fluent Reader's sync fails at a null
        "is_saved": int(article.starred),
        "is_read": int(article.read),
        "created_on_time": int(article.timeline_at.timestamp()),
    }
