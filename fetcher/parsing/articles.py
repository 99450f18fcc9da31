"""The normaliser: a raw item of any format becomes an article."""

import logging
from dataclasses import dataclass
from datetime import datetime
from hashlib import sha256

from fetcher.parsing.fields import attachments, authors, bodies, lines, urls
from fetcher.parsing.fields.dates import parse_date
from fetcher.parsing.items import Item
from models.base.text.characters import MAX_DESCRIPTION, shorten, storable

MAX_GUID_CHARACTERS = 2048

logger = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Article:
    guid: str | None
    title: str | None
    link: str | None
    author: str | None
    description: str
    content: str
    html: str
    image_url: str | None
    audio_url: str | None
    comment_link: str | None
    published_at: datetime | None


def finish(item: Item) -> Article | None:
    """None if the item is unreadable or empty. Never raises."""
    try:
        article = _article(item)
    except Exception as error:  # whatever a library makes of one item must cost that item only
        logger.warning("Skipped an unreadable item: %s", type(error).__name__)
        return None
    shown = (article.title, article.link, article.html, article.image_url, article.audio_url)
    return article if article.guid or any(shown) else None


def _article(item: Item) -> Article:
    link = urls.first_url(item.links, item.base)
    # A body is a copy of the article's page, so its relative URLs were written for that page.
    base = link or item.base
    summary = bodies.first_body(item.summaries, base)
    is_repeated = item.bodies[:1] == item.summaries[:1]
    body = summary if is_repeated else bodies.first_body(item.bodies, base)
    if not body.html:
        body = summary
    return Article(
        guid=_guid(item.guid),
        title=lines.first_line(item.titles),
        link=link,
        author=authors.byline(item.authors),
        description=shorten(summary.text or body.text, MAX_DESCRIPTION),
        content=body.text,
        html=body.html,
        image_url=attachments.first_of_kind("image", item.attachments, item.base),
        audio_url=attachments.first_of_kind("audio", item.attachments, item.base),
        comment_link=urls.first_url(item.comment_links, item.base),
        published_at=next(filter(None, map(parse_date, item.dates)), None),
    )


def _guid(raw: str) -> str | None:
    guid = storable(raw).strip()
    if len(guid) > MAX_GUID_CHARACTERS:  # long guids may differ only in the part that is cut
        suffix = sha256(guid.encode()).hexdigest()
        return guid[: MAX_GUID_CHARACTERS - len(suffix)] + suffix
    return guid or None
