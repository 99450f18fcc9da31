"""Whether two articles are one story. Pure. In doubt they are not, since a wrong fold hides news.

Keys find the candidates: one for the link, and a MinHash of the opening. They are stored, so a
change to them needs a way to index stored articles anew.
"""

import re
from collections.abc import Sequence
from hashlib import blake2b
from typing import NamedTuple
from zlib import crc32

from models.articles.search import fold
from models.base.packing import pack_ids, unpack_ids
from models.base.urls import TRACKING

SHINGLE = 5  # words in a row
OPENING = 40  # words that the MinHash covers, so that a footer leaves it alone
TEXT_KEYS = 3
FEWEST_WORDS, FEWEST_BYTES = 20, 100  # an unspaced script has a word for each character
LONGEST_NOTICE = 60  # words of a text that may stand in for an article, as a paywall's does
LONGEST_COMPARED = 50_000  # characters
LEAST_SHARED = 0.9  # of the shorter text, up to its own footer
LONGEST_OWN_FOOTER = 0.2  # of the shorter text
LONGEST_ADDITION = 100  # words that only the longer has, or else half as many as both have
LINK = re.compile(r"https?://(?:www\.)?([^/?#]*)([^?#]*)\??([^#]*)(#[!/].*)?", re.IGNORECASE)
FRONT_PAGE = re.compile(r"(/(index\.\w+|home|blog|news|[a-z]{2}))?", re.IGNORECASE)


class Keys(NamedTuple):
    link: int  # 0 where it proves nothing
    text: Sequence[int]

    def every(self) -> list[int]:
        return [self.link, *self.text] if self.link else list(self.text)

    def packed(self) -> bytes:
        return pack_ids([self.link, *self.text])

    @staticmethod
    def unpacked(packed: bytes | None) -> "Keys":
        link, *text = unpack_ids(packed) if packed else (0,)
        return Keys(link, text)


def _hash(text: bytes) -> int:
    return int.from_bytes(blake2b(text, digest_size=8).digest(), "big", signed=True)


def page_of(link: str | None) -> str | None:
    """The link without what does not change the page. None for a site's front page."""
    if not (found := LINK.match(link or "")):
        return None
    host, path, query, route = found[1].lower(), found[2].rstrip("/"), found[3], found[4] or ""
    query = "&".join(pair for pair in query.split("&") if pair and not TRACKING.match(pair))
    if not query and not route and FRONT_PAGE.fullmatch(path):
        return None
    return f"{host}{path}?{query}{route}"


def _words(text: str) -> list[bytes]:
    return fold(text).encode().split()


def _shingles(words: Sequence[bytes]) -> list[bytes]:
    return list(map(b" ".join, zip(*(words[n:] for n in range(SHINGLE)), strict=False)))


def _opening(text: str) -> list[bytes]:
    return _words(text[: 16 * OPENING])[:OPENING]


def keys_of(link: str | None, content: str) -> Keys:
    page, words = page_of(link), _opening(content)
    is_long_enough = len(words) >= FEWEST_WORDS and sum(map(len, words)) >= FEWEST_BYTES
    least = sorted(set(_shingles(words)), key=crc32)[:TEXT_KEYS] if is_long_enough else ()
    return Keys(_hash(page.encode()) if page else 0, sorted(map(_hash, least)))


def may_be_a_notice(titles: Sequence[str], texts: Sequence[str]) -> bool:
    """One short text under two unrelated titles, with none of their words, is not their news."""
    words, others = (_words(text[: 32 * LONGEST_NOTICE]) for text in texts)
    if words != others or len(words) > LONGEST_NOTICE:
        return False
    one, other = map(_stems, map(_words, titles))
    return bool(one and other) and not one & other and not (one | other) & _stems(words)


def _stems(words: Sequence[bytes]) -> set[bytes]:
    return {word[:5] for word in words if len(word) > 3 or not word.isalpha()}


def are_copies(one: str, other: str) -> bool:
    """For texts that share a key: the longer holds nearly all of the shorter, and little else."""
    if one == other:
        return True
    few, many = sorted((set(_shingles(_opening(text))) for text in (one, other)), key=len)
    if 3 * len(few & many) < len(few):  # which is quick to see
        return False
    short, long = sorted((_words(text[:LONGEST_COMPARED]) for text in (one, other)), key=len)
    in_long = set(_shingles(long))
    is_shared = [shingle in in_long for shingle in _shingles(short)]
    # Texts that begin differently are different news, however much boilerplate follows.
    if not any(is_shared[: 2 * SHINGLE]):
        return False
    body = len(is_shared) - is_shared[::-1].index(True)
    figures = {
        word for word in short[: body + SHINGLE - 1] if not word.isalpha() and word.isascii()
    }
    return (
        sum(is_shared) >= LEAST_SHARED * body
        and len(is_shared) - body <= LONGEST_OWN_FOOTER * len(is_shared)
        and len(long) - len(short) <= max(LONGEST_ADDITION, len(short) / 2)
        and figures.issubset(long)  # else it is one form, filled in twice
    )
