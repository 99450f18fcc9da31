"""The normaliser: a raw item of any format becomes an article."""

import logging
from dataclasses import dataclass
from datetime import datetime
from hashlib import sha256

from fetcher.parsing import improvements
from fetcher.parsing.fields import attachments, authors, bodies, characters, extras, lines, urls
from fetcher.parsing.fields.dates import parse_date
from fetcher.parsing.items import Item
from fetcher.parsing.markup import footnotes
from fetcher.parsing.markup.held import Held
from fetcher.parsing.markup.sanitiser import MAX_HTML_BYTES
from models.base.text.characters import MAX_DESCRIPTION, is_storable, shorten, storable
from models.base.text.plain_text import text_of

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
    categories: tuple[str, ...] = ()
    enclosures: tuple[extras.Enclosure, ...] = ()


def finish(item: Item) -> Article | None:
    """Clean an item. Returns None if it is unreadable or empty, and never raises."""
    try:
        article = _article(item)
    except Exception as error:  # whatever a library makes of one item must cost that item only
        logger.warning("Skipped an unreadable item: %s", type(error).__name__)
        return None
    shown = (article.title, article.link, article.html, article.image_url, article.audio_url)
    return article if article.guid or any(shown) else None


def _article(raw: Item) -> Article:
    held = Held()
    item = improvements.improved(raw, held)
    link = urls.first_url(item.links, item.base)
    # A body is a copy of the article's page, so its relative URLs were written for that page.
    base = link or item.base
    summary = bodies.first_body(item.summaries, base)
    is_repeated = item.bodies[:1] == item.summaries[:1]
    body = summary if is_repeated else bodies.first_body(item.bodies, base)
    if not body.html:
        body = summary
    html, content = held.restored(_with_links(body.html, raw, base)), body.text
    description = shorten(summary.text or body.text, MAX_DESCRIPTION)
    if not (is_storable(html) and is_storable(description)):  # "&#1;" beside a lazy picture
        html, description = characters.clean(html), characters.clean(description)
        content = text_of(html)
    return Article(
        guid=_guid(item.guid),
        title=lines.first_line(item.titles),
        link=link,
        author=authors.byline(item.authors),
        description=description,
        content=content,
        html=html,
        image_url=attachments.first_of_kind("image", item.attachments, item.base),
        audio_url=attachments.first_of_kind("audio", item.attachments, item.base),
        comment_link=urls.first_url(item.comment_links, item.base),
        published_at=next(filter(None, map(parse_date, item.dates)), None),
        categories=extras.categories(item.extras.get("categories", ())),
        enclosures=extras.enclosures(item.files, item.base, *item.extras.get("duration", ())[:1]),
    )


def _with_links(safe: str, item: Item, page: str) -> str:
    """Make a body's footnotes work and add the item's magnet link, if there is room."""
    pages = [page, *(text.base for text in item.bodies + item.summaries)]
    html = footnotes.linked(safe, pages) + improvements.magnet_link(item)
    is_too_long = html != safe and len(html.encode()) > MAX_HTML_BYTES
    return footnotes.without_ids(safe) if is_too_long else html


def _guid(raw: str) -> str | None:
    guid = storable(raw).strip()
    if len(guid) > MAX_GUID_CHARACTERS:  # long guids may differ only in the part that is cut
        suffix = sha256(guid.encode()).hexdigest()
        return guid[: MAX_GUID_CHARACTERS - len(suffix)] + suffix
    return guid or None
