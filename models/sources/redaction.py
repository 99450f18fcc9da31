"""Keeping a feed's address and secrets out of what is shown to strangers. Pure."""

import html
import re
from collections.abc import Iterable, Iterator
from urllib.parse import parse_qsl, unquote, urlsplit

from models.sources.addresses import Address

SHORTEST_SECRET = 6
LOOKS_RANDOM = re.compile(r"(?=.*([a-z]\d|\d[a-z]|[a-z][A-Z].*[a-z][A-Z]|[A-Z]\d))[\w.=~+%-]{12,}")
NAMES_A_SECRET = re.compile(r"auth|key|pass|secret|sig|token|session|cookie", re.IGNORECASE)
UNBROKEN = re.compile(r"""[^\s"'<>]+""")  # such as a URL, in text or in an attribute


class Redactor:
    """Takes out each address, or word, that holds one of the secrets."""

    def __init__(self, addresses: Iterable[Address], *also: str) -> None:
        patterns = [
            *(one for address in addresses for one in _patterns(address)),
            *map(re.escape, also),
        ]
        self._secret = re.compile("|".join(patterns), re.IGNORECASE)

    def _tells(self, text: str) -> bool:
        return bool(self._secret.search(unquote(html.unescape(text))))

    def text(self, text: str) -> str:
        if not self._tells(text):
            return text
        return UNBROKEN.sub(lambda word: "" if self._tells(word[0]) else word[0], text)

    def url(self, url: str | None) -> str | None:
        return None if not url or self._tells(url) else url


def _patterns(address: Address) -> Iterator[str]:
    url = urlsplit(address.url)
    page = unquote(url.netloc.rpartition("@")[2] + url.path)
    whole = f"{page}?{unquote(url.query)}" if url.query else page.rstrip("/")
    if whole:  # a source that nobody follows, or an import's, has no address
        yield re.escape(whole) + r"/?(?![\w/.~?=-])"
    # A relative link in a feed repeats the feed's path, and with it any token in that.
    parts = page.split("/")
    for depth, part in enumerate(parts[1:], start=2):
        if LOOKS_RANDOM.fullmatch(part):
            yield re.escape("/".join(parts[:depth]))
    named = [*parse_qsl(url.query), *address.header_values().items()]
    secrets = [unquote(url.password or url.username or "")]
    for name, value in named:
        if NAMES_A_SECRET.search(name) or LOOKS_RANDOM.fullmatch(value):
            secrets += (re.split(r"[ =]", one.strip(" ="))[-1] for one in value.split(";"))
    yield from (re.escape(one) for one in secrets if len(one) >= SHORTEST_SECRET)
