"""An item's body or summary, as safe HTML and as plain text."""

import re
from collections.abc import Iterable
from html import escape
from typing import NamedTuple

from fetcher.parsing.fields import characters
from fetcher.parsing.items import Text
from fetcher.parsing.markup import wording
from fetcher.parsing.markup.sanitiser import MAX_HTML_BYTES, sanitise
from models.base.text.plain_text import text_of

_UNSAFE_TAGS = "center|embed|font|form|html|iframe|noscript|object|script|style|svg"
_TAG = re.compile(
    rf"</[a-z][a-z0-9]*>|<!--|<(?:{'|'.join(sorted(wording.TAGS))}|{_UNSAFE_TAGS})"
    r"(?:\s*+/?>|\s[^<>=]*+=)",
    re.I,
)
_ESCAPED_TAG = re.compile(r"&lt;(?:(?:/(?:p|div|a)|br ?/?)&gt;|img src=)")
_BLOCK = re.compile(r"<(?:p|br|div|pre|li|table|h[1-6]|blockquote|figure|script|style)\b", re.I)
_TAG_OR_LINE_END = re.compile(r"(<[^<>]*+>)|\n(\s*\n)?")
_BLANK_LINE = re.compile(r"\n\s*\n")
_MEDIA = ("<img", "<audio", "<video")


class Body(NamedTuple):
    html: str  # with the publisher's IDs, for `footnotes` to prefix or remove
    text: str


_NOTHING = Body("", "")


def first_body(candidates: Iterable[Text], base: str) -> Body:
    """The first candidate that still has something to show once it is safe."""
    for text in candidates:
        if (body := _body_of(text, base)).html:
            return body
    return _NOTHING


def first_wording(candidates: Iterable[Text], base: str) -> str:
    """Return the words of the first candidate that shows anything, or else its pictures."""
    for text in candidates:
        value, is_html = source_of(text)
        html = value if is_html else _paragraphs(value)
        if found := wording.text(html) or wording.pictures(html, text.base or base):
            return found
    return ""


def _body_of(text: Text, base: str) -> Body:
    value, is_html = source_of(text)
    html = value if is_html else _paragraphs(value)
    if is_html or len(html) > MAX_HTML_BYTES // 4:  # our own paragraphs are safe, but may be long
        html = sanitise(html, text.base or base, keep_ids=True)
    plain = text_of(html)
    return Body(html, plain) if plain or any(tag in html for tag in _MEDIA) else _NOTHING


def source_of(text: Text) -> tuple[str, bool]:
    """The text as its publisher meant it to be read, and whether that is as HTML."""
    value, is_html = _unescaped(text)
    return _with_line_breaks(value) if is_html and text.kind == "unknown" else value, is_html


def has_tags(text: str) -> bool:
    """Whether there is HTML here, which "Box<Item>" and "a < b" are not."""
    return bool(_TAG.search(text))


def _unescaped(text: Text) -> tuple[str, bool]:
    """The text without any surplus layer of escaping, and whether it is HTML."""
    value = characters.unwrap(text.value, text.kind)
    if text.kind != "unknown" or has_tags(value):
        return value, text.kind != "plain"
    is_escaped_twice = value.startswith("&lt;") and bool(_ESCAPED_TAG.search(value))
    return characters.decode_entities(value), is_escaped_twice


def _with_line_breaks(html: str) -> str:
    """Show notes and forum posts are often typed text with a few links, and no other markup."""
    if _BLOCK.search(html) or not _BLANK_LINE.search(html):
        return html
    return _TAG_OR_LINE_END.sub(lambda it: it[1] or ("<br><br>" if it[2] else "<br>"), html)


def _paragraphs(text: str) -> str:
    escaped = escape(characters.clean(text[:MAX_HTML_BYTES]).strip(), quote=False)
    parts = (part.strip().replace("\n", "<br>") for part in _BLANK_LINE.split(escaped))
    return "".join(f"<p>{part}</p>" for part in parts)
