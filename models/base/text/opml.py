"""OPML subscription lists, in and out."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from lxml import etree

from models.base.text import lenient_xml
from models.base.text.characters import one_line, storable
from models.base.text.decoding import decode
from models.base.text.lenient_xml import Element

# Every feed repeats the path above it, so without a bound the output could grow quadratically.
MAX_FOLDER_CHARACTERS = 1000
MAX_NODES = 500_000  # each takes over 200 bytes in the tree; 10,000 feeds have about 100,000
LONGEST_VALUE = 20_000  # characters that are read of a title, an address or a list of folders
NAMESPACE = "urn:feedloom:opml"  # of the attributes that an export adds

ADDRESSES = {"xmlurl", "htmlurl", "url"}  # a row with none of these is a folder

_ROW = re.compile(
    r"(?P<start><outline)(?P<rest>\s.*?)(?=(?P<end></outline)|<outline|</body|<!--|\Z)", re.I | re.S
)
_PREFIX = re.compile(r"^.*[}:]")
_ESCAPED_AGAIN = re.compile("&(?:amp;)+")


class OpmlError(ValueError):
    """The document is not a subscription list; the message says why."""


@dataclass(frozen=True, slots=True)
class Outline:
    url: str
    title: str | None
    folders: tuple[str, ...]
    # By name in lower case, without namespace. Other readers keep their settings here.
    attributes: Mapping[str, str] = field(default_factory=dict, compare=False, repr=False)


def read_opml(document: bytes | str) -> Iterator[Outline]:
    """One outline for each row that is no folder, in order and not merged. Its URL may be empty."""
    text = decode(document) if isinstance(document, bytes) else document
    try:
        root = _parse(lenient_xml.root_text(text, {"opml"}))
    except lenient_xml.WrongRoot as error:
        raise OpmlError(f"{_what_else(text, error.first_tag)} Export your feeds as OPML.") from None
    except lenient_xml.UnclosedRoot:
        raise OpmlError("The OPML file is cut off before </opml>. Export it again.") from None
    except lenient_xml.LimitExceeded as error:
        raise OpmlError(f"The OPML file is too complex: {error}.") from None
    except lenient_xml.XmlError as error:
        raise OpmlError(
            f"The OPML file is not well-formed: {error}, counting from <opml>."
        ) from None
    return _outlines(root, "")


def write_opml(outlines: Iterable[Outline], site_urls: Mapping[str, str], remark: str = "") -> str:
    """OPML 2.0, with a feed in each of its folders. `site_urls` is keyed by feed address."""
    root = etree.Element("opml", version="2.0")
    if remark:
        root.append(etree.Comment(f" {remark} "))
    etree.SubElement(etree.SubElement(root, "head"), "title").text = "Feedloom subscriptions"
    folders: dict[tuple[str, ...], Element] = {(): etree.SubElement(root, "body")}

    def folder_at(path: tuple[str, ...]) -> Element:
        if path not in folders:
            parent = folder_at(path[:-1])
            folders[path] = etree.SubElement(parent, "outline", text=path[-1], title=path[-1])
        return folders[path]

    for outline in outlines:
        title = one_line(outline.title or "")
        row = {"type": "rss", "text": title, "title": title, "xmlUrl": storable(outline.url)}
        row |= {f"{{{NAMESPACE}}}{name}": value for name, value in outline.attributes.items()}
        if site_url := site_urls.get(outline.url):
            row["htmlUrl"] = storable(site_url)
        for path in [_path_of(folder) for folder in outline.folders] or [()]:
            etree.SubElement(folder_at(path), "outline", row)
    etree.cleanup_namespaces(root, top_nsmap={"feedloom": NAMESPACE})
    body = etree.tostring(root, encoding="unicode", pretty_print=True)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{body}'


def _parse(text: str) -> Element:
    """The repair takes a row with raw HTML in an attribute for text, so that counts as failing."""
    if sum(map(text.count, "<=&")) > MAX_NODES:
        raise lenient_xml.LimitExceeded(f"it has over {MAX_NODES:,} tags, attributes and escapes")
    try:
        root = lenient_xml.parse(text)
        if "<outline" not in "".join(root.itertext()).lower():
            return root
    except lenient_xml.LimitExceeded:
        raise
    except lenient_xml.XmlError:
        pass
    return lenient_xml.parse(_ROW.sub(_repaired_row, text))


def _repaired_row(row: re.Match[str]) -> str:
    attributes, _, after = row["rest"].rpartition(">")
    attributes = attributes.replace("<", "&lt;").replace(">", "&gt;")
    is_left_open = "xmlurl" in attributes.lower() and not (attributes[-1] == "/" or row["end"])
    return f"{row['start']}{attributes}{'/' if is_left_open else ''}>{after}"


def _outlines(parent: Element, folder: str) -> Iterator[Outline]:
    for element in parent:
        whole = lenient_xml.attributes_of(element)
        row = {name: value[:LONGEST_VALUE] for name, value in whole.items()}
        if row.get("iscomment", "").lower() == "true":  # so is all that is inside it
            continue
        title = one_line(row.get("text", "")) or one_line(row.get("title", ""))
        # The first fetch of a site's address finds its feed.
        url = _feed_address(row) or ("" if len(element) else _unescaped(row.get("htmlurl", "")))
        # Some programs give their folders an empty xmlUrl too.
        if url or (not len(element) and (row.keys() & ADDRESSES or _has_feed_type(row))):
            folders = (folder,) if folder else _categories(row.get("category", ""))
            plain = {_PREFIX.sub("", name): value for name, value in whole.items()}
            yield Outline(url, title or None, folders, plain)
        inner = "/".join(filter(None, (folder, title))) if title and not url else folder
        yield from _outlines(element, inner[:MAX_FOLDER_CHARACTERS])


def _has_feed_type(row: Mapping[str, str]) -> bool:
    return row.get("type", "").lower() in ("rss", "atom")


def _feed_address(row: Mapping[str, str]) -> str:
    url = row.get("xmlurl", "").strip() or (row.get("url", "") if _has_feed_type(row) else "")
    return _unescaped(url)


def _unescaped(url: str) -> str:
    return _ESCAPED_AGAIN.sub("&", storable(url).strip())


def _categories(categories: str) -> tuple[str, ...]:
    """Flat lists name their folders as OPML 2.0 does: category="/Outer/Inner,Other"."""
    names = (one_line(name).strip("/ ")[:MAX_FOLDER_CHARACTERS] for name in categories.split(","))
    return tuple(dict.fromkeys(filter(None, names)))


def _path_of(folder: str) -> tuple[str, ...]:
    """Splits "Outer/Inner", but not a name such as "Food / Drink" that would read back changed."""
    name = one_line(folder)
    return tuple(re.split(r"(?<=[^\s/])/(?=[^\s/])", name, maxsplit=20)) if name else ()


def _what_else(text: str, first_tag: str | None) -> str:
    if not text.strip():
        return "The file is empty."
    if text.startswith(("PK\x03\x04", "\x1f")):
        return "The file is a compressed archive, not OPML. Unpack it first."
    if first_tag in ("rss", "feed", "rdf:rdf"):
        return "The file is a feed, not a list of feeds."
    return "The file is not OPML: it has no <opml> element."
