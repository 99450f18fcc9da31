"""Rebuilds a feed whose tags do not pair up.

Sound fields are kept as they are, HTML that was left unescaped is escaped, and feedparser reads
only the fields that are still broken. So a fault cannot change another field, let alone an
article's identity, and one reader serves every XML feed.
"""

import re
from collections.abc import Iterator
from html import escape
from io import BytesIO
from typing import Any

from fetcher.parsing.errors import NotAFeed
from fetcher.parsing.fields.bodies import has_tags
from fetcher.parsing.fields.characters import decode_entities
from fetcher.parsing.formats.elements import VOID_TAGS
from fetcher.parsing.items import check_count
from fetcher.parsing.markup.sanitiser import TAGS
from models.base.text import lenient_xml
from models.base.text.repair import NAME, OPAQUE, UNMARKED, repair

_Tag = re.Match[str]

_TAG = re.compile(rf"{OPAQUE}|<(?P<end>/?)(?P<name>[^\s/>]+)[^>]*?(?P<empty>/?)>", re.S)
# CDATA that was cut short: the marker that ends it belongs to a later field of another name.
_OPEN_CDATA = re.compile(
    rf"<({NAME})[^<>]*+>\s*+<!\[CDATA\[{UNMARKED}(?=<!\[CDATA\[{UNMARKED}\]\]>\s*+</(?!\1>))"
)
_TEXT_NEXT = re.compile(r"\s*+[^\s<]")
_LEVELS = {"channel": 1, "item": 2, "entry": 2}
_HOLD_HTML = {"content", "description", "encoded", "subtitle", "summary", "title"}
_MAX_LOOSE_CHARACTERS = 100_000
_MAX_LOOSE_FIELDS = 20
_RSS = 'xmlns="http://purl.org/rss/1.0/"'
# The elements that feedparser's keys stand for.
_STRINGS = {
    "id": "guid",
    "link": "link",
    "author": "author",
    "summary": "description",
    "comments": "comments",
    "published": "pubDate",
    "updated": "updated",
}


def rebuild(text: str) -> lenient_xml.Element:
    """The tree of `text`, which is one root element."""
    text = _with_words_escaped(repair(_OPEN_CDATA.sub(_closed, text)))
    try:
        return lenient_xml.parse("".join(_rebuilt(text)))
    except lenient_xml.XmlError:
        raise NotAFeed("The feed's XML is too broken to read. Tell its publisher.") from None


def _closed(field: re.Match[str]) -> str:
    return field[0].replace(f"</{field[1]}>", f"]]></{field[1]}>", 1)


def _with_words_escaped(text: str) -> str:
    """In "<title>The <item> tag</title>", what looks like the feed's own tag is a word."""
    holder = ""

    def visit(tag: _Tag) -> str:
        nonlocal holder
        name = tag["name"]
        if not name:
            return tag[0]
        local = name.rpartition(":")[2].lower()
        if holder and (local in _LEVELS or (name == holder and not tag["end"])):
            if _TEXT_NEXT.match(text, tag.end()) or text.startswith(f"</{holder}>", tag.end()):
                return escape(tag[0])
            holder = ""
        elif tag["end"] and name.lower() == holder.lower():
            holder = ""
        elif local in _HOLD_HTML and not (tag["end"] or tag["empty"]):
            holder = name
        return tag[0]

    return _TAG.sub(visit, text)


def _rebuilt(text: str) -> Iterator[str]:
    """Walks the root, channel and items, closing each where the next of its level opens."""
    tags = (tag for tag in _TAG.finditer(text) if tag["name"])
    root = next(tags, None)
    if root is None or root.start():
        return
    yield root[0]
    parents = [(0, root["name"])]
    fields: list[_Tag] = []
    items = 0
    for tag in tags:
        name = tag["name"]
        level = 0 if name == root["name"] else _LEVELS.get(name.rpartition(":")[2].lower())
        if level is None:
            fields.append(tag)
            continue
        yield from _fields(text, fields, tag.start())
        fields = []
        while parents[-1][0] >= max(level, 1):
            yield f"</{parents.pop()[1]}>"
        if level and not (tag["end"] or tag["empty"]):
            parents.append((level, name))
            items += level == _LEVELS["item"]
            check_count(items)
            yield tag[0]
    yield from (f"</{name}>" for _, name in reversed(parents))


