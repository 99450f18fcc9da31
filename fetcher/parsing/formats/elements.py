"""Finding XML elements by their usual names, and reading the text in them."""

from base64 import b64decode
from functools import lru_cache
from html import escape

from fetcher.parsing.fields import urls
from fetcher.parsing.items import Text, TextKind
from models.base.text.lenient_xml import Element, attributes_of

# Keyed by namespace, less the scheme, "www.", case and last slash, which publishers vary.
_PREFIXES = {
    "w3.org/2005/atom": "atom:",
    "purl.org/atom/ns#": "atom:",
    "purl.org/rss/1.0": "",
    "my.netscape.com/rdf/simple/0.9": "",
    "backend.userland.com/rss2": "",
    "purl.org/rss/1.0/modules/content": "content:",
    "purl.org/dc/elements/1.0": "dc:",
    "purl.org/dc/elements/1.1": "dc:",
    "purl.org/dc/terms": "dcterms:",
    "search.yahoo.com/mrss": "media:",
    "video.search.yahoo.com/mrss": "media:",
    "itunes.com/dtds/podcast-1.0.dtd": "itunes:",
    "purl.oclc.org/net/rss_2.0/enc#": "",
    "rssnamespace.org/feedburner/ext/1.0": "feedburner:",
    "webfeeds.org/rss/1.0": "webfeeds:",
}
_USUAL_PREFIXES = {"a10": "atom:", "atom10": "atom:", "enc": ""}
_XML_BASE = "{http://www.w3.org/XML/1998/namespace}base"
_URLS = ("href", "poster", "src")
VOID_TAGS = frozenset(["br", "col", "embed", "hr", "img", "source", "wbr"])


class Children:
    """An element's children by name, such as "title" or "dc:creator", all in lower case."""

    def __init__(self, parent: Element, default: str) -> None:
        """`default` is the prefix for elements that have none and no known namespace."""
        self.parent = parent
        self.default = default
        by_name: dict[str, list[Element]] = {}
        self.by_name = by_name
        for child in parent:
            name = _name(str(child.tag), child.prefix, default)
            if name in by_name:
                by_name[name].append(child)
            else:
                by_name[name] = [child]

    def all(self, *names: str) -> list[Element]:
        found: list[Element] = []
        for name in names:
            if name in self.by_name:
                found += self.by_name[name]
        return found

    def strings(self, *names: str) -> list[str]:
        by_name = self.by_name
        return [
            string
            for name in names
            if name in by_name
            for element in by_name[name]
            if (string := string_of(element))
        ]

    def inside(self, name: str) -> list["Children"]:
        if name not in self.by_name:
            return []
        return [Children(child, self.default) for child in self.by_name[name]]


@lru_cache(maxsize=1024)
def _name(tag: str, prefix: str | None, default: str) -> str:
    namespace, _, local = tag.lower().rpartition("}")
    known = _PREFIXES.get(namespace.partition("://")[2].removeprefix("www.").rstrip("/"))
    if known is None:
        known = _USUAL_PREFIXES.get(prefix, f"{prefix.lower()}:") if prefix else default
    return known + local


def local_name(element: Element) -> str:
    return str(element.tag).rpartition("}")[2].lower()


def string_of(element: Element) -> str:
    return ("".join(element.itertext()) if len(element) else element.text or "").strip()


def base_at(element: Element, outer: str, address: str) -> str:
    """The xml:base in force at `element`, or "". `outer` is its parent's."""
    own = element.get(_XML_BASE)
    return (urls.absolute(own, outer or address) or outer) if own else outer


def text_of(element: Element, kind: TextKind, outer: str, address: str) -> Text:
    """An element's content; `kind` is what it holds unless its attributes or children say."""
    declared = element.get("type", "").lower()
    base = base_at(element, outer, address)
    if "/" in declared and not ("html" in declared or declared.startswith("text")):
        return Text("", kind)  # a picture in Base64, or XML of some other kind
    if len(element):
        is_xhtml = "xhtml" in declared or local_name(element) == "body"
        return _inline_markup(element, is_xhtml, base, address)
    value = (element.text or "").strip()
    if element.get("mode") == "base64":
        value = _from_base64(value)
    if "html" in declared:
        kind = "html"
    elif declared.startswith(("text", "plain")):
        kind = "plain"
    return Text(value, kind, base)


def _inline_markup(element: Element, is_xhtml: bool, base: str, address: str) -> Text:
    """Outside XHTML, the text between elements is itself HTML that the publisher escaped."""
    wrapper = element[0]
    is_alone = len(element) == 1 and not f"{element.text or ''}{wrapper.tail or ''}".strip()
    if is_xhtml and is_alone and local_name(wrapper) == "div":
        element, base = wrapper, base_at(wrapper, base, address)
    parts = [_escape(element.text) if is_xhtml else element.text or ""]
    for child in element:
        _write(child, parts, "", base or address)
        parts.append(_escape(child.tail) if is_xhtml else child.tail or "")
    return Text("".join(parts).strip(), "html" if is_xhtml else "unknown", base)


def _write(element: Element, parts: list[str], outer: str, address: str) -> None:
    """Writes HTML, which has no prefixes or xml:base, and reads XML's <script/> as still open."""
    name = local_name(element)
    attributes, base = "", outer
    if own := attributes_of(element):
        if base := base_at(element, outer, address):
            own |= {key: urls.absolute(own[key], base) or own[key] for key in _URLS if key in own}
        attributes = "".join(f' {k}="{escape(v)}"' for k, v in own.items() if k[0] != "{")
    parts.append(f"<{name}{attributes}>{_escape(element.text)}")
    for child in element:
        _write(child, parts, base, address)
        parts.append(_escape(child.tail))
    if name not in VOID_TAGS:
        parts.append(f"</{name}>")


def _escape(text: str | None) -> str:
    return escape(text, quote=False) if text else ""


def _from_base64(value: str) -> str:
    try:
        return b64decode(value).decode(errors="replace")
    except ValueError:
        return ""
