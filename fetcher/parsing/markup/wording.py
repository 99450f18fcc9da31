"""What a publisher's HTML says, read without the sanitiser.

Fingerprints hash these results and are stored, so the result for any HTML must never change.
Nothing here is safe to show as HTML. For ordinary markup the results equal what releases 1.0.0 and
1.1.0 hashed, which keeps their tombstones and archives valid.
"""

import re
from html import escape, unescape

from fetcher.parsing.fields import characters, urls
from fetcher.parsing.markup.tags import Tag, start_tag, tag_at

MAX_CHARACTERS, MAX_FRAMES, MAX_PICTURE_TAGS = 2_000_000, 200, 1000
_BLOCKS = """address article aside blockquote br caption center dd details div dl dt fieldset
    figcaption figure footer h1 h2 h3 h4 h5 h6 header hgroup hr legend li main nav ol p pre section
    summary table tr ul"""
_OTHERS = """a abbr audio b bdi bdo cite code col colgroup del dfn em i img ins kbd mark q rp rt
    ruby s samp small source span strike strong sub sup tbody td tfoot th thead time tt u var video
    wbr math menclose mfrac mi mmultiscripts mn mo mover mpadded mprescripts mroot mrow ms mspace
    msqrt mstyle msub msubsup msup mtable mtd mtext mtr munder munderover semantics"""
TAGS = frozenset(f"{_BLOCKS} {_OTHERS}".split())
LAZY_SOURCES = (
    *("data-src", "data-lazy-src", "data-original", "data-original-src"),
    *("data-actualsrc", "data-lazy", "data-lazyload", "data-echo"),
)
_GAPS = dict.fromkeys(_BLOCKS.split(), "\n") | {"td": " ", "th": " "}
_GAPS |= {form: gap for name, gap in _GAPS.items() for form in (name.upper(), name.title())}
_REST_OF_TAG = r"""[^>=]*+(?>=\s*+(?:"[^"]*+"|'[^']*+')?[^>=]*+)*+>?"""
_TAG = re.compile(rf"<(?:/?([a-zA-Z][^\s/>]*+)(?:>|{_REST_OF_TAG})|[!?][^>]*+>?)")
_UNSEEN = re.compile(
    r"<(?![/p])(?=[!EINSTn]|an|emb|if|s[cev]|sty|t[ei])(?is:!--.*?(?:-->|\Z)"
    rf"|embed(?=[\s/>]){_REST_OF_TAG}|(annotation|iframe|no(?:embed|frames|script)|script|select"
    rf"|style|svg|template|textarea|title)(?=[\s/>]){_REST_OF_TAG}(?:(?<=/>)|.*?(?:</\1\s*+>|\Z)))"
)
_LONG_NUMBER = re.compile(r"&#\d{100,}")  # which `unescape` may refuse
_CODE_BLOCK = re.compile(r"<pre\b[^<>]*+>(.*?)(?:</pre>|\Z)", re.I | re.S)
_SPACES = re.compile("   *")
_PLAYERS = (
    (
        re.compile(r"//(?:www\.)?youtube(?:-nocookie)?\.com/(?:embed|v)/(?!videoseries)([\w-]+)"),
        "https://www.youtube.com/watch?v={}",
    ),
    (re.compile(r"//player\.vimeo\.com/video/(\d+)(?!\d|\?h=)"), "https://vimeo.com/{}"),
)
_MEDIA = ("img", "audio", "video")
_TELLING = {"alt", "dir", "height", "href", "lang", "poster", "src", "title", "type", "width"}
_ADDED = {"a": {"rel": "noopener noreferrer"}, "audio": {"controls": ""}, "video": {"controls": ""}}


def text(html: str) -> str:
    """Return the words, a line for each block. White space collapses, except in code blocks."""
    html = _visible(html)
    parts = _CODE_BLOCK.split(html) if "<pre" in html or "<PRE" in html else [html]
    lines = [_code(part) if index % 2 else _prose(part) for index, part in enumerate(parts)]
    return "\n".join(filter(None, lines))


def pictures(html: str, base: str) -> str:
    """Return a standard spelling of a body that has no words, or "" if it has no media either."""
    html, parts, position, has_media = _visible(html), list[str](), 0, False
    while position < len(html) and len(parts) < 2 * MAX_PICTURE_TAGS:
        tag = tag_at(html, position)
        spelling = _spelled(tag, base) if tag.name.lstrip("/") in TAGS else ""
        has_media |= bool(spelling) and tag.name in _MEDIA
        parts += (html[position : tag.start], spelling)
        position = tag.end
    return "".join(parts).strip() if has_media else ""


def link_to_frame(frame: str) -> str:
    """Return the link that stands for an `iframe` or `embed` tag, or "" if it has no address."""
    tag = tag_at(frame[:4096], 0)
    url = tag.get("data-src") or tag.get("src")
    if not url.startswith(("http", "/")) or tag.get("width") in ("0", "1"):
        return ""
    for player, page in _PLAYERS:
        if video := player.search(url):
            url = page.format(video[1])
    return f'<div><a href="{escape(url)}">{escape(tag.attributes.get("title") or url)}</a></div>'


def _visible(html: str) -> str:
    frames = 0

    def stand_in(element: re.Match[str]) -> str:
        nonlocal frames
        is_frame = element[0][1:6].lower() in ("ifram", "embed")
        return (
            link_to_frame(element[0]) if is_frame and (frames := frames + 1) <= MAX_FRAMES else ""
        )

    return _UNSEEN.sub(stand_in, characters.clean(html[:MAX_CHARACTERS]))


def _prose(html: str) -> str:
    lines = _without_tags(html.replace("\n", " ")).replace("\t", " ").split("\n")
    return _SPACES.sub(" ", "\n".join(filter(None, map(str.strip, lines))))


def _code(html: str) -> str:
    return _without_tags(html).rstrip().lstrip("\n")


def _without_tags(html: str) -> str:
    parts = _TAG.split(html)  # text and the names of tags, by turns
    parts[1::2] = [_GAPS.get(name, "") for name in parts[1::2]]
    words = "".join(parts)
    if "&" in words:
        words = characters.clean(unescape(_LONG_NUMBER.sub("\ufffd", words)))
    return words.replace("\xa0", " ")


def _spelled(tag: Tag, base: str) -> str:
    kept = {key: value for key, value in reversed(tag.attributes.items()) if key in _TELLING}
    if tag.name == "img":
        if {tag.get("width"), tag.get("height")} <= {"0", "1"}:  # a tracking pixel
            return ""
        sources = map(tag.get, (*LAZY_SOURCES, "data-srcset", "data-lazy-srcset", "src", "srcset"))
        kept["src"] = next((url for url in sources if url and not url.startswith("data:")), "")
        if not kept["src"]:
            return ""
    for key in kept.keys() & {"href", "poster", "src"}:
        if not kept[key].startswith("http"):
            kept[key] = urls.absolute(kept[key], base) or kept[key]
    return start_tag(tag.name, kept | _ADDED.get(tag.name, {})).replace("&#x27;", "'")
