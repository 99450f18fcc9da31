"""Keeps HTML that would take a parser quadratic time away from the parser.

An HTML5 parser searches its open elements at most tags, and copies each unclosed formatting
element, attributes and all, into every block that follows.
"""

import re
from collections import Counter

MAX_DEPTH = 1000
MAX_TAGS = 60_000

_FEW_TAGS = 120
_FEW_CHARACTERS = 30_000
_MAX_ATTRIBUTES = 200
_MAX_GROWTH = 60
_SOUND = r'(?> [a-z-]++="[^"<>]*+"){0,20}+'
_ATTRIBUTES = r"""(?>[^>=]++|=\s*+(?:"[^"]*+"|'[^']*+')?)*+"""
# Most elements hold only text. Dropping those first spares the slow loop most of its work.
_LEAF = re.compile(rf"<(?:(?:br|img){_SOUND} ?/?>|([a-z]++){_SOUND}>[^<]*+</\1>)")
_TAG = re.compile(rf"<(/?+)([a-zA-Z][^\s/>]*+)({_ATTRIBUTES})>?")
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
# The start tag of a formatting element, unless it plainly closes after some text or pictures.
_OPEN_FORMATTING = re.compile(
    rf"<(?![/pdlh])(?!(a|b|code|em|i|strong){_SOUND}>(?>[^<]++|<img{_SOUND} ?/?>)*+</\1>)"
    rf"((?i:{'|'.join(sorted(_FORMATTING))})\b{_ATTRIBUTES})"
)
_COMMENT = re.compile(r"<(?:!--.*?(?:-->|\Z)|[!?][^>]*+|/[^a-zA-Z>][^>]*+)", re.S)
_HIDDEN = re.compile(
    r"<(script|style)\b.*?(?:</\1\s*>|\Z)|<!--.*?(?:-->|\Z)|<[!?][^>]*+>?", re.I | re.S
)
_ANY_TAG = re.compile(f"{_TAG.pattern}|<")
_BREAKS = {"blockquote", "br", "dd", "div", "dt", "h1", "h2", "h3", "h4", "li", "p", "pre", "td"}


def simplified(html: str) -> str:
    """`html` cut to `MAX_TAGS`, and reduced to text and line breaks if it is too tangled."""
    count = html.count("<")
    if len(html) <= _FEW_CHARACTERS and _is_simple(html, count):
        return html
    if count > MAX_TAGS:
        html = "<".join(html.split("<", MAX_TAGS)[:-1])
    return _ANY_TAG.sub(_flattened, _HIDDEN.sub("", html)) if _is_tangled(html, count) else html


def _is_simple(html: str, tag_count: int) -> bool:
    """A quick test that most articles pass: too few tags to nest deep or to be copied much."""
    if tag_count <= _FEW_TAGS:
        return True
    if tag_count > MAX_DEPTH:
        return False
    unclosed = sum(len(tag) + 10 for _, tag in _OPEN_FORMATTING.findall(html))
    return unclosed * tag_count <= _MAX_GROWTH * len(html)


def _is_tangled(html: str, tag_count: int) -> bool:
    """Errs towards yes: an end tag counts only if it closes the innermost open element."""
    opened = [("", "")]
    rest = _LEAF.sub(" ", _LEAF.sub(" ", _COMMENT.sub(_without_end_tags, html)))
    for is_end, name, attributes in _TAG.findall(rest):
        name = name.lower()
        if len(attributes) > 2 * _MAX_ATTRIBUTES and _count(attributes) > _MAX_ATTRIBUTES:
            return True
        if name in _NEVER_NEST:
            continue
        if not is_end:
            while opened[-1][0] in _CLOSED_BY_START.get(name, ()):
                opened.pop()
            opened.append((name, attributes))
            if len(opened) > MAX_DEPTH:
                return True
            continue
        while name != (inner := opened[-1][0]) and inner in _CLOSED_BY_START and name in _PARENTS:
            opened.pop()
        if name == opened[-1][0]:
            opened.pop()
    alike = Counter(tag for tag in opened if tag[0] in _FORMATTING)
    # Of elements that are just alike, the parser copies three.
    unclosed = sum((len(tag[1]) + 10) * min(count, 3) for tag, count in alike.items())
    return unclosed * tag_count > _MAX_GROWTH * len(html)


def _without_end_tags(comment: re.Match[str]) -> str:
    """Its start tags stay, since what looks like a comment is not one everywhere."""
    return comment[0].replace("</", "  ")


def _count(attributes: str) -> int:
    return len(re.findall(r"""[^\s/="']+(?:\s*+=\s*+(?:"[^"]*"|'[^']*'))?""", attributes))


def _flattened(tag: re.Match[str]) -> str:
    is_end, name, _ = tag.groups()
    if not name:
        return "&lt;"
    return "<br>" if name.lower() in _BREAKS and not is_end else ""
