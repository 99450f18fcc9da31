"""Absolute http(s) URLs, with no credentials in them."""

import re
from collections.abc import Iterable
from urllib.parse import quote, urljoin

from models.base.text.characters import storable

MAX_URL_CHARACTERS = 4096

_PLAIN = re.compile(r"https?://[\w.-]+(?::\d+)?(?:[/?#][!#-;=?-~]*)?", re.A)
_HOST = r"""(?:[^\s/?#\\@<>"\[\]:]+|\[[0-9a-f:.]+\])(?::\d*)?"""
_PARTS = re.compile(rf"(https?)://(?:[^/?#\\]*@)?({_HOST})([/?#].*)?", re.I | re.S)
_ORIGIN = re.compile(r"https?://[^/?#]+")
_FROM_ROOT = re.compile(r"/\w")
# Publishers escape twice, or escape inside CDATA.
_ESCAPED_AMPERSAND = re.compile(r"&(?:amp;|#0*38;|#x0*26;)+")
_MISTYPED_START = re.compile(r"\A(?:(https?:)(?:/|///+)(?=[\w-]+\.[\w.-]+/)|(?=www\.[\w-]+\.\w))")
_UNSAFE = re.compile(r'[\s"<>]')


def absolute(url: str, base: str) -> str | None:
    """`url` resolved against `base`, or None if that gives no http(s) URL."""
    # The commonest relative forms need no `urljoin`, which is slow.
    if url.startswith("#") and base:
        url = base.partition("#")[0] + url
    elif _FROM_ROOT.match(url) and "/." not in url and (origin := _ORIGIN.match(base)):
        url = origin[0] + url
    if len(url) > MAX_URL_CHARACTERS:
        return None
    if _PLAIN.fullmatch(url) and ";" not in url:
        return url
    url = storable(url).strip().replace("\n", "").replace("\t", "")
    if not url:
        return None
    url = _MISTYPED_START.sub(r"\1//", _ESCAPED_AMPERSAND.sub("&", url))
    try:
        parts = _PARTS.fullmatch(url) or _PARTS.fullmatch(urljoin(base or "https:", url))
    except ValueError:
        return None
    if not parts:
        return None
    rest = _UNSAFE.sub(lambda character: quote(character[0]), parts[3] or "")
    url = f"{parts[1].lower()}://{parts[2]}{rest}"
    return url if len(url) <= MAX_URL_CHARACTERS else None


def first_url(candidates: Iterable[str], base: str) -> str | None:
    for candidate in candidates:
        if url := absolute(candidate, base):
            return url
    return None


def base_of(address: str) -> str:
    """A fetched address less userinfo and query, whose secrets "#top" would otherwise inherit."""
    return absolute(address.partition("#")[0].partition("?")[0], "") or ""
