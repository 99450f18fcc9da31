"""The reader of each kind of source that is fetched. All that follows reading is shared.

A reader takes a reply's body, URL and content type, gives a document of raw items, and raises only
`ParseError`. It is pure and can be pickled, since a child process may call it.
"""

import re
from dataclasses import dataclass
from datetime import datetime
from pkgutil import resolve_name

from fetcher import parsing
from models.base.selectors import Selectors
from models.base.text.decoding import decode

# By kind of source. Each is loaded at its first use, since most servers follow only feeds.
LIST_READERS = {
    "PAGE": "fetcher.readers.pages.reading:read",
    "JSON": "fetcher.readers.json_lists:read",
}
_PAGE_TAG = re.compile(r"<(?:!doctype\s+html|html|head|body|meta|div|ul)\b", re.IGNORECASE)


@dataclass(frozen=True)
class ListReader:
    """Reads the list that selectors pick in a page or a JSON reply. Without any, it finds lists."""

    kind: str
    selectors: Selectors | None
    now: datetime

    def __call__(self, body: bytes, url: str, content_type: str) -> parsing.Document:
        return self.lists(body, url, content_type)[0]

    def lists(self, body: bytes, url: str, content_type: str) -> list[parsing.Document]:
        """Return at least one list, the best first."""
        read = resolve_name(LIST_READERS[self.kind])
        return list(read(body, url, content_type, self.selectors, self.now))


def reader_for(kind: str, selectors: str | None, now: datetime) -> parsing.Reader:
    if kind in LIST_READERS:
        return ListReader(str(kind), Selectors.read(selectors), now)
    return parsing.read_document


def list_kind_of(body: bytes, content_type: str) -> str | None:
    """Return the kind of list that a reply could be read as."""
    start = decode(body[:4096], content_type)
    if start.startswith(("{", "[")):
        return "JSON"
    return "PAGE" if start.startswith("<") and _PAGE_TAG.search(start) else None
