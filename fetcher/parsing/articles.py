"""The normaliser: a raw item of any format becomes an article."""

import logging
from dataclasses import dataclass, replace
from datetime import datetime
from hashlib import sha256
from typing import Any, NamedTuple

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


class Versions(NamedTuple):
    shown: Article
    basic: Article  # without the improvements, and the same in every release


def finish(item: Item) -> Article | None:
    """None if the item is unreadable or empty. Never raises."""
    versions = finish_versions(item, needs_basic=False)
    return versions and versions.shown


def finish_versions(item: Item, needs_basic: bool = True) -> Versions | None:
    """As `finish`, with the version by which a stored article is recognised."""
    try:
        versions = _versions(item, needs_basic)
    except Exception as error:  # whatever a library makes of one item must cost that item only
        logger.warning("Skipped an unreadable item: %s", type(error).__name__)
        return None
    if _is_empty(versions.shown):
        return None
    return Versions(versions.shown, versions.shown) if _is_empty(versions.basic) else versions


def _is_empty(article: Article) -> bool:
    shown = (article.title, article.link, article.html, article.image_url, article.audio_url)
    return not (article.guid or any(shown))


def _article(item: Item) -> Article:
    return _versions(item, needs_basic=False).shown


def _versions(item: Item, needs_basic: bool) -> Versions:
    held = Held()
    better = improvements.improved(item, held)
    article = _cleaned(better, **_extras(item))
    shown = _without_controls(_with_html(article, _shown_html(article, item, held)))
    if not needs_basic:
        return Versions(shown, shown)
    basic = article if better is item else _cleaned(item)
    return Versions(shown, _with_html(basic, footnotes.without_ids(basic.html)))


def _shown_html(article: Article, item: Item, held: Held) -> str:
    pages = [article.link or item.base, *(text.base for text in item.bodies + item.summaries)]
    html = footnotes.linked(article.html, pages) + improvements.magnet_link(item)
    if html != article.html and len(html.encode()) > MAX_HTML_BYTES:
        html = footnotes.without_ids(article.html)
    return held.restored(html)


def _without_controls(article: Article) -> Article:
    """The basic cleaning lets "&#1;" through where it rebuilds a body for a lazy picture."""
    if is_storable(article.html) and is_storable(article.description):
        return article
    html, description = characters.clean(article.html), characters.clean(article.description)
    return replace(article, html=html, content=text_of(html), description=description)


def _with_html(article: Article, html: str) -> Article:
    return article if html == article.html else replace(article, html=html)


def _cleaned(item: Item, **extra_fields: Any) -> Article:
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
        **extra_fields,
    )


def _extras(item: Item) -> dict[str, Any]:
    """The fields that are outside the hashes, which the basic cleaning can do without."""
    duration = item.extras.get("duration", ())[:1]
    return {
        "categories": extras.categories(item.extras.get("categories", ())),
        "enclosures": extras.enclosures(item.files, item.base, *duration),
    }


def _guid(raw: str) -> str | None:
    guid = storable(raw).strip()
    if len(guid) > MAX_GUID_CHARACTERS:  # long guids may differ only in the part that is cut
        suffix = sha256(guid.encode()).hexdigest()
        return guid[: MAX_GUID_CHARACTERS - len(suffix)] + suffix
    return guid or None
