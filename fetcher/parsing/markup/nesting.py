"""Keeps HTML that would take a parser quadratic time away from the parser.

An HTML5 parser searches its open elements at most tags, and copies each unclosed formatting
element, attributes and all, into every block that follows.
"""

import re

MAX_DEPTH = 1000
MAX_TAGS = 60_000

_FEW_TAGS = 400
_FEW_CHARACTERS = 30_000
_MAX_ATTRIBUTES = 200
_MAX_GROWTH = 100
# Most elements hold only text. Dropping those first spares the slow loop most of its work.
_LEAF = re.compile(r'<([a-z]++)(?: [a-z-]++="[^"<>]*+"){0,20}+>[^<]*+</\1>')
_TAG = re.compile(r"""<(/?+)([a-zA-Z][^\s/>]*+)((?:[^>=]++|=\s*+(?:"[^"]*+"|'[^']*+')?)*+)>?""")
_NEVER_NEST = {
    *("area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "param"),
    *("source", "track", "wbr", "colgroup", "option", "tbody", "td", "tfoot", "th"),
    *("thead", "tr"),
}
# The elements whose end tag is optional, with those that each closes by starting.
_CLOSED_BY_START = {"p": {"p"}, "li": {"p", "li"}, "dd": {"p", "dd", "dt"}, "dt": {"p", "dd", "dt"}}
_PARENTS = {"blockquote", "dd", "div", "dl", "li", "ol", "table", "ul"}
_FORMATTING = {
    *("a", "b", "big", "code", "em", "font", "i", "nobr", "s", "small", "strike", "strong"),
    *("tt", "u"),
}
_HIDDEN = re.compile(r"<(script|style)\b.*?(?:</\1\s*>|\Z)|<!--.*?(?:-->|\Z)", re.I | re.S)
_ANY_TAG = re.compile(f"{_TAG.pattern}|<")
_BREAKS = {"blockquote", "br", "dd", "div", "dt", "h1", "h2", "h3", "h4", "li", "p", "pre", "td"}


def tamed(html: str) -> str:
    """`html` cut to `MAX_TAGS`, and reduced to text and line breaks if it is too tangled."""
    count = html.count("<")
    if count <= _FEW_TAGS and len(html) <= _FEW_CHARACTERS:
        return html
    if count > MAX_TAGS:
        html = "<".join(html.split("<", MAX_TAGS)[:-1])
    return _ANY_TAG.sub(_flattened, _HIDDEN.sub("", html)) if _is_tangled(html, count) else html


def _is_tangled(html: str, tag_count: int) -> bool:
    """Errs towards yes: an end tag counts only if it closes the innermost open element."""
    opened = [("", 0)]
    for is_end, name, attributes in _TAG.findall(_LEAF.sub("", html)):
        name = name.lower()
        if len(attributes) > 2 * _MAX_ATTRIBUTES and _count(attributes) > _MAX_ATTRIBUTES:
            return True
        if name in _NEVER_NEST:
            continue
        if not is_end:
            while opened[-1][0] in _CLOSED_BY_START.get(name, ()):
                opened.pop()
            opened.append((name, len(attributes)))
            if len(opened) > MAX_DEPTH:
                return True
            continue
        while name != (inner := opened[-1][0]) and inner in _CLOSED_BY_START and name in _PARENTS:
            opened.pop()
        if name == opened[-1][0]:
            opened.pop()
    unclosed = sum(size + 10 for name, size in opened if name in _FORMATTING)
    return unclosed * tag_count > _MAX_GROWTH * len(html)


def _count(attributes: str) -> int:
    return len(re.findall(r"""[^\s/="']+(?:\s*+=\s*+(?:"[^"]*"|'[^']*'))?""", attributes))


def _flattened(tag: re.Match[str]) -> str:
    is_end, name, _ = tag.groups()
    if not name:
        return "&lt;"
    return "<br>" if name.lower() in _BREAKS and not is_end else ""
