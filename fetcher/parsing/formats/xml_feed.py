"""RSS 0.9 to 2.0 and Atom 0.3 and 1.0. One reader serves all, as feeds mix their elements."""

from collections.abc import Iterator
from typing import NamedTuple

from fetcher.parsing.errors import NotAFeed
from fetcher.parsing.fields import urls
from fetcher.parsing.fields.authors import MAX_AUTHOR_CHARACTERS, MAX_AUTHORS
from fetcher.parsing.formats import xml_channel, xml_extras
from fetcher.parsing.formats.elements import Children, base_at, local_name, string_of, text_of
from fetcher.parsing.items import Attachment, Channel, Item, Text, TextKind, check_count
from models.base.text.lenient_xml import Element, attributes_of

# Each table is in order of preference, with what the element holds unless it says otherwise.
_Kinds = dict[str, TextKind]
_TITLES: _Kinds = {
    "title": "unknown",
    "atom:title": "plain",
    "dc:title": "unknown",
    "itunes:title": "unknown",
}
_BODIES: _Kinds = {
    "content:encoded": "unknown",
    "atom:content": "plain",
    "content": "unknown",
    "xhtml:body": "plain",
    "body": "unknown",
}
_SUMMARIES: _Kinds = {
    "description": "unknown",
    "atom:summary": "plain",
    "summary": "unknown",
    "dc:description": "unknown",
    "itunes:summary": "unknown",
    "media:description": "unknown",
    "itunes:subtitle": "unknown",
}
_DESCRIPTIONS: _Kinds = {
    "description": "unknown",
    "atom:subtitle": "plain",
    "atom:tagline": "plain",
    "itunes:summary": "unknown",
}
_AUTHORS = ("dc:creator", "atom:author", "author", "itunes:author", "dcterms:creator")
_OTHER_AUTHORS = ("dc:author", "dcterms:author", "googleplay:author")
_DATES = (
    *("pubdate", "atom:published", "atom:issued", "published", "dc:date", "dcterms:issued"),
    *("dcterms:created", "atom:created", "atom:pubdate", "date", "prism:publicationdate"),
    *("atom:updated", "atom:modified", "updated", "dcterms:modified"),
)
_MEDIA = ("media:thumbnail", "media:content", "itunes:image")
_HAS_MEDIA = frozenset(["media:group", "media:player", "image", *_MEDIA])

# An element's links that have an address, by relation.
_Links = dict[str, list[Element]]


class _Authors(NamedTuple):
    usual: tuple[str, ...]
    other: tuple[str, ...]


def read(root: Element, address: str) -> Channel:
    is_atom = local_name(root) == "feed"
    top = Children(root, "atom:" if is_atom else "")
    channels = top.inside("channel")
    channel = channels[0] if channels else top
    entries = [each for parent in (*channels, top) for each in parent.all("item", "atom:entry")]
    entries = entries or list(_outermost_items(root))
    if not (entries or channels or is_atom):
        raise NotAFeed("The document has no channel and no items. Check the feed's address.")
    check_count(len(entries))
    base = base_at(root, "", address)
    if channel is not top:
        base = base_at(channel.parent, base, address)
    authors = _Authors(usual := _authors(channel), () if usual else _other_authors(channel))
    related = _relations(channel)
    links = _links(channel, related, base, address)
    older = [*related.get("prev-archive", ()), *related.get("next", ())]
    # A file read from disk has no address; its site is the next best base.
    address = address or urls.first_url(links, base) or ""
    return Channel(
        titles=_texts([channel], _TITLES),
        descriptions=_texts([channel], _DESCRIPTIONS),
        links=tuple(urls.absolute(link, base) or link for link in links),
        ttl="".join(channel.strings("ttl")[:1]),
        items=[_item(Children(each, top.default), base, address, authors) for each in entries],
        icons=xml_channel.icons(channel, top, base),
        new_addresses=xml_channel.new_addresses(channel),
        hubs=tuple(_url(link, base, address) for link in related.get("hub", ())),
        topics=tuple(link.get("href", "").strip() for link in related.get("self", ())),
        older_pages=tuple(_url(link, base, address) for link in older),
    )


