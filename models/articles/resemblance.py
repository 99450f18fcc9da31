"""Whether two articles are one story. Pure. In doubt they are not, since a wrong fold hides news.

Keys find the candidates: one for the link, and a MinHash of the opening. They are stored, so a
change to them needs a way to index stored articles anew.
"""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from hashlib import blake2b
from itertools import takewhile
from typing import NamedTuple
from zlib import crc32

from models.base.packing import pack_ids, unpack_ids
from models.base.urls import TRACKING, without_tracking
from models.search.vocabulary import fold

SHINGLE = 5  # words in a row
OPENING = 40  # words that the MinHash covers, so that a footer leaves it alone
TEXT_KEYS = 3
FEWEST_WORDS, FEWEST_BYTES = 20, 100  # an unspaced script has a word for each character
LONGEST_NOTICE = 60  # words of a text that may stand in for an article, as a paywall's does
MOST_CREDITS, LONGEST_CREDIT = 6, 400  # sentences at each end of a text, and characters of each
LINK = re.compile(r"https?://(?:www\.)?([^/?#]*)([^?#]*)\??([^#]*)#?(.*)", re.IGNORECASE)
FRONT_PAGE = re.compile(r"(/(index\.\w+|home|blog|news|[a-z]{2}))?", re.IGNORECASE)
# A fragment that names a part of any page, or where the reader came from.
PAGE_PART = re.compile(
    r"(comments|respond|top|main|content|more(-\d+)?|atom-\w+|rss|(ref|src|source)=[a-z].*)?",
    re.IGNORECASE,
)
SENTENCE_END = re.compile(r"\n+|(?<=[.!?])\s+|(?<=[。！？])")
# Spaces and punctuation, which publishers set as they please. Beside a digit they can be meant.
TYPOGRAPHY = re.compile(r"""[\s"'‘’“”„«»‹›()\[\];…\xad、。]+|[-‐–—.,:!](?!\d)|(?<!\d)[.,:]""")
# What a site adds when it publishes a text again. Any other addition has to recur in its feed.
CREDIT = re.compile(
    r"(?:^|\b(?:article|post|story|piece)\b.*)\b(?:appeared first|republished|reprinted"
    r"|(?:first|originally) (?:appeared|published|posted)|syndicated|cross-?posted)\b"
    r"|^\W*(?:read (?:more|the (?:original|full|rest))|continue reading|thanks for reading"
    r"|copyright\b.{0,5}\d{4}|©|all rights reserved|follow us\b"
    r"|source:(?-i:\s*(?:[A-Z]|\S+\.\w))\S*(?: \S+){0,4}$)"
    r"|\b(?:subscribe to|sign up (?:to|for)) our\b",
    re.IGNORECASE,
)
AMENDMENT = re.compile(
    r"\b(?:amend|clarif|correct|erroneous|error|incorrect|misstat|retract|updated?:|wrong)",
    re.IGNORECASE,
)
WORDPRESS_CREDIT = re.compile(r"(?<!\S)The post .{1,1000} appeared first on .{1,200}\Z")


class Text(NamedTuple):
    """What is compared of an article."""

    title: str
    link: str | None
    audio_url: str | None
    content: str
    site: str  # its feed's title
    neighbours: Callable[[], Iterable[str]]  # reads the texts of a few others of that feed


class Keys(NamedTuple):
    link: int  # 0 where it proves nothing
    text: Sequence[int]  # and, for a link with a fragment, the key of its page

    def every(self) -> list[int]:
        return [self.link, *self.text] if self.link else list(self.text)

    def packed(self) -> bytes:
        return pack_ids([self.link, *self.text])

    @staticmethod
    def unpacked(packed: bytes | None) -> "Keys":
        link, *text = unpack_ids(packed) if packed else (0,)
        return Keys(link, text)


NO_COPIES = Keys(0, ())  # of an article that is never taken for a copy


def _hash(text: bytes) -> int:
    return int.from_bytes(blake2b(text, digest_size=8).digest(), "big", signed=True)


def page_of(link: str | None) -> str | None:
    """The link without what does not change what it shows. None for a site's front page."""
    if not (found := LINK.match(link or "")):
        return None
    host, path, query, fragment = found[1].lower(), found[2].rstrip("/"), found[3], found[4]
    query = without_tracking(query)
    fragment = "" if PAGE_PART.fullmatch(fragment) or TRACKING.match(fragment) else f"#{fragment}"
    if not query and not fragment and FRONT_PAGE.fullmatch(path):
        return None
    return f"{host}{path}?{query}{fragment}"


def _whole_page(link: str | None) -> str | None:
    return page_of((link or "").partition("#")[0])


def _words(text: str) -> list[bytes]:
    return fold(text).encode().split()


