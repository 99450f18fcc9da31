"""Tells what a body is, and hands it to the reader for its format."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from fetcher.parsing.errors import CutOff, NotAFeed, OverLimit, ParseError
from fetcher.parsing.fields import colour_codes, lines, urls
from fetcher.parsing.formats import json_feed, rescue, xml_channel, xml_feed
from fetcher.parsing.items import Channel, Item
from models.base.selectors import Selectors
from models.base.text import lenient_xml
from models.base.text.characters import MAX_DESCRIPTION
from models.base.text.decoding import decode

_ROOTS = {"rss", "feed", "rdf"}
_JSON_START = re.compile(r'[\s\ufeff\0]*+(?:\{\s*+["}]|\[\s*+[\[\]{"])')
_MINUTES = re.compile(r"[0-9]{1,7}")
_PAGE_START = re.compile(r"\s*+(?:<\?xml[^>]*>\s*+)?<(?:!doctype\s+)?html[\s>]", re.I)
_PAGE_TAG = re.compile("a|body|br|div|h1|head|html|link|meta|p|script|title")
_CHECK_ADDRESS = "Check the feed's address."


@dataclass(frozen=True, slots=True)
class Document:
    title: str | None
    site_url: str | None
    description: str | None
    ttl_minutes: int | None
    items: tuple[Item, ...]
    icon_url: str | None = None
    moved_to: str | None = None  # the address that the feed says it now has
    hub: str | None = None  # for WebSub
    topic: str | None = None  # the feed's link to itself, as it is written
    older_page: str | None = None  # where a paged feed goes on
    selectors: Selectors | None = None  # that picked the items of a page or a JSON reply


Reader = Callable[[bytes, str, str], Document]  # from a reply's body, URL and content type


def read_document(body: bytes, url: str = "", content_type: str = "") -> Document:
    """Reads RSS, Atom or JSON Feed, told apart by the body alone. Raises only `ParseError`."""
    base = urls.base_of(url)
    channel = _read_channel(decode(body, content_type), base)
    ttl = _MINUTES.fullmatch(channel.ttl)
    return Document(
        title=lines.first_line(channel.titles),
        site_url=urls.first_url(channel.links, base),
        description=lines.first_line(channel.descriptions, MAX_DESCRIPTION),
        ttl_minutes=(int(ttl[0]) or None) if ttl else None,
        items=tuple({item.raw_hash: item for item in channel.items}.values()),
        icon_url=urls.first_url(channel.icons, base),
        moved_to=urls.first_url(channel.new_addresses, base),
        hub=urls.first_url(channel.hubs, base),
        topic=next(iter(channel.topics), None),
        older_page=urls.first_url(channel.older_pages, base),
    )


def _read_channel(text: str, base: str) -> Channel:
    if _JSON_START.match(text):
        return json_feed.read(text, base)
    # Servers do wrap feeds in pages, but a page may also just mention <rss> or hold some RDF.
    is_page = _PAGE_START.match(text)
    try:
        channel = _read_xml(text, base)
    except ParseError:
        if is_page:
            raise _web_page() from None
        raise
    if is_page and not channel.items:
        raise _web_page()
    if codes := colour_codes.found_in(text):
        items = [
            replace(item, extras={**item.extras, "colour_codes": codes}) for item in channel.items
        ]
        return replace(channel, items=items)
    return channel


def _read_xml(text: str, base: str) -> Channel:
    if text[-100:].rstrip().endswith("</channel>") and "</item>" in text:  # nothing is lost
        text += "</rss>"
    try:
        return _read_root(text, base)
    except lenient_xml.LimitExceeded as error:
        raise OverLimit(f"The feed is too complex: {error}. Tell its publisher.") from None
    except lenient_xml.UnclosedRoot:
        raise CutOff() from None
    except lenient_xml.WrongRoot as error:
        if json_feed.is_amid_junk(text):
            return json_feed.read(text, base)
        raise _what_else(text, error.first_tag) from None


def _read_root(text: str, base: str) -> Channel:
    try:
        return xml_feed.read(_read_tree(lenient_xml.root_text(text, _ROOTS)), base)
    except lenient_xml.WrongRoot as error:
        if error.first_tag != "redirect":
            raise
    return xml_channel.read_redirect(_read_tree(lenient_xml.root_text(text, {"redirect"})), base)


def _read_tree(text: str) -> lenient_xml.Element:
    try:
        return lenient_xml.parse(text)
    except lenient_xml.XmlError:
        return rescue.rebuild(text)


def _what_else(text: str, first_tag: str | None) -> NotAFeed:
    if not text.strip():
        return NotAFeed(f"The document is empty. {_CHECK_ADDRESS}")
    if first_tag == "opml":
        return NotAFeed("This is an OPML list of feeds, not a feed. Import it instead.")
    if _PAGE_TAG.fullmatch(first_tag or ""):
        return _web_page()
    return NotAFeed(f"The document is not RSS, Atom or JSON Feed. {_CHECK_ADDRESS}")


def _web_page() -> NotAFeed:
    message = (
        "This is a web page, not a feed. Look on it for the feed's address, follow a list on it"
        " (the kind PAGE), or save the page."
    )
    return NotAFeed(message, is_web_page=True)
