"""Rewrites pictures and players that need a script or a frame, before those are stripped."""

import re
from collections import Counter

from selectolax.lexbor import LexborHTMLParser, LexborNode

from fetcher.parsing.markup.wording import LAZY_SOURCES, MAX_FRAMES, link_to_frame

_LAZY_SETS = ("data-srcset", "data-lazy-srcset")
LAZY_ATTRIBUTES = LAZY_SOURCES + _LAZY_SETS
_EMBED = re.compile(
    r"<(?=[eEiInN]|s[ct][ry]|t[ei])(?i:(img|noscript)|(iframe|embed)|script|style|textarea|title)"
    r"\b[^<>]*+>?"
)
_HIDING = re.compile(r"<(/?)(iframe|script|style|textarea|title)\b[^<>]*+>", re.I)
_REAL_SOURCE = re.compile(r"""\ssrc=["']?(?!data:)[^\s"']""")
_LAZY = re.compile(f"(?:{'|'.join(LAZY_ATTRIBUTES)})=")
_CANDIDATE = re.compile(r"([^\s,]\S*+)(?:(?<=,)|\s*+(?:(\d{1,5}(?:\.\d+)?)[wx])?[^,]*)")


def made_plain(html: str) -> str:
    """Puts a link before each frame, and gives lazy images a `src`. The result is not yet safe."""
    needs_tree = needs_end_tags = False  # most articles can do without
    frames = 0

    def visit(tag: re.Match[str]) -> str:
        nonlocal needs_tree, needs_end_tags, frames
        text = tag[0]
        if tag[1]:
            if not _REAL_SOURCE.search(text) or ("data-" in text and _LAZY.search(text)):
                needs_tree = True
            return text
        needs_end_tags |= text.endswith("/>")
        if tag[2] and (frames := frames + 1) <= MAX_FRAMES:
            return link_to_frame(text) + text
        return text

    html = _EMBED.sub(visit, html)
    if needs_end_tags:
        html = _with_end_tags(html)
    return _with_real_images(html) if needs_tree else html


def _with_end_tags(html: str) -> str:
    """To HTML, XML's empty <script/> stays open, and hides the rest of the article."""
    unclosed: Counter[str] = Counter()
    for is_end, name in _HIDING.findall(html):
        unclosed[name.lower()] += -1 if is_end else 1

    def closed(tag: re.Match[str]) -> str:
        is_open = tag[0].endswith("/>") and unclosed[tag[2].lower()] > 0
        return f"{tag[0]}</{tag[2]}>" if is_open else tag[0]

    return _HIDING.sub(closed, html)


def _with_real_images(html: str) -> str:
    show_real_images(tree := LexborHTMLParser(f"<body>{html}"))
    return (tree.body and tree.body.inner_html) or ""


def show_real_images(tree: LexborHTMLParser) -> None:
    fallbacks = {image.mem_id for image in tree.css("noscript img")}
    shown = set()
    for image in tree.css("img"):
        if image.mem_id not in fallbacks:
            image.attrs["src"] = source = _source_of(image)
            shown.add(source)
    for image in tree.css("noscript img"):  # a copy for readers without scripts
        wrapper = image.parent
        while wrapper and wrapper.tag != "noscript":
            wrapper = wrapper.parent
        if wrapper and _source_of(image) not in shown:
            wrapper.insert_before(image)


def _source_of(image: LexborNode) -> str:
    own = image.attributes
    candidates = [
        *(own.get(name) for name in LAZY_SOURCES),
        *(_largest(own.get(name)) for name in _LAZY_SETS),
        own.get("src"),
        _largest(own.get("srcset")),
    ]
    source = image.prev
    if source and source.tag == "-text":
        source = source.prev
    if source and source.tag == "source":  # of a <picture>
        candidates += [_largest(source.attributes.get(name)) for name in ("srcset", *_LAZY_SETS)]
    return next((url for url in candidates if url and not url.startswith("data:")), "")


def _largest(source_set: str | None) -> str:
    candidates = _CANDIDATE.findall(source_set or "")
    url, _ = max(candidates, key=lambda each: float(each[1] or 1), default=("", ""))
    return str(url).rstrip(",")
