"""Reads single tags and elements of publishers' HTML in linear time, before any limit applies."""

import re
from collections import Counter
from html import escape
from typing import NamedTuple

from fetcher.parsing.fields.characters import decode_entities

RAW_TEXT = {"iframe", "noembed", "noframes", "script", "style", "textarea", "title"}

_TAG = re.compile(
    r"""<!--.*?(?:-->|\Z)|<(/?)([a-zA-Z][^\s/>]*+)((?>[^>=]++|=\s*+(?:"[^"]*+"|'[^']*+')?)*+)>?""",
    re.S,
)
_ATTRIBUTE = re.compile(r"""([^\s/=]++)(?:\s*+=\s*+(?:"([^"]*+)"|'([^']*+)'|(\S*+)))?""")
_RAW_END = {name: re.compile(rf"</{name}\s*+>|\Z", re.I) for name in RAW_TEXT}
VOID = {"area", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "wbr"}
_CONTAINERS = {
    *("article", "aside", "blockquote", "details", "div", "dl", "figure", "footer", "header"),
    *("h1", "h2", "h3", "h4", "h5", "h6", "li", "ol", "pre", "section", "table", "td", "tr", "ul"),
}
# The elements whose end tag is optional, with the start tags that end each.
_ENDED_BY = {
    "p": {"p", "hr", *_CONTAINERS},
    "li": {"li"},
    "dd": {"dd", "dt"},
    "dt": {"dd", "dt"},
    "td": {"td", "th", "tr"},
    "th": {"td", "th", "tr"},
    "tr": {"tr"},
}


class Tag(NamedTuple):
    name: str  # "" for a comment, and with its slash for an end tag
    attributes: dict[str, str]
    start: int
    end: int
    is_empty: bool  # written as <name/>

    def get(self, name: str) -> str:
        return self.attributes.get(name, "").strip()


def tag_at(html: str, position: int) -> Tag:
    """The first tag or comment from `position` on; a comment at the end if there is none."""
    if not (found := _TAG.search(html, position)):
        return Tag("", {}, len(html), len(html), False)
    slash, name, rest = found.groups("")
    attributes = {
        key.lower(): decode_entities(double or single or bare)
        for key, double, single, bare in reversed(_ATTRIBUTE.findall(rest))
    }
    return Tag(slash + name.lower(), attributes, *found.span(), rest.endswith("/"))


def start_tag(name: str, attributes: dict[str, str]) -> str:
    pairs = "".join(f' {key}="{escape(value)}"' for key, value in attributes.items())
    return f"<{name}{pairs}>"


def end_of(html: str, tag: Tag) -> int:
    """Where the element that `tag` starts is over, as a browser would see it in most HTML."""
    if not tag.name or tag.name in VOID or tag.is_empty:
        return tag.end
    if tag.name in RAW_TEXT:
        return _raw_end(html, tag.name, tag.end)
    inside: Counter[str] = Counter()
    enders, position = _ENDED_BY.get(tag.name, ()), tag.end
    while found := _TAG.search(html, position):
        position, name = found.end(), (found[2] or "").lower()
        if not name:
            continue
        if not found[1]:
            if name in enders and not any(inside[each] for each in ("dl", "ol", "table", "ul")):
                return found.start()
            if name in RAW_TEXT and not found[3].endswith("/"):
                position = _raw_end(html, name, position)
            elif not found[3].endswith("/"):
                inside[name] += 1
        elif inside[name]:
            inside[name] -= 1
        elif name == tag.name:
            return position
        elif name in _CONTAINERS or (name == "p" and tag.name not in _CONTAINERS):
            return found.start()  # its parent ends
    return len(html)


def _raw_end(html: str, name: str, position: int) -> int:
    found = _RAW_END[name].search(html, position)
    return found.end() if found else len(html)
