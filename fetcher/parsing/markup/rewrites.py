"""What should stand in the place of an element that needs its page's styles or scripts.

A rule gets the HTML and a start tag in it. It returns new HTML and the position up to which that
replaces the old, or None if it does not apply. Nothing here is safe until it is sanitised.
"""

import re
from html import escape

from fetcher.parsing.fields.characters import decode_entities
from fetcher.parsing.fields.urls import MAX_URL_CHARACTERS
from fetcher.parsing.markup import embeds, inline_pictures
from fetcher.parsing.markup.held import Held
from fetcher.parsing.markup.tags import Tag, end_of, start_tag, tag_at

Rewrite = tuple[str, int] | None

HIDING_CLASSES = {"screen-reader-text", "sr-only", "visually-hidden", "visuallyhidden"}
EMOJI_CLASSES = {
    *("custom-emoji", "emoji", "emojione", "emoticon", "smiley", "smilie", "smilies"),
    *("twemoji", "wlEmoticon", "wp-smiley"),
}
# The dashboard has this list too.
APP_SCHEMES = "ed2k|ftp|gemini|geo|gopher|ircs?|magnet|matrix|sms|tel|xmpp"

_HIDING_STYLE = re.compile(
    r"(?:^|;)\s*+(?:display\s*+:\s*+none|visibility\s*+:\s*+(?:hidden|collapse))\b", re.I
)
_NO_HEIGHT = re.compile(r"(?:^|;)\s*+max-height\s*+:\s*+0(?![.\d])", re.I)
_FORMULA = re.compile(r"(?:^|\s)(?:katex|MathJax|MathJax_SVG|MathJax_CHTML)(?:\s|$)")
_MATH_START = re.compile(r"<math[\s>]", re.I)
_AFTER_MATH = re.compile(r"</math>\s*+(?:</span>\s*+){0,3}\Z", re.I)
_EMOJI_SOURCE = re.compile(r"emoji|emoticon|smil(?:ey|ies)", re.I)
_EMOJI = re.compile(
    "(?:[#*0-9]\ufe0f?\u20e3|[©®\u200d\u203c-\u2bff\u3030\u303d\u3297\u3299\ufe0f"
    "\U0001f000-\U0001faff\U000e0020-\U000e007f]){1,16}"
)
_SHORT_CODE = re.compile(r":[\w+:-]{1,60}:")
_NOSCRIPT_NEXT = re.compile(r"\s*+<noscript>\s*+<img", re.I)
_SOURCE_BEFORE = re.compile(r"<source\s[^<>]*+>\s*+\Z", re.I)
_PICTURE_ATTRIBUTES = ("alt", "height", "id", "title", "width")
_SVG_TITLE = re.compile(r"<title[^<>]*+>([^<]{1,500})<", re.I)
_APP_LINK = re.compile(rf"(?:{APP_SCHEMES}):[^\x00-\x1f\x7f-\x9f]+", re.I)
_LAZY_FRAME = re.compile(r"-(?:src|lazy|lazyload|original|url)\b")
_EMBED_ADDRESSES = ("data-href", "data-url", "data-embed-url", "data-instgrm-permalink", "cite")
_SHARING = re.compile(r"share|a2a_|addthis|icon", re.I)
_SCRIPT_PAGE = re.compile(r"(https://(?:gist\.github\.com|asciinema\.org)/[\w/-]+)\.js\b")
_BLANK = re.compile(
    r"(?:\s++|&nbsp;|</?(?:blockquote|br|div|p|param|section|span)\b[^<>]*+>)", re.I
)
_MAX_BLANK_PARTS = 20


def hidden(html: str, tag: Tag) -> Rewrite:
    style = tag.get("style")
    is_hidden = (
        ("hidden" in tag.attributes and tag.get("hidden").lower() != "until-found")
        or _HIDING_STYLE.search(style)
        or (_NO_HEIGHT.search(style) and "hidden" in style)
        or not HIDING_CLASSES.isdisjoint(tag.get("class").split())
        or (tag.name == "dialog" and "open" not in tag.attributes)
    )
    # Players and lazy pictures are hidden only until a script has set them up.
    if not is_hidden or tag.name in ("audio", "video") or (tag.name == "img" and _is_lazy(tag)):
        return None
    return "", end_of(html, tag)


def formula(html: str, tag: Tag) -> Rewrite:
    """Typesetters send MathML beside a copy that needs their styles."""
    if tag.name == "script" and tag.get("type").startswith("math/tex"):
        end = end_of(html, tag)
        is_typeset = "MathJax-Element" in tag.get("id")
        tex = html[tag.end : end].rpartition("</")[0]
        return "" if is_typeset else f"<code>{escape(tex)}</code>", end
    is_copy = tag.get("aria-hidden") == "true" and _AFTER_MATH.search(
        html, max(tag.start - 100, 0), tag.start
    )
    if is_copy or tag.name == "annotation-xml" or "MathJax_Preview" in tag.get("class"):
        return "", end_of(html, tag)
    return None


