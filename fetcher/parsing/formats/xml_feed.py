"""RSS 0.9 to 2.0 and Atom 0.3 and 1.0. One reader serves all, as feeds mix their elements."""

from fetcher.parsing.errors import NotAFeed
from fetcher.parsing.fields import urls
from fetcher.parsing.fields.authors import MAX_AUTHOR_CHARACTERS, MAX_AUTHORS
from fetcher.parsing.formats.elements import Children, base_at, local_name, string_of, text_of
from fetcher.parsing.items import Attachment, Channel, Item, Text, TextKind, check_count
from models.text.lenient_xml import Element

# Each table is in order of preference, with what the element holds unless it says otherwise.
_Kinds = dict[str, TextKind]
_TITLES: _Kinds = {
    "title": "unknown",
    "atom:title": "plain",
    "dc:title": "unknown",
    "itunes:title": "unknown",
}
_BODIES: _Kinds = {"content:encoded": "unknown", "atom:content": "plain", "content": "unknown"}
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
_DATES = (
    *("pubdate", "atom:published", "atom:issued", "published", "dc:date", "dcterms:issued"),
    *("dcterms:created", "atom:created", "atom:pubdate", "date"),
    *("atom:updated", "atom:modified", "updated", "dcterms:modified"),
)
_RDF_ABOUT = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}about"


def read(root: Element, address: str) -> Channel:
    is_atom = local_name(root) == "feed"
    top = Children(root, "atom:" if is_atom else "")
    channels = top.inside("channel")
    channel = channels[0] if channels else top
    entries = [each for parent in (*channels, top) for each in parent.all("item", "atom:entry")]
    entries = entries or list(root.iter("{*}item", "{*}entry"))
    if not (entries or channels or is_atom):
        raise NotAFeed("The document has no channel and no items. Check the feed's address.")
    check_count(len(entries))
    base = base_at(root, "", address)
    if channel is not top:
        base = base_at(channel.parent, base, address)
    authors = _authors(channel)
    links = _links(channel, base, address)
    # A file read from disk has no address; its site is the next best base.
    address = address or urls.first_url(links, base) or ""
    return Channel(
        titles=_texts([channel], _TITLES),
        descriptions=_texts([channel], _DESCRIPTIONS),
        links=tuple(urls.absolute(link, base) or link for link in links),
        ttl="".join(channel.strings("ttl")[:1]),
        items=[_item(Children(each, top.default), base, address, authors) for each in entries],
    )


def _item(entry: Children, outer: str, address: str, feed_authors: tuple[str, ...]) -> Item:
    base = base_at(entry.parent, outer, address)
    media = [entry, *entry.inside("media:group")]
    for group in media[:]:
        media += group.inside("media:content")
    guids = entry.strings("guid", "atom:id", "id") or [entry.parent.get(_RDF_ABOUT, "").strip()]
    return Item(
        base=base or address,
        guid=guids[0],
        titles=_texts([entry], _TITLES) or _texts(media, {"media:title": "unknown"}),
        bodies=_texts([entry], _BODIES, base, address),
        summaries=_texts(media, _SUMMARIES, base, address),
        links=(*_links(entry, base, address), *_permalink(entry, guids[0])),
        comment_links=(*entry.strings("comments"), *_page_links(entry, "replies", base, address)),
        authors=_authors(entry) or _source_authors(entry) or feed_authors,
        dates=tuple(entry.strings(*_DATES)),
        attachments=_attachments(entry, media, base, address),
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


def _links(owner: Children, base: str, address: str) -> list[str]:
    written = owner.strings("feedburner:origlink", "link", "atom:link")
    return written + _page_links(owner, "alternate", base, address)


def _page_links(owner: Children, relation: str, base: str, address: str) -> list[str]:
    """Web pages first. Other types may stand in for an article, but not for its comments."""
    pages: list[str] = []
    others: list[str] = []
    for link in _related(owner, relation):
        is_page = "html" in (link.get("type") or "html").lower()
        (pages if is_page else others).append(_url(link, base, address))
    return pages + others if relation == "alternate" else pages


def _related(owner: Children, relation: str) -> list[Element]:
    return [
        link
        for link in owner.all("atom:link", "link")
        # A relation may be written as a URL that ends in its name.
        if (link.get("rel") or "alternate").strip().lower().endswith(relation) and link.get("href")
    ]


def _permalink(entry: Children, guid: str) -> list[str]:
    """Many guids are not marked as opaque, so one counts as a link only if it looks like one."""
    if not guid.startswith(("http://", "https://", "/")):
        return []
    marks = [
        value.strip().lower()
        for element in entry.all("guid")
        for name, value in element.items()
        if name.lower() == "ispermalink"
    ]
    is_link = "true" in marks if guid.startswith("/") else "false" not in marks
    return [guid] if is_link else []


def _authors(owner: Children) -> tuple[str, ...]:
    for name in _AUTHORS:
        if name in owner.by_name and (names := [*filter(None, map(_name_in, owner.all(name)))]):
            return tuple(each[:MAX_AUTHOR_CHARACTERS] for each in names[:MAX_AUTHORS])
    return ()


def _source_authors(entry: Children) -> tuple[str, ...]:
    sources = entry.inside("atom:source")
    return _authors(sources[0]) if sources else ()


def _name_in(author: Element) -> str:
    for child in author:
        if local_name(child) == "name":
            return string_of(child)
    is_person = len(author) and local_name(author[0]) in ("email", "uri", "url")
    name = string_of(author)
    is_address = name.find("@") > 0 and " " not in name and "(" not in name
    return "" if is_person or is_address else name


def _attachments(
    entry: Children, media: list[Children], base: str, address: str
) -> tuple[Attachment, ...]:
    elements = entry.all("enclosure") + _related(entry, "enclosure")
    for name in ("media:thumbnail", "media:content", "itunes:image"):
        for owner in media:
            elements += owner.by_name.get(name, ())
    found = [Attachment(_url(each, base, address), _media_type(each)) for each in elements]
    for image in entry.all("image"):  # in no standard, but common among news sites
        url = image.findtext("{*}url") or _url(image, base, address)
        found.append(Attachment(url.strip() if "/" in url else "", "image"))
    # WordPress lists the author's avatar among every post's media.
    return tuple([each for each in found if each.url and "gravatar.com/avatar" not in each.url])


def _media_type(element: Element) -> str:
    if local_name(element) in ("thumbnail", "image"):
        return "image"
    return element.get("type") or element.get("medium") or ""


def _url(element: Element, base: str, address: str) -> str:
    """Resolved here only if the element has its own xml:base; the rest is left to `finish`."""
    url = element.get("href") or element.get("url") or (element.text or "").strip()
    own = base_at(element, base, address)
    return url if own == base else urls.absolute(url, own) or ""
