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
    groups = [entry, *entry.inside("media:group")]
    media = [*groups, *(inner for group in groups for inner in group.inside("media:content"))]
    sources = (authors for source in entry.inside("atom:source") if (authors := _authors(source)))
    guids = [*entry.strings("guid", "atom:id", "id"), entry.parent.get(_RDF_ABOUT, "")]
    return Item(
        base=base or address,
        guid=guids[0],
        titles=_texts([entry], _TITLES) or _texts(groups, {"media:title": "unknown"}),
        bodies=_texts([entry], _BODIES, base, address),
        summaries=_texts(media, _SUMMARIES, base, address),
        links=(*_links(entry, base, address), *_permalink(entry, guids[0])),
        comment_links=(*entry.strings("comments"), *_page_links(entry, "replies", base, address)),
        authors=_authors(entry) or next(sources, feed_authors),
        dates=tuple(entry.strings(*_DATES)),
        attachments=_attachments(entry, media, base, address),
    )


def _texts(
    owners: list[Children], kinds: _Kinds, base: str = "", address: str = ""
) -> tuple[Text, ...]:
    texts = (
        text_of(element, kind, base_at(element, base, address))
        for owner in owners
        for name, kind in kinds.items()
        for element in owner.all(name)
    )
    return tuple(text for text in texts if text.value)


def _links(owner: Children, base: str, address: str) -> list[str]:
    written = owner.strings("feedburner:origlink", "link", "atom:link")
    return written + _page_links(owner, "alternate", base, address)


def _page_links(owner: Children, relation: str, base: str, address: str) -> list[str]:
    """Web pages first. Other types may stand in for an article, but not for its comments."""
    pages: list[str] = []
    others: list[str] = []
    for link in _related(owner, relation):
        is_page = "html" in (link.get("type") or "html").lower()
        (pages if is_page else others).append(_url(link, "href", base, address))
    return pages + others if relation == "alternate" else pages


def _related(owner: Children, relation: str) -> list[Element]:
    return [
        link
        for link in owner.all("atom:link", "link")
        if link.get("href")
        and (link.get("rel") or "alternate").rpartition("/")[2].strip().lower() == relation
    ]


def _permalink(entry: Children, guid: str) -> list[str]:
    """Many guids are not marked as opaque, so one counts as a link only if it looks like one."""
    marks = [
        value.strip().lower()
        for element in entry.all("guid")
        for name, value in element.items()
        if name.lower() == "ispermalink"
    ]
    is_url = guid.startswith(("http://", "https://")) or ("true" in marks and guid.startswith("/"))
    return [guid] if is_url and "false" not in marks else []


def _authors(owner: Children) -> tuple[str, ...]:
    for name in _AUTHORS:
        if names := [found for each in owner.all(name) if (found := _author_name(each))]:
            return tuple(each[:MAX_AUTHOR_CHARACTERS] for each in names[:MAX_AUTHORS])
    return ()


def _author_name(author: Element) -> str:
    for child in author:
        if local_name(child) == "name":
            return string_of(child)
    is_person = len(author) and local_name(author[0]) in ("email", "uri", "url")
    return "" if is_person else string_of(author)


def _attachments(
    entry: Children, media: list[Children], base: str, address: str
) -> tuple[Attachment, ...]:
    found: list[Attachment] = []

    def add(elements: list[Element], attribute: str, kind: str = "") -> None:
        for element in elements:
            media_type = kind or element.get("type") or element.get("medium") or ""
            url = _url(element, attribute, base, address)
            # WordPress lists the author's avatar among every post's media.
            if url and "gravatar.com/avatar" not in url:
                found.append(Attachment(url, media_type))

    add(entry.all("enclosure"), "url")
    add(_related(entry, "enclosure"), "href")
    for owner in media:
        add(owner.all("media:thumbnail"), "url", "image")
    for owner in media:
        add(owner.all("media:content"), "url")
    add(entry.all("itunes:image"), "href", "image")
    for image in entry.inside("image"):  # in no standard, but common among news sites
        written = image.strings("url") or [(image.parent.text or "").strip()]
        found += [Attachment(url, "image") for url in written if "/" in url]
    return tuple(found)


def _url(element: Element, attribute: str, base: str, address: str) -> str:
    """Resolved here only if the element has its own xml:base; the rest is left to `finish`."""
    url = element.get(attribute) or element.get("url") or (element.text or "").strip()
    own = base_at(element, base, address)
    return url if own == base else urls.absolute(url, own) or ""
