"""A web page as a tree that selectors can search."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from lxml import etree, html
from selectolax.lexbor import LexborHTMLParser

from fetcher.parsing.errors import NoList
from fetcher.parsing.fields import urls
from fetcher.readers.pages import linked_data
from fetcher.readers.pages.linked_data import Described
from models.base.text.characters import storable
from models.base.text.decoding import decode

Element = html.HtmlElement
HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_CAMEL_HUMP = re.compile("(?<=[a-z])(?=[A-Z])")
_SESSION = re.compile(r"(?i)[?&;](?:s|\w*sid|\w*sess\w*|\w*token)=[\w.,-]{16,}")


@dataclass(frozen=True)
class Page:
    root: Element
    url: str
    base: str
    has_scripts: bool
    described: dict[str, Described]  # the posts in its JSON-LD, by link

    def meta(self, *names: str) -> str:
        """Return the content of the first of these `meta` elements that the page has."""
        return next(filter(None, map(self._metas.get, names)), "")

    @cached_property
    def labels(self) -> set[str]:
        """Return the wordings, such as "Download", that lead to three or more addresses."""
        links = {(line_of(anchor), anchor.get("href")) for anchor in self.root.iter("a")}
        return {line for line, count in Counter(line for line, _ in links).items() if count > 2}

    @cached_property
    def _metas(self) -> dict[str | None, str | None]:
        found = reversed(self.root.findall(".//meta"))
        return {meta.get("property") or meta.get("name"): meta.get("content") for meta in found}


def parse(body: bytes, url: str, content_type: str, *, as_browser: bool = True) -> Page:
    """Build the tree that a browser shows, or else libxml's, on which FreshRSS runs XPath."""
    source = storable(decode(body, content_type))
    if source.lstrip().startswith(("{", "[", "%PDF")) or "<" not in source:
        raise NoList("This is not a web page. Check the address and the kind of feed.")
    if as_browser:
        source = LexborHTMLParser(source).html or ""
    parser = html.HTMLParser(encoding="utf-8", huge_tree=True, remove_comments=True)
    root = html.document_fromstring(storable(source).encode() + b"<body>", parser)
    address = urls.base_of(url)
    base = urls.first_url(root.xpath("//base/@href"), address) or address
    scripts = root.findall(".//script")
    data = [script.text or "" for script in scripts if script.get("type") == linked_data.TYPE]
    for script in scripts:
        script.text = None
    for block in root.iter("br", "dd", "div", "dt", "li", "p", "td", *HEADINGS):
        block.tail = f" {block.tail or ''}"  # so that its last word stays apart from the next
    etree.strip_elements(root, "style", "svg", "template", with_tail=False)
    _drop_sessions(root)
    return Page(root, url, base, len(scripts) > len(data), linked_data.posts(data, base))


def _drop_sessions(root: Element) -> None:
    """Take out of links the token that a forum or shop gives each visit, or all would seem new.

    Such a token is on the links to many paths, whereas a post's own token is on one or two.
    """
    anchors = root.findall(".//a[@href]")
    hrefs = (anchor.get("href", "") for anchor in anchors)
    uses = {(t[1:], re.split("[?;#]", href)[0]) for href in hrefs for t in _SESSION.findall(href)}
    shared = {token for token, paths in Counter(token for token, _ in uses).items() if paths > 2}
    for anchor in anchors if shared else ():
        href = anchor.get("href", "")
        if (found := _SESSION.search(href)) and found[0][1:] in shared:
            rest = href[found.end() :]
            joint = "?" + rest[1:] if found[0][0] == "?" and rest.startswith("&") else rest
            anchor.set("href", href[: found.start()] + joint)


def line_of(element: Element) -> str:
    """Return an element's text on one line."""
    return " ".join(element.text_content().split())


def names_of(element: Element) -> str:
    """Return the words by which a site's authors tell what an element is."""
    names = " ".join(element.get(name, "") for name in ("class", "id", "itemprop", "role"))
    return _CAMEL_HUMP.sub("-", names)