def _outermost_items(parent: Element) -> Iterator[Element]:
    for child in parent:
        if local_name(child) in ("item", "entry"):
            yield child
        elif len(child):
            yield from _outermost_items(child)


def _item(entry: Children, outer: str, address: str, feed_authors: _Authors) -> Item:
    base = base_at(entry.parent, outer, address)
    owners = media = [entry]
    if not _HAS_MEDIA.isdisjoint(entry.by_name):
        owners = [entry, *entry.inside("media:group")]
        media = [*owners, *(file for owner in owners for file in owner.inside("media:content"))]
    guid = (entry.strings("guid", "atom:id", "id") or [_attribute(entry.parent, "about")])[0]
    related = _relations(entry)
    bodies = _texts([entry], _BODIES, base, address)
    found = _attachments(entry, related, media, base, address)
    files = tuple([file for file, _ in found])
    own = _authors(entry)
    authors = own or _source_authors(entry) or feed_authors.usual
    other_authors = () if own else _other_authors(entry) or (() if authors else feed_authors.other)
    links = _links(entry, related, base, address) + _permalink(entry, guid)
    # Some programs put the number of comments here.
    comments = [each for each in entry.strings("comments") if not each.isdigit()]
    return Item(
        base=base or address,
        guid=guid,
        titles=_texts([entry], _TITLES) or _texts(media, {"media:title": "unknown"}),
        bodies=bodies,
        # Beside a body, what is said of one file is a caption and not the article's summary.
        summaries=_texts(owners if bodies else media, _SUMMARIES, base, address),
        links=tuple(links or _stand_ins(media, files, base, address)),
        comment_links=(*comments, *_page_links(related, "replies", base, address)),
        authors=authors,
        dates=tuple(entry.strings(*_DATES)),
        attachments=files,
        extras={
            "categories": xml_extras.categories(entry),
            "duration": tuple(entry.strings("itunes:duration")),
            "full_pictures": xml_extras.full_pictures(found) if len(found) > 1 else (),
            "untyped": _untyped(entry),
        },
        other_authors=other_authors,
        files=xml_extras.files(
            entry, related.get("enclosure", []), owners, lambda each: _url(each, base, address)
        ),
    )


def _texts(
    owners: list[Children], kinds: _Kinds, base: str = "", address: str = ""
) -> tuple[Text, ...]:
    texts = [
        text
        for owner in owners
        for name in kinds
        if name in owner.by_name
        for element in owner.by_name[name]
        if (text := text_of(element, kinds[name], base, address)).value
    ]
    return tuple(texts)


def _untyped(entry: Children) -> tuple[str, ...]:
    """Atom texts that are plain only by default."""
    elements = entry.all("atom:content", "atom:summary")
    return tuple([string_of(each) for each in elements if not each.get("type")]) if elements else ()


def _relations(owner: Children) -> _Links:
    related: _Links = {}
    for link in owner.all("atom:link", "link"):
        if link.get("href"):
            # A relation may be written as a URL that ends in its name.
            relation = (link.get("rel") or "").strip().lower().rpartition("/")[2]
            related.setdefault(relation or "alternate", []).append(link)
    return related


def _links(owner: Children, related: _Links, base: str, address: str) -> list[str]:
    written = owner.strings("feedburner:origlink", "link", "atom:link")
    return written + _page_links(related, "alternate", base, address)


def _page_links(related: _Links, relation: str, base: str, address: str) -> list[str]:
    """Web pages first. Other types may stand in for an article, but not for its comments."""
    pages: list[str] = []
    others: list[str] = []
    for link in related.get(relation, ()):
        is_page = "html" in (link.get("type") or "html").lower()
        (pages if is_page else others).append(_url(link, base, address))
    return pages + others if relation == "alternate" else pages


