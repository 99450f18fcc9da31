"""Extracts full text in a process of its own, so that no page holds up the worker's threads."""

import threading

from fetcher.child import Child, Died
from fetcher.parsing.errors import NoArticle
from fetcher.parsing.fields.bodies import Body

LONGEST_SECONDS = 10
_turn = threading.Lock()
_child = Child(idle_seconds=300, niceness=10)


def extract(page: bytes, url: str, content_type: str, own_html: str) -> Body:
    """One page at a time."""
    name = "fetcher.parsing.full_text:extract"
    with _turn:
        try:
            body: Body = _child.call(
                name, page, url, content_type, own_html, cpu_seconds=LONGEST_SECONDS
            )
        except Died:
            raise NoArticle("The page is too complex to read.") from None
    return body