def _fields(text: str, tags: list[_Tag], end: int) -> Iterator[str]:
    """The children of one item or channel, given all the tags in it and where it ends."""
    closers = _closers(tags)
    broken = []
    index = 0
    while index < len(tags):
        first, start = tags[index], index + 1
        if first["end"] or first["empty"]:
            yield "" if first["end"] else first[0]
            index = start
            continue
        index = closers.get(index) or _after_markup(tags, start)
        inner, stop = tags[start:index], tags[index].start() if index < len(tags) else end
        if _pair_up(inner):
            yield f"{text[first.start() : stop]}</{first['name']}>"
        elif first["name"].rpartition(":")[2].lower() in _HOLD_HTML:
            yield "".join(_with_markup_escaped(text, first, inner, stop))
        elif stop - first.start() <= _MAX_LOOSE_CHARACTERS:
            broken.append(f"{text[first.start() : stop]}</{first['name']}>")
    if broken:
        yield from _as_elements(_read_loosely("".join(broken[:_MAX_LOOSE_FIELDS])))


def _with_markup_escaped(text: str, first: _Tag, inner: list[_Tag], stop: int) -> Iterator[str]:
    """A field that holds unescaped HTML, as its publisher should have written it."""
    if not has_tags(words := text[first.end() : stop]):  # such as "Box<T>"
        words = _TAG.sub(lambda tag: escape(tag[0]) if tag["name"] else tag[0], words)
        yield f"{first[0]}{words}</{first['name']}>"
        return
    is_marked = "type=" in first[0] or first["name"].lower().endswith("title")
    yield first[0] if is_marked else f'{first[0][:-1]} type="html">'
    # As in a sound field, what stands inside an element is text, and what stands outside is HTML.
    depth = int('xhtml"' in first[0])
    yield text[first.end() : inner[0].start()]
    for tag, until in zip(inner, [*(each.start() for each in inner[1:]), stop], strict=True):
        if not tag["empty"] and tag["name"].lower() not in VOID_TAGS:
            depth += -1 if tag["end"] else 1
        after = text[tag.end() : until]
        yield escape(tag[0]) + (escape(after) if depth > 0 and "<" not in after else after)
    yield f"</{first['name']}>"


def _closers(tags: list[_Tag]) -> dict[int, int]:
    """For each start tag, the index of its end tag, if one comes before its name opens again."""
    opened: dict[str, int] = {}
    closers = {}
    for index, tag in enumerate(tags):
        name = tag["name"].lower()
        if tag["end"] and name in opened:
            closers[opened.pop(name)] = index
        elif not (tag["end"] or tag["empty"]):
            opened[name] = index
    return closers


def _after_markup(tags: list[_Tag], index: int) -> int:
    """A field that is never closed ends at the first tag that is not HTML."""
    while index < len(tags) and tags[index]["name"].lower() in TAGS:
        index += 1
    return index


def _pair_up(tags: list[_Tag]) -> bool:
    names: list[str] = []
    for tag in tags:
        if tag["end"] and (not names or names.pop() != tag["name"]):
            return False
        if not (tag["end"] or tag["empty"]):
            names.append(tag["name"])
    return not names


def _read_loosely(fields: str) -> dict[str, Any]:
    import feedparser  # slow to import and seldom needed

    # A stream, because feedparser takes a string or bytes for a path or a URL.
    document = BytesIO(f"<rss><channel><item>{fields}</item></channel></rss>".encode())
    try:
        result = feedparser.parse(document, sanitize_html=False, resolve_relative_uris=False)
        return dict(result["entries"][0].items())
    except Exception:  # its loose parser raises many kinds, and they cost these fields only
        return {}


def _as_elements(entry: dict[str, Any]) -> Iterator[str]:
    for key, name in _STRINGS.items():
        if isinstance(value := entry.get(key), str):  # some come back still escaped
            yield f"<{name} {_RSS}>{escape(decode_entities(value))}</{name}>"
    for thumbnail in entry.get("media_thumbnail", ()):
        yield f"<image {_RSS}>{escape(thumbnail.get('url', ''))}</image>"
    for media in entry.get("media_content", ()):
        url, media_type = escape(media.get("url", "")), escape(media.get("type", ""))
        yield f'<enclosure {_RSS} url="{url}" type="{media_type}"/>'