def _permalink(entry: Children, guid: str) -> list[str]:
    """Many guids are not marked as opaque, so one counts as a link only if it looks like one."""
    if "/" not in guid:
        return []
    guids = entry.by_name.get("guid")
    mark = _attribute(guids[0], "ispermalink").lower() if guids else ""
    is_absolute = guid[:8].lower().startswith(("http://", "https://"))
    return [guid] if mark == "true" or (is_absolute and mark != "false") else []


def _stand_ins(
    media: list[Children], files: tuple[Attachment, ...], base: str, address: str
) -> list[str]:
    """Where a reader can see an item that has no link."""
    pages = [each for owner in media for each in owner.all("media:player")]
    pages += [each for each in media[0].all("atom:content") if each.get("src")]
    videos = [each.url for each in files if each.media_type.startswith("video")]
    return [_url(each, base, address) for each in pages] + videos


def _authors(owner: Children, elements: tuple[str, ...] = _AUTHORS) -> tuple[str, ...]:
    for name in elements:
        if name in owner.by_name and (names := [*filter(None, map(_name_in, owner.all(name)))]):
            return tuple(each[:MAX_AUTHOR_CHARACTERS] for each in names[:MAX_AUTHORS])
    return ()


def _other_authors(owner: Children) -> tuple[str, ...]:
    return _authors(owner, _OTHER_AUTHORS)


def _source_authors(entry: Children) -> tuple[str, ...]:
    sources = entry.inside("atom:source")
    return _authors(sources[0]) if sources else ()


def _name_in(author: Element) -> str:
    for child in author:
        if local_name(child) == "name":
            return string_of(child)
        if local_name(child) in ("seq", "bag"):  # RDF's lists
            return ", ".join(filter(None, map(string_of, child)))
    is_person = len(author) and local_name(author[0]) in ("email", "uri", "url")
    name = string_of(author)
    is_address = name.find("@") > 0 and " " not in name and "(" not in name
    return "" if is_person or is_address else name


def _attachments(
    entry: Children, related: _Links, media: list[Children], base: str, address: str
) -> list[tuple[Attachment, Element]]:
    elements = entry.all("enclosure") + related.get("enclosure", [])
    if not _HAS_MEDIA.isdisjoint(entry.by_name):
        for name in _MEDIA:
            found = [each for owner in media for each in owner.by_name.get(name, ())]
            elements += sorted(found, key=lambda each: each.get("isDefault") != "true")
    elements += [each for each in entry.by_name.get("atom:content", ()) if each.get("src")]
    files = [(Attachment(_url(each, base, address), _media_type(each)), each) for each in elements]
    for image in entry.by_name.get("image", ()):  # in no standard, but common among news sites
        url = image.findtext("{*}url") or _url(image, base, address)
        files.append((Attachment(url.strip() if "/" in url else "", "image"), image))
    # WordPress lists the author's avatar among every post's media.
    return [pair for pair in files if pair[0].url and "gravatar.com/avatar" not in pair[0].url]


def _media_type(element: Element) -> str:
    if local_name(element) in ("thumbnail", "image"):
        return "image"
    return element.get("medium") or element.get("type") or _attribute(element, "type")


def _url(element: Element, base: str, address: str) -> str:
    """Resolved here only if the element has its own xml:base; the rest is left to `finish`."""
    url = element.get("url") or element.get("href") or (element.text or "").strip()
    url = url or _attribute(element, "url", "href", "src", "resource")
    own = base_at(element, base, address)
    return url if own == base else urls.absolute(url, own) or ""


def _attribute(element: Element, *names: str) -> str:
    """The first attribute with one of these names, in any case and any namespace."""
    for name, value in attributes_of(element).items():
        if name.rpartition("}")[2] in names:
            return value.strip()
    return ""
