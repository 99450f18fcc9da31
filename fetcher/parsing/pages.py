"""What a web page says about its feeds, its pictures and its new address."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from requests.utils import parse_header_links

from fetcher.parsing.fields import urls
from models.base.text.decoding import decode

if TYPE_CHECKING:  # it is slow to load, and most runs meet no page
    from bs4 import Tag

MAX_PAGE_BYTES = 2_000_000
MAX_FEED_LINKS = 20
MAX_FURTHER_LINKS = 5  # plain ones, on a page that declares its main feed

_MAX_TAGS = 500
_FEED_TYPE = re.compile(r"(?:application|text)/(?:x[.-])?(?:rss|atom|rdf|feed)\+(?:xml|json)")
_VAGUE_TYPES = ("application/json", "application/xml", "text/xml")
_FEED_WORD = re.compile(r"feed|rss|atom", re.I)
_FEED_PATH = re.compile(
    r"(?:[/.]|^)(?:rss2?|atom|feeds?|(?:feed|rss|atom)[\w-]*\.(?:xml|json|php)|index\.xml)/?(?:\?|$)"
    r"|/(?:feeds?|rss)/[^?]*\.xml$|[?&](?:feed=|format=(?:rss|atom|feed))|//feeds\.|^feed:"
    r"|/feed/(?:podcast|mp3|m4a)\b|podcast[\w-]*\.xml$|//rss\.[^/]+/.",
    re.I,
)
_PODCAST = re.compile(r"podcast|episode|audio|mp3|m4a|\.fm/|//(?:feeds?|rss)\.", re.I)
_REFRESH = re.compile(r"[\d.]+\s*[;,]\s*(?:url\s*=\s*)?(.+)", re.I | re.S)
_COMMENTS = re.compile(
    r"\bcomments?\b|komm?entar|comm?ent(?:aires|[aá]rios|i\b)"
    r"|reacties|yorum|коммент|コメント|评论|留言|댓글",
    re.I,
)
_IMAGE_KEYS = (
    *("og:image", "og:image:secure_url", "og:image:url"),
    *("twitter:image", "twitter:image:src"),
)
_SKIPPED = r"<!--.*?(?:-->|\Z)|<(script|style)\b.*?(?:</\1|\Z)"
_START_TAG = re.compile(
    rf"""{_SKIPPED}|<(?P<name>a|base|link|meta)\s(?>[^<>"']++|"[^"]*+"|'[^']*+')*+>""", re.I | re.S
)
_MAX_TAG_CHARACTERS = 8192
_PAGE_START = re.compile(rb"<(?:!doctype\s+)?html|<head[\s>]", re.I)
_ARTICLE_TYPE = re.compile(rb'"@type"\s*:\s*\[?\s*"\w*(?:Article|BlogPosting)"')


def feed_links(
    body: bytes, url: str, content_type: str, link_header: str = "", *, is_for_choice: bool = False
) -> list[str]:
    """List the feeds that a page declares, then its plain links to feeds, and comments last.

    Beside a declared main feed, a plain link may be to anyone's, so only a person may choose it.
    """
    from bs4 import Tag

    tags, base = _read(body, url, content_type, _FEED_WORD.pattern + "|xml")
    for link in parse_header_links(link_header):
        href = urls.absolute(link.pop("url"), urls.base_of(url)) or ""
        attributes = {name.lower(): value for name, value in link.items()}
        tags.append(Tag(name="link", attrs=attributes | {"href": href}))
    found = [tag for tag in tags if tag.name == "link" and _declares_feed(tag)]
    plain = [tag for tag in tags if tag.name == "a" and _FEED_PATH.search(_value(tag, "href"))]
    if all(map(_is_for_comments, found)):
        found += plain
    elif is_for_choice:
        plain.sort(key=lambda tag: not _PODCAST.search(str(tag)))
        found += list({_value(tag, "href"): tag for tag in plain}.values())[:MAX_FURTHER_LINKS]
    found.sort(key=_is_for_comments)
    links = (urls.absolute(_without_feed_scheme(_value(tag, "href")), base) for tag in found)
    return list(dict.fromkeys(filter(None, links)))[:MAX_FEED_LINKS]


def _is_for_comments(tag: Tag) -> bool:
    return bool(_COMMENTS.search(f"{_value(tag, 'title')} {_value(tag, 'href')}"))


def refresh_target(
    body: bytes, url: str, content_type: str, refresh_header: str = ""
) -> str | None:
    """Where a page sends its readers on to."""
    tags, base = _read(body, url, content_type, "refresh")
    metas = [_value(t, "content") for t in tags if _value(t, "http-equiv").lower() == "refresh"]
    found = filter(None, map(_REFRESH.fullmatch, [refresh_header, *metas]))
    return urls.first_url((match[1].strip("'\" ") for match in found), base)


def icon_links(body: bytes, url: str, content_type: str) -> list[str]:
    """The page's icons, with those for a home screen last. SVG is left out."""
    tags, base = _read(body, url, content_type, "icon")
    links = (
        urls.absolute(_value(tag, "href"), base)
        for relation in ("icon", "apple-touch-icon")
        for tag in tags
        if relation in _value(tag, "rel").lower().split()
        and "svg" not in _value(tag, "type") + _value(tag, "href")[-4:]
    )
    return list(filter(None, links))


def page_image(body: bytes, url: str, content_type: str) -> str | None:
    """The page's Open Graph image, else its Twitter card's."""
    tags, base = _read(body, url, content_type, "(?:og|twitter):image")
    candidates = (
        _value(tag, "content")
        for key in _IMAGE_KEYS
        for tag in tags
        if key in (_value(tag, "property").lower(), _value(tag, "name").lower())
    )
    return urls.first_url(candidates, base)


def is_article(body: bytes, url: str, content_type: str) -> bool:
    """Whether a page says that it is one article, by Open Graph or by JSON-LD."""
    head = body[:MAX_PAGE_BYTES]
    if not _PAGE_START.search(head, 0, 4096) or not urlsplit(url).path.strip("/"):
        return False
    tags, _ = _read(body, url, content_type, "og:type")
    kinds = [_value(tag, "content").lower() for tag in tags if tag.name == "meta"]
    return "article" in kinds or len(_ARTICLE_TYPE.findall(head)) == 1


def _read(body: bytes, url: str, content_type: str, wanted: str) -> tuple[list[Tag], str]:
    """The start tags that mention `wanted`, and the page's base URL.

    Beautiful Soup reads 2 MB a second, so it is shown those tags and not the whole page.
    """
    is_wanted = re.compile(f"^<base|{wanted}", re.I).search
    chosen = [
        tag[0]
        for tag in _START_TAG.finditer(decode(body[:MAX_PAGE_BYTES], content_type))
        if tag["name"] and len(tag[0]) <= _MAX_TAG_CHARACTERS and is_wanted(tag[0])
    ]
    chosen.sort(key=lambda tag: tag[1] in "aA")  # so that anchors crowd nothing out
    page = "<body>" + "</a>".join(chosen[:_MAX_TAGS])
    from bs4 import BeautifulSoup

    soup = BeautifulSoup(page, "lxml", multi_valued_attributes=None)
    address = urls.base_of(url)
    base = urls.first_url((_value(tag, "href") for tag in soup.find_all("base")), address)
    return list(soup.find_all(["a", "link", "meta"])), base or address


def _declares_feed(link: Tag) -> bool:
    relations = _value(link, "rel").lower().split()
    media_type = _value(link, "type").lower().partition(";")[0].strip()
    if "feed" in relations:
        return True
    if relations and "alternate" not in relations:
        return False
    if media_type in _VAGUE_TYPES:  # WordPress declares its REST API in the same way
        about = f"{_value(link, 'title')} {_value(link, 'href')}"
        return "/wp-json/" not in about and bool(_FEED_WORD.search(about))
    return bool(_FEED_TYPE.fullmatch(media_type))


def _without_feed_scheme(href: str) -> str:
    return re.sub(r"^feed:(?=http)", "", href).replace("feed://", "http://", 1)


def _value(tag: Tag, attribute: str) -> str:
    return str(tag.get(attribute) or "").strip()
