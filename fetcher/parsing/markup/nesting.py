"""Keeps HTML that would take a parser quadratic time away from the parser.

An HTML5 parser searches its open elements at most tags, and copies each unclosed formatting
element, attributes and all, into every block that follows.
"""

import re

MAX_DEPTH = 400
MAX_TAGS = 60_000

_FEW_TAGS = 100
_FEW_CHARACTERS = 20_000
_MAX_ATTRIBUTES = 200
_MAX_COPIED_CHARACTERS = 5_000_000
_TAG = re.compile(r"<(/?)([a-zA-Z][^\s/<>]*+)([^<>]*+)")
_NEVER_NEST = {
    *("area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "param"),
    *("source", "track", "wbr", "colgroup", "option", "p", "tbody", "td", "tfoot", "th"),
    *("thead", "tr"),
}
_END_OPTIONAL = {"dd", "dt", "li"}
_FORMATTING = {
    *("a", "b", "big", "code", "em", "font", "i", "nobr", "s", "small", "strike", "strong"),
    *("tt", "u"),
}
_HIDDEN = re.compile(r"<(script|style)\b.*?(?:</\1\s*>|\Z)|<!--.*?(?:-->|\Z)", re.I | re.S)
_ANY_TAG = re.compile(r"</?([a-zA-Z][^\s/<>]*+)[^<>]*+>?|<")
_BREAKS = {"blockquote", "br", "dd", "div", "dt", "h1", "h2", "h3", "h4", "li", "p", "pre", "td"}


def tamed(html: str) -> str:
    """`html` cut to `MAX_TAGS`, and reduced to text and line breaks if it is too tangled."""
    count = html.count("<")
    if count <= _FEW_TAGS and len(html) <= _FEW_CHARACTERS:
        return html
    if count > MAX_TAGS:
        html = "<".join(html.split("<", MAX_TAGS)[:-1])
    return _ANY_TAG.sub(_flattened, _HIDDEN.sub("", html)) if _is_tangled(html) else html


def _is_tangled(html: str) -> bool:
    """Errs towards yes: an end tag counts only if it closes the innermost open element."""
    open_tags: list[tuple[str, int]] = [("", 0)]  # with the size of the formatting open so far
    copied = 0
    for is_end, name, attributes in _TAG.findall(html):
        name = name.lower()
        innermost, formatting = open_tags[-1]
        if len(attributes) > 2 * _MAX_ATTRIBUTES and _count(attributes) > _MAX_ATTRIBUTES:
            return True
        copied += formatting
        if name in _NEVER_NEST:
            continue
        if innermost in _END_OPTIONAL and (name != innermost if is_end else name in _END_OPTIONAL):
            open_tags.pop()
            innermost, formatting = open_tags[-1]
        if is_end:
            if name == innermost:
                open_tags.pop()
        else:
            size = len(attributes) + 10 if name in _FORMATTING else 0
            open_tags.append((name, formatting + size))
            if len(open_tags) > MAX_DEPTH:
                return True
    return copied > _MAX_COPIED_CHARACTERS


def _count(attributes: str) -> int:
    return len(re.findall(r"""[^\s/="']+(?:\s*+=\s*+(?:"[^"]*"|'[^']*'))?""", attributes))


def _flattened(tag: re.Match[str]) -> str:
    if not tag[1]:
        return "&lt;"
    return "<br>" if tag[1].lower() in _BREAKS and tag[0][1] != "/" else ""
