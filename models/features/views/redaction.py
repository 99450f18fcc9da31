"""Keeping a feed's address, and the secrets in it, out of what is shown to strangers. Pure.

This matters for a feed that its owner has declared public, or whose token looks like a word.
"""

import html
import re
from urllib.parse import unquote, urlsplit

from models.base import mail
from models.sources.addresses import Address
from models.sources.privacy import secrets_in

SHORTEST_SECRET = 6
UNBROKEN = re.compile(r"""[^\s"'<>]+""")  # such as a URL, in text or in an attribute
WORD = re.compile(r"[\w-]+")


class Redactor:
    """Takes out each link or word that holds the address, a secret of it, or the owner's e-mail."""

    def __init__(self, address: Address, email: str) -> None:
        url = urlsplit(address.url)
        whole = unquote(url.netloc.rpartition("@")[2] + url.path)
        whole = f"{whole}?{unquote(url.query)}" if url.query else whole.rstrip("/")
        exact = [re.escape(email), *[re.escape(whole) + r"/?(?![\w/.~?=-])"] * bool(whole)]
        self._exact = re.compile("|".join(exact), re.IGNORECASE)
        headers = address.header_values().items()
        secrets = [*secrets_in(address.url), *(v for n, v in headers if n.lower() != "user-agent")]
        # A set of words, so that a text costs the same however many secrets there are.
        values = (re.split(r"[ =]", part.strip(" ="))[-1] for s in secrets for part in s.split(";"))
        words = (word for value in values for word in WORD.findall(value))
        self._words = {word for word in words if len(word) >= SHORTEST_SECRET}

    def _tells(self, text: str) -> bool:
        text = unquote(html.unescape(text))
        has_secret = self._words and not self._words.isdisjoint(WORD.findall(text))
        return bool(has_secret or self._exact.search(text))

    def text(self, text: str) -> str:
        if not self._tells(text := mail.masked(text)):
            return text
        return UNBROKEN.sub(lambda word: "" if self._tells(word[0]) else word[0], text)

    def url(self, url: str | None) -> str | None:
        return None if not url or self._tells(url) else url