def math_in(html: str, tag: Tag) -> tuple[Tag | None, int] | None:
    """For a typesetter's wrapper, its <math> if it has one, and the wrapper's end."""
    if tag.name != "mjx-container" and not _FORMULA.search(tag.get("class")):
        return None
    end = end_of(html, tag)
    math = _MATH_START.search(html, tag.end, end)
    return tag_at(html, math.start()) if math else None, end


def emoji(tag: Tag) -> Rewrite:
    text = tag.get("alt")
    if tag.name != "img" or not text:
        return None
    is_text_sized = re.fullmatch(r"[12]?\d(?:px)?|3[0-2]", tag.get("height") or tag.get("width"))
    is_named = _EMOJI_SOURCE.search(tag.get("src")[:MAX_URL_CHARACTERS])
    is_emoji = (
        (EMOJI_CLASSES.intersection(tag.get("class").split()) and len(text) <= 60)
        or (_EMOJI.fullmatch(text) and (is_named or is_text_sized or "em" in tag.get("style")))
        or (_SHORT_CODE.fullmatch(text) and is_named)
    )
    return (escape(text), tag.end) if is_emoji else None


def picture(html: str, tag: Tag, held: Held) -> Rewrite:
    """A drawing or a `data:` picture. One that cannot be shown leaves its description."""
    if tag.name == "svg":
        end = end_of(html, tag)
        source, read = html[tag.start : end], inline_pictures.from_svg
        title = _SVG_TITLE.search(source)
        own = {"alt": tag.get("aria-label") or (decode_entities(title[1].strip()) if title else "")}
    elif tag.name == "img" and tag.get("src")[:5].lower() == "data:":
        if _is_placeholder(html, tag):
            return None
        end, source, read = tag.end, tag.get("src"), inline_pictures.from_address
        own = {key: tag.get(key) for key in _PICTURE_ATTRIBUTES if key in tag.attributes}
    else:
        return None
    held.pictures_read += 1
    if held.pictures_read <= inline_pictures.MAX_PICTURES and (address := read(source)):
        return start_tag("img", {"src": held.stand_in(address), **own}), end
    return escape(own.get("alt", "")), end


def app_link(tag: Tag, held: Held) -> Rewrite:
    """A link that opens another program."""
    if tag.name == "a" and is_app_link(tag.get("href")):
        own = {key: tag.get(key) for key in ("id", "title") if tag.get(key)}
        return start_tag("a", {"href": held.stand_in(tag.get("href")), **own}), tag.end
    return None


def is_app_link(address: str) -> bool:
    return len(address) <= MAX_URL_CHARACTERS and bool(_APP_LINK.fullmatch(address))


def frame_address(tag: Tag) -> str:
    """Where a frame points once its page's scripts have run; "" for none, or for a tracker."""
    lazy = [tag.get(key) for key in tag.attributes if "-" in key and _LAZY_FRAME.search(key)]
    addresses = [tag.get("data-src"), *lazy, tag.get("src")]
    found = (each for each in addresses if each.startswith(("http", "/")))
    return "" if tag.get("width") in ("0", "1") else next(found, "")


def embed(html: str, tag: Tag) -> Rewrite:
    """A link for an element that is blank until a script fills it."""
    if tag.name == "script":
        page = _SCRIPT_PAGE.match(tag.get("src"))
        return (_link(page[1]), end_of(html, tag)) if page else None
    if tag.name == "lite-youtube" and tag.get("videoid"):
        return _link(f"https://www.youtube.com/watch?v={tag.get('videoid')}"), end_of(html, tag)
    keys = {"a": ("href",), "object": ("data",)}.get(tag.name, _EMBED_ADDRESSES)
    address = next(filter(None, map(tag.get, keys)), "")
    if not address.startswith(("http://", "https://", "//")) or _SHARING.search(tag.get("class")):
        return None
    position, end_tag = tag.end, f"</{tag.name}>"
    for _ in range(_MAX_BLANK_PARTS):
        if html[position : position + len(end_tag)].lower() == end_tag:
            if tag.name == "a":
                return html[tag.start : position] + escape(address), position
            return html[tag.start : position] + _link(address), position
        if not (blank := _BLANK.match(html, position)):
            break
        position = blank.end()
    return None


def _link(address: str) -> str:
    return f'<div><a href="{escape(address)}">{escape(address)}</a></div>'


def _is_lazy(tag: Tag) -> bool:
    return any(map(tag.get, embeds.LAZY_ATTRIBUTES))


def _is_placeholder(html: str, image: Tag) -> bool:
    return bool(
        _is_lazy(image)
        or image.get("srcset")[:5].lower() not in ("", "data:")
        or _NOSCRIPT_NEXT.match(html, image.end)
        or _SOURCE_BEFORE.search(html, max(image.start - 2000, 0), image.start)
    )
