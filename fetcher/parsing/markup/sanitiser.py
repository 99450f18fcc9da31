"""Publishers' HTML to HTML that is safe to show and bounded in size."""

import re
from contextvars import ContextVar
from functools import cache

import nh3

from fetcher.parsing.fields import characters, urls
from fetcher.parsing.markup import embeds, footnotes, nesting

MAX_HTML_BYTES = 500_000

# Larger than the result, as scripts, styles and inline images shrink to nothing.
MAX_SOURCE_CHARACTERS = 4 * MAX_HTML_BYTES
_MAX_GROWTH = 10
_ALWAYS_ALLOWED_BYTES = 10_000
_MATH = """math menclose mfrac mi mmultiscripts mn mo mover mpadded mprescripts mroot mrow ms mspace
    msqrt mstyle msub msubsup msup mtable mtd mtext mtr munder munderover semantics"""
_HTML = """a abbr address article aside audio b bdi bdo blockquote br caption center cite code col
    colgroup dd del details dfn div dl dt em fieldset figcaption figure footer h1 h2 h3 h4 h5 h6
    header hgroup hr i img ins kbd legend li main mark nav ol p pre q rp rt ruby s samp section
    small source span strike strong sub summary sup table tbody td tfoot th thead time tr tt u ul
    var video wbr"""
TAGS = frozenset(f"{_HTML} {_MATH}".split())
DROPPED_WITH_CONTENT = {
    *("annotation", "iframe", "noembed", "noframes", "noscript", "script", "select"),
    *("style", "svg", "template", "textarea", "title"),
}
ATTRIBUTES = {
    "*": {"dir", "id", "lang", "title"},
    "a": {"href", "name"},
    "audio": {"src"},
    "img": {"alt", "height", "src", "width"},
    "math": {"display"},
    "ol": {"reversed", "start"},
    "source": {"src", "type"},
    "td": {"colspan", "rowspan"},
    "th": {"colspan", "rowspan", "scope"},
    "time": {"datetime"},
    "video": {"height", "poster", "src", "width"},
}

_base: ContextVar[str] = ContextVar("base")
# References that may stand for a character that cannot be stored, unlike "&#39;" or "&#8217;".
_LOW_REFERENCE = re.compile(r"&#(?!0?3[2-9];|x2[0-9A-F];|160;|8\d\d\d;)")
# These match nh3's output, in which attributes are double-quoted and hold no angle bracket.
_USELESS_IMAGE = re.compile(  # an image with no address, or a tracking pixel
    r'<(?:img|source)(?:(?![^>]* src="[hH])|(?=[^>]* width="[01]")(?=[^>]* height="[01]"))[^>]*>'
)
_UNFINISHED = re.compile(r"(?:<[^<>]*|&\w*)\Z")


def sanitise(html: str, base: str, keep_ids: bool = False) -> str:
    """Keeps structure, pictures and media with absolute URLs, within `MAX_HTML_BYTES`.

    With `keep_ids`, the result is safe only once `footnotes` has prefixed or removed them.
    """
    _base.set(base)
    html = nesting.simplified(characters.clean(html[:MAX_SOURCE_CHARACTERS]))
    safe = _clean(embeds.made_plain(html))
    # Resolved URLs and copied tags could otherwise make each of many short items huge.
    room = limit = min(MAX_HTML_BYTES, _MAX_GROWTH * len(html) + _ALWAYS_ALLOWED_BYTES)
    if not keep_ids or (len(safe) * 4 > limit and len(safe.encode()) > limit):
        safe = footnotes.without_ids(safe)
    while len(safe) * 4 > limit and len(encoded := safe.encode()) > limit:
        # Cleaning again closes the open tags, which takes some room.
        room = room * 49 // 50 if room == limit else room * 3 // 4
        safe = _clean(_UNFINISHED.sub("", encoded[:room].decode(errors="ignore")))
    return safe


@cache
def _cleaner() -> nh3.Cleaner:
    """Build the cleaner once for every base, since that costs more than a short article does."""
    return nh3.Cleaner(
        tags=TAGS,
        clean_content_tags=DROPPED_WITH_CONTENT,
        attributes=ATTRIBUTES,
        set_tag_attribute_values={"audio": {"controls": ""}, "video": {"controls": ""}},
        url_schemes={"http", "https", "mailto"},
        url_relative=lambda url: urls.absolute(url, _base.get()),
    )


def _clean(html: str) -> str:
    safe = _cleaner().clean(html)
    if _LOW_REFERENCE.search(html):
        safe = characters.clean(safe)
    return (_USELESS_IMAGE.sub("", safe) if "<img" in safe else safe).strip()