def keys_of(link: str | None, content: str) -> Keys:
    page, words = page_of(link), _words(content[: 16 * OPENING])[:OPENING]
    is_long_enough = len(words) >= FEWEST_WORDS and sum(map(len, words)) >= FEWEST_BYTES
    shingles = map(b" ".join, zip(*(words[n:] for n in range(SHINGLE)), strict=False))
    least = sorted(set(shingles), key=crc32)[:TEXT_KEYS] if is_long_enough else []
    if page and (whole := _whole_page(link)) and whole != page:
        least = [*least, whole.encode()]
    return Keys(_hash(page.encode()) if page else 0, sorted(map(_hash, least)))


def is_one_link(first: str | None, second: str | None) -> bool:
    return bool(page := page_of(first)) and page == page_of(second)


def are_copies(first: Text, second: Text, shares_link_key: bool) -> bool:
    """Whether a reader of either article would lose nothing by never seeing the other.

    `shares_link_key` says that one's link found the other, and that neither's feed repeats it.
    """
    pages = page_of(first.link), page_of(second.link)
    if shares_link_key and is_one_link(first.link, second.link):
        return True
    if not _have_one_title(first, second) or _have_two_recordings(first, second):
        return False
    if pages[0] != pages[1] and all(pages) and _is_place_in(first.link, second.link):
        return bool(first.title)
    return _have_one_text(first, second)


def _is_place_in(*links: str | None) -> bool:
    """Whether one link leads to a page, and the other to a place in that page."""
    pages = [_whole_page(link) for link in links]
    return pages[0] == pages[1] and pages[0] in map(page_of, links)


def _said(text: str) -> str:
    return TYPOGRAPHY.sub("", unicodedata.normalize("NFKC", text).casefold())


def _have_one_title(first: Text, second: Text) -> bool:
    """Whether the titles say the same, but for a site's name before or after either."""

    def spellings(text: Text) -> set[str]:
        title, site = (_said(part.replace("|", " ")) for part in (text.title, text.site))
        return {title, title.removeprefix(site) or title, title.removesuffix(site) or title}

    return bool(spellings(first) & spellings(second))


def _have_two_recordings(first: Text, second: Text) -> bool:
    """Whether the recordings' file names differ. Trackers change the rest of an address."""
    addresses = filter(None, (first.audio_url, second.audio_url))
    return len({url.partition("?")[0].rpartition("/")[2] for url in addresses}) > 1


def _have_one_text(first: Text, second: Text) -> bool:
    if _said(text := first.content) != _said(second.content):
        ours, theirs = _without_credits(first), _without_credits(second)
        if not (text := max((ours[said] for said in ours.keys() & theirs), key=len, default="")):
            return False
    words = _words(text[: 32 * LONGEST_NOTICE])
    if len(words) < FEWEST_WORDS:
        return False
    # A short text that has no word of the title may be a notice, with the article behind the link.
    title = _stems(_words(first.title))
    return len(words) > LONGEST_NOTICE or not title or bool(title & _stems(words))


def _stems(words: Sequence[bytes]) -> set[bytes]:
    return {word[:5] for word in words if len(word) > 3 or not word.isalpha()}


def _sentences(content: str) -> list[str]:
    return [sentence for sentence in SENTENCE_END.split(content.strip()) if sentence]


def _recurring(sentences: Sequence[str], neighbours: Iterable[str]) -> set[str]:
    """Return those of a text's first and last sentences that open or close all its neighbours."""

    def ends(of: Sequence[str]) -> set[str]:
        return set(map(_said, (*of[:MOST_CREDITS], *of[-MOST_CREDITS:])))

    left, is_seen = ends(sentences), False
    for neighbour in neighbours:
        left, is_seen = left & ends(_sentences(neighbour)), True
        if not left:
            break
    return left if is_seen else set()


def _without_credits(text: Text) -> dict[str, str]:
    """Return the text without none, some or all of the credits at its ends, keyed by `_said`."""
    end = max(0, len(text.content) - 3 * LONGEST_CREDIT)
    sentences = _sentences(text.content[:end] + WORDPRESS_CREDIT.sub("", text.content[end:]))
    recurring = _recurring(sentences, text.neighbours())

    def is_credit(sentence: str) -> bool:
        if len(sentence) > LONGEST_CREDIT:
            return False
        is_stock = CREDIT.search(sentence) and not AMENDMENT.search(sentence)
        return bool(is_stock) or _said(sentence) in recurring

    first, last = (
        len([*takewhile(is_credit, side[:MOST_CREDITS])]) for side in (sentences, sentences[::-1])
    )
    said, count = [_said(sentence) for sentence in sentences], len(sentences)
    cuts = [slice(start, count - end) for start in range(first + 1) for end in range(last + 1)]
    return {"".join(said[cut]): " ".join(sentences[cut][: LONGEST_NOTICE + 1]) for cut in cuts}
