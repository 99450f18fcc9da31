"""Rewrites pictures and players that need a script or a frame, before those are stripped."""

import re
from html import escape

from selectolax.lexbor import LexborHTMLParser, LexborNode

_LAZY_SOURCES = (
    *("data-src", "data-lazy-src", "data-original", "data-original-src"),
    *("data-actualsrc", "data-lazy"),
)
_SOURCE_SETS = ("data-srcset", "data-lazy-srcset", "srcset")
_NEEDS_REWRITING = re.compile(
    r"<(?:iframe|embed|noscript|picture"
    r"""|img(?![^<>]*\ssrc=["']?(?:http|/))"""
    rf"|img[^<>]*\s(?:{'|'.join(_LAZY_SOURCES)}|data-srcset|data-lazy-srcset)=)",
    re.I,
)
_CANDIDATE = re.compile(r"([^\s,]\S*?)(?:,+\s|,*\Z|\s+(?:(\d{1,5}(?:\.\d+)?)[wx])?[^,]*)")
_PLAYERS = (
    (
        re.compile(r"//(?:www\.)?youtube(?:-nocookie)?\.com/(?:embed|v)/(?!videoseries)([\w-]+)"),
        "https://www.youtube.com/watch?v={}",
    ),
    (re.compile(r"//player\.vimeo\.com/video/(\d+)(?!\d|\?h=)"), "https://vimeo.com/{}"),
)


def made_plain(html: str) -> str:
    """Gives lazy images a real `src`, and turns frames into links. The result is not yet safe."""
    if not _NEEDS_REWRITING.search(html):
        return html
    tree = LexborHTMLParser(f"<body>{html}")
    shown = set()
    for image in tree.css("img"):
        source = _image_source(image)
        image.attrs["src"] = source
        if _is_fallback(image) and source in shown:
            image.attrs["src"] = ""
        shown.add(source)
    for fallback in tree.css("noscript"):
        for image in fallback.css("img"):
            fallback.insert_before(image)
    for frame in tree.css("iframe, embed"):
        if link := _link_to(frame):
            frame.insert_before(link)
    return (tree.body and tree.body.inner_html) or ""


def _is_fallback(image: LexborNode) -> bool:
    return image.parent is not None and image.parent.tag == "noscript"


def _image_source(image: LexborNode) -> str:
    own = image.attributes
    siblings = image.parent.css("source") if _is_in_picture(image) and image.parent else []
    candidates = (
        *(own.get(name) for name in _LAZY_SOURCES),
        *(_largest(own.get(name)) for name in _SOURCE_SETS[:2]),
        own.get("src"),
        _largest(own.get("srcset")),
        *(_largest(each.attributes.get(name)) for each in siblings[:1] for name in _SOURCE_SETS),
    )
    return next((url for url in candidates if url and not url.startswith("data:")), "")


def _is_in_picture(image: LexborNode) -> bool:
    return image.parent is not None and image.parent.tag == "picture"


def _largest(source_set: str | None) -> str:
    candidates = _CANDIDATE.findall(source_set or "")
    return str(max(candidates, key=lambda each: float(each[1] or 1), default=[""])[0])


def _link_to(frame: LexborNode) -> LexborNode | None:
    own = frame.attributes
    url = (own.get("data-src") or own.get("src") or "").strip()
    if not url.startswith(("http", "/")) or own.get("width") in ("0", "1"):
        return None
    for player, page in _PLAYERS:
        if video := player.search(url):
            url = page.format(video[1])
    label = escape(own.get("title") or url)
    return LexborHTMLParser(f'<div><a href="{escape(url)}">{label}</a></div>').css_first("div")
