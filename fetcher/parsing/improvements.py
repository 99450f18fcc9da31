"""Rewrites of an item, before the sanitiser, that make it read better. Fingerprints ignore them."""

import re
from dataclasses import replace
from html import escape

from fetcher.parsing.fields import bodies, colour_codes, lines
from fetcher.parsing.items import Attachment, Item, Text
from fetcher.parsing.markup import preparation, rewrites
from fetcher.parsing.markup.held import Held

_BLOCK_END = r"</(?:blockquote|div|figure|h[1-6]|ol|p|pre|table|ul)>"
_STARTS_AS_HTML = re.compile(r"<(?:[a-z][a-z0-9]*+)[\s>/]", re.I)
_WHOLE_ELEMENT = re.compile(rf"{_BLOCK_END}|</a>|<img\s[^<>]*src=", re.I)
_ENDS_AS_HTML = re.compile(rf"{_BLOCK_END}\Z", re.I)


def improved(item: Item, held: Held) -> Item:
    """Return the rewritten item, or the item itself if there is nothing to improve."""
    texts = tuple([_body(text, item, held) for text in item.bodies])
    is_repeated = item.summaries == item.bodies
    summaries = texts if is_repeated else tuple([_body(t, item, held) for t in item.summaries])
    titles = tuple([_title(text, item, held) for text in item.titles])
    pictures = item.extras.get("full_pictures", ())
    is_same = (titles, texts, summaries) == (item.titles, item.bodies, item.summaries)
    if is_same and not (pictures or item.other_authors):
        return item
    return replace(
        item,
        titles=titles,
        bodies=texts,
        summaries=summaries,
        authors=item.other_authors or item.authors,
        attachments=(*(Attachment(url, "image") for url in pictures), *item.attachments),
    )


def magnet_link(item: Item) -> str:
    """Return the item's magnet link as HTML, since an article's own link is a web address."""
    for address in (*item.links, *(each.url for each in item.attachments)):
        if address.startswith("magnet:") and rewrites.is_app_link(address):
            return f'<p><a href="{escape(address)}" rel="noopener noreferrer">Magnet link</a></p>'
    return ""


def _without_codes(text: Text, item: Item) -> Text:
    value = colour_codes.removed(text.value, item.extras.get("colour_codes", ()))
    return text if value is text.value else text._replace(value=value)


def _title(text: Text, item: Item, held: Held) -> Text:
    is_html = "<" in text.value and lines.SURELY_HTML.search(text.value)
    return _body(text, item, held) if is_html else _without_codes(text, item)


def _body(text: Text, item: Item, held: Held) -> Text:
    if text.value in item.extras.get("untyped", ()) and _is_plainly_html(text.value):
        text = text._replace(kind="html")
    text = _without_codes(text, item)
    html, is_html = bodies.source_of(text)
    if is_html and (better := preparation.prepared(html, held)) != html:
        return Text(better, "html", text.base)
    return text


def _is_plainly_html(text: str) -> bool:
    """Tell HTML from prose about HTML, which mentions tags but does not begin or end with any."""
    if _STARTS_AS_HTML.match(text) and _WHOLE_ELEMENT.search(text):
        return True
    return bool(_ENDS_AS_HTML.search(text[-20:])) and len(_WHOLE_ELEMENT.findall(text)) > 1
