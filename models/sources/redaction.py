"""Keeping a feed's address and secrets out of what is shown to strangers. Pure."""

import html
import re
from collections.abc import Collection, Iterator
from itertools import chain
from urllib.parse import SplitResult, parse_qsl, unquote, urlsplit

from models.sources.addresses import Address

SHORTEST_SECRET = 6
LOOKS_RANDOM = re.compile(r"(?=.*([a-z]\d|\d[a-z]|[a-z][A-Z].*[a-z][A-Z]|[A-Z]\d))[\w.=~+%-]{12,}")
NAMES_A_SECRET = re.compile(r"auth|key|pass|secret|sig|token|session|cookie", re.IGNORECASE)
UNBROKEN = re.compile(r"""[^\s"'<>]+""")  # such as a URL, in text or in an attribute
URL = re.compile(r"""https?://[^\s"'<>]+""", re.IGNORECASE)


class Redactor:
    """Takes out each address, or word, that holds one of the secrets.

    A source that nobody follows has lost its address. Any URL that seems to hold a secret may then
    be of it.
    """

    def __init__(self, addresses: Collection[Address], *also: str) -> None:
        known = [one for one in addresses if one.url]
        patterns = [*map(_whole, known), *chain(*map(_secrets, known)), *map(re.escape, also)]
        self._secret = re.compile("|".join(patterns) or "(?!)", re.IGNORECASE)
        self._has_to_guess = len(known) < len(addresses)

    def _tells(self, text: str) -> bool:
        text = html.unescape(text)
        if self._has_to_guess and any(map(_seems_secret, URL.findall(text))):
            return True
        return bool(self._secret.search(unquote(text)))

    def text(self, text: str) -> str:
        if not self._tells(text):
            return text
        return UNBROKEN.sub(lambda word: "" if self._tells(word[0]) else word[0], text)

    def url(self, url: str | None) -> str | None:
        return None if not url or self._tells(url) else url


def _seems_secret(url: str) -> bool:
    try:
        return any(_secrets(Address(url)))
    except ValueError:
        return True


def _page(url: SplitResult) -> str:
    return unquote(url.netloc.rpartition("@")[2] + url.path)


def _whole(address: Address) -> str:
    page = _page(url := urlsplit(address.url))
    whole = f"{page}?{unquote(url.query)}" if url.query else page.rstrip("/")
    return re.escape(whole) + r"/?(?![\w/.~?=-])"


def _secrets(address: Address) -> Iterator[str]:
    url = urlsplit(address.url)
    # A relative link in a feed repeats the feed's path, and with it any token in that.
    parts = _page(url).split("/")
    for depth, part in enumerate(parts[1:], start=2):
        if LOOKS_RANDOM.fullmatch(part):
            yield re.escape("/".join(parts[:depth]))
    named = [*parse_qsl(url.query), *address.header_values().items()]
    secrets = [unquote(url.password or url.username or "")]
    for name, value in named:
        if NAMES_A_SECRET.search(name) or LOOKS_RANDOM.fullmatch(value):
            secrets += (re.split(r"[ =]", one.strip(" ="))[-1] for one in value.split(";"))
    yield from (re.escape(one) for one in secrets if len(one) >= SHORTEST_SECRET)
