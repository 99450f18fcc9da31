"""One pass over a publisher's HTML that applies the rewrites and takes out what will be dropped.

It comes before the sanitiser, so nothing that it removes counts toward a limit. HTML with nothing
to rewrite comes back unchanged.
"""

import re
from functools import cached_property

from fetcher.parsing.markup import embeds, nesting, rewrites, sanitiser
from fetcher.parsing.markup.held import Held
from fetcher.parsing.markup.rewrites import Rewrite
from fetcher.parsing.markup.tags import Tag, end_of, start_tag, tag_at

_TELLING_TAGS = "dialog|iframe|no[sef]|object|s(?:cript|elect|tyle|vg)|t(?:em|ex|it)"
_TELLING_CLASSES = "|".join(
    sorted({"katex", "MathJax", *rewrites.HIDING_CLASSES, *rewrites.EMOJI_CLASSES})
)
_TELLING_NAMES = "href|class|s(?:tyle|rc=)|alt|hidden|aria-h|cite|data-(?:href|url|embed|inst)"
_PLAIN_ATTRIBUTE = rf"""
    href="(?:http[^"<]*+"(?![^<>]*+>\s*+</a>)|[^":<]*+"|\#[^"<]*+")
    | class="(?>(?!{_TELLING_CLASSES})[^"<\ \t\n]++\ *+)*+"
    | src="(?![dD\s&])[^"<]*+"
    | alt="(?:\w[^"<]*+)?"
    | style="(?>[^"<:]*+:(?:(?<!(?i:play:|lity:|flow:|...\s:))|(?=\ *+[abfitv])))*+[^"<:]*+"
    | (?!{_TELLING_NAMES})[a-z-]++=(?:"[^"<]*+"|'[^'<]*+'|\w++)
    | class=(?!{_TELLING_CLASSES})\w++
"""
# Skips the tags that plainly need no rule, which is nearly all of them.
_WORTH_A_LOOK = re.compile(
    rf"""<(?!/|(?!{_TELLING_TAGS})[a-z][a-z0-9]*+(?:>|(?>\s++(?:{_PLAIN_ATTRIBUTE}))*+\ ?/?>))
    (?=[a-zA-Z]|!--)""",
    re.X,
)
_ANY_TAG = re.compile(r"<(?=/?[a-zA-Z]|!--)")
_EMBEDS = re.compile(r"<script|<object|embed|twitter-|instagram-|fb-(?:post|video)|<lite-", re.I)
# Scripts, comments and the like that are this short are left for the sanitiser to drop.
_SMALL_CHARACTERS = 2000
_UNSEEN = {"", *sanitiser.DROPPED_WITH_CONTENT} - {"iframe", "noscript", "svg"}
_NEEDED_TAGS = {*sanitiser.TAGS, "embed", "iframe", "noscript", "picture"}
_NEEDED_ATTRIBUTES = {"srcset", *embeds.LAZY_ATTRIBUTES}.union(*sanitiser.ATTRIBUTES.values())


def prepared(html: str, held: Held) -> str:
    is_huge = len(html) > sanitiser.MAX_SOURCE_CHARACTERS or (
        len(html) > 3 * nesting.MAX_TAGS and html.count("<") > nesting.MAX_TAGS
    )
    first = (_ANY_TAG if is_huge else _WORTH_A_LOOK).search(html)
    return _Pass(html, held, is_huge).run(first.start()) if first else html


class _Pass:
    def __init__(self, html: str, held: Held, is_huge: bool) -> None:
        self.html, self.held, self.is_huge = html, held, is_huge
        self.frames: set[str] = set()
        self.formula_end = 0  # of a typesetter's wrapper that has been searched for MathML

    @cached_property
    def has_embeds(self) -> bool:
        return bool(_EMBEDS.search(self.html))

    def run(self, position: int) -> str:
        html = self.html
        parts: list[str] = []
        finder = _ANY_TAG if self.is_huge else _WORTH_A_LOOK
        copied = kept = 0
        while kept <= nesting.MAX_TAGS and (found := finder.search(html, position)):
            tag = tag_at(html, found.start())
            new, position = self._rewrite(tag) or (html[tag.start : tag.end], tag.end)
            kept += "<" in new
            if new != html[tag.start : position]:
                parts += (html[copied : tag.start], new)
                copied = position
        return "".join([*parts, html[copied:]]) if parts else html

    def _rewrite(self, tag: Tag) -> Rewrite:
        html = self.html
        if tag.name.startswith("/"):
            return self._trimmed(tag)
        if tag.name == "iframe":
            return self._frame(tag)
        return (
            rewrites.hidden(html, tag)
            or self._math_alone(tag)
            or rewrites.formula(html, tag)
            or rewrites.emoji(tag)
            or rewrites.picture(html, tag, self.held)
            or rewrites.app_link(tag, self.held)
            or self._frame(tag)
            or self._embed(tag)
            or self._unseen(tag)
            or self._trimmed(tag)
        )

    def _math_alone(self, tag: Tag) -> Rewrite:
        if tag.start < self.formula_end or not (found := rewrites.math_in(self.html, tag)):
            return None
        math, self.formula_end = found
        if math is None:
            return None
        end = min(end_of(self.html, math), self.formula_end)
        return self.html[math.start : end], self.formula_end

    def _frame(self, tag: Tag) -> Rewrite:
        """Gives a frame its real address. The copy for readers without scripts counts once."""
        frame = tag
        if tag.name == "noscript":
            frame = tag_at(self.html, tag.end)
        if frame.name != "iframe":
            return None
        address, end = rewrites.frame_address(frame), end_of(self.html, tag)
        is_copy = frame is not tag and address in self.frames
        self.frames.add(address)
        if not address or is_copy or rewrites.hidden(self.html, frame):
            return "", end
        if frame is tag and address == (tag.get("data-src") or tag.get("src")) and not self.is_huge:
            return self.html[tag.start : end], end
        return start_tag("iframe", {"src": address, "title": frame.get("title")}) + "</iframe>", end

    def _embed(self, tag: Tag) -> Rewrite:
        rewrite = rewrites.embed(self.html, tag)
        return rewrite if rewrite and self.has_embeds else None

    def _unseen(self, tag: Tag) -> Rewrite:
        if tag.name not in _UNSEEN or tag.is_empty:
            return None
        end = end_of(self.html, tag)
        is_small = end - tag.start <= _SMALL_CHARACTERS and not self.is_huge
        return self.html[tag.start : end] if is_small else "", end

    def _trimmed(self, tag: Tag) -> Rewrite:
        """In a huge body, a tag without what the sanitiser would drop of it."""
        if not self.is_huge or (tag.name.lstrip("/") in _UNSEEN and tag.name):
            return None
        if tag.name.lstrip("/") not in _NEEDED_TAGS:
            return "", tag.end
        needed = {
            key: value
            for key, value in tag.attributes.items()
            if key in _NEEDED_ATTRIBUTES and not value.startswith("data:")
        }
        return start_tag(tag.name, needed), tag.end
