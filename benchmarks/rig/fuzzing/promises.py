"""What the fuzzer's targets share, and the promises that their results have to keep."""

import json
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import astuple
from datetime import UTC, datetime
from typing import NamedTuple
from urllib.parse import urlsplit

from selectolax.lexbor import LexborHTMLParser

from fetcher.parsing.articles import _article
from fetcher.parsing.items import Item
from fetcher.parsing.markup.footnotes import PREFIX
from fetcher.parsing.markup.rewrites import is_app_link
from fetcher.parsing.markup.sanitiser import TAGS
from models.articles.drafts import Draft, words_of
from models.base.text.characters import is_storable

URL = "https://example.com/news/feed"
WORDS = """<![CDATA[ ]]> <!-- --> &amp; &lt; &#xD800; &#1; &nbsp; <item> </item> <entry> </entry>
    <b> </p> <pre> </pre> <br> <math> <svg> <table> <noscript> <script> <source <iframe <img src=
    href= srcset= data-src= onload= xml:base= xmlns:a= type="html" type="xhtml" javascript: http://
    feed: <!ENTITY encoding= charset= <outline xmlUrl= \\ud800 %2e /../ xn-- [::1] GMT PM +0530
    OR NOT title: author: category: link: feed: folder: tag: is:unread has:audio after:7d before:
    C++ .NET data:image/png;base64, <figure> <picture> class="katex" hidden id= null [] {} 1e999"""
HTML = "<p>A <a href='/a'>b</a><img data-src='i.png'></p><pre>c</pre><iframe src='//d.example/'>"
VALUES = f"{HTML}|A &amp; b|/a|g|2026-03-17T14:05:00Z|C (D)|[]|/a.mp3|audio/mpeg|7|{URL}|Mill"


def check_web_address(url: str | None) -> None:
    if url is not None:
        parts = urlsplit(url)
        assert parts.scheme in ("http", "https"), "not a web address"
        assert parts.hostname, "no host"
        assert "@" not in parts.netloc, "credentials"
        assert is_storable(url), "unstorable address"


def check_safe(html: str) -> None:
    """Parses the HTML again, as a browser will."""
    for node in LexborHTMLParser(f"<body>{html}").css("body *"):
        assert node.tag in TAGS, "unsafe tag"
        for name, value in node.attributes.items():
            assert not name.startswith(("on", "style")), "unsafe attribute"
            assert name not in ("id", "name") or value.startswith(PREFIX), "unsafe ID"
            if name == "href" and (value.startswith(f"#{PREFIX}") or is_app_link(value)):
                continue
            if (node.tag, name) == ("img", "src") and value.startswith("data:image/"):
                continue
            if name in ("href", "poster", "src"):
                scheme = re.sub(r"\s", "", value or "").partition(":")[0].lower()
                assert scheme in ("http", "https", "mailto"), "unsafe URL"


def check_drafts(drafts_: Iterable[Draft]) -> None:
    for draft in drafts_:
        row = draft.as_row(1, datetime.now(UTC))
        assert all(is_storable(one) for one in row.values() if isinstance(one, str)), "unstorable"
        assert words_of(draft.whole_fields) == draft.words, "the stored text is not the indexed"
        assert not re.search(r"[!-/:-@\[-`{-~]", draft.words), "an operator is indexed"
        assert all(len(word.encode()) < 2046 for word in draft.words.split()), "word too long"
        check_safe(row["html"])


def filled(template: str, data: bytes, quote: Callable[[str], str]) -> bytes:
    """The input's parts go into the template's holes, so that each input gets past the syntax."""
    parts = iter(data.decode(errors="replace").split("|"))
    return re.sub("@", lambda _: quote(next(parts, "")), template).encode()


def text_in(data: bytes) -> str:
    """With lone surrogates, which JSON can carry."""
    return data.decode(errors="surrogateescape")


class Target(NamedTuple):
    check: Callable[[bytes], None]
    max_bytes: int
    seeds: tuple[str, ...]
    words: str = ""  # for the fuzzer to insert, besides `WORDS`
    most_megabytes: int = 1024
    most_seconds: int = 10  # for one input


def check_items(items: Iterable[Item]) -> None:
    for article in map(_article, items):  # `finish` would hide an exception
        assert is_storable("".join(map(str, astuple(article)))), "unstorable article"
        for url in (article.link, article.image_url, article.audio_url, article.comment_link):
            check_web_address(url)
        check_safe(article.html)


def as_json(text: str) -> str:
    """Quote a text, unless it is JSON already, such as a number or a list."""
    with suppress(ValueError, RecursionError):
        return json.dumps(json.loads(text or "null"))
    return json.dumps(text)
