"""The lists of pages that Pocket, Instapaper and wallabag export."""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from lxml import etree

from fetcher.jobs.importing.formats.reader_items import is_true, time_of
from models.base import urls
from models.base.inputs import shortened
from models.base.records import LONGEST_FIELD
from models.workflows.archive.records import Left, SavedPage

NO_ADDRESS = "A saved page has no web address."
NO_TIME = "The time at which a page was saved is not readable. It should be seconds since 1970."
HIGHLIGHTS = "Highlights and annotations of a saved page."
# Sections of a list that tell a page's state. Any other is a folder, which becomes a tag.
READ, STARRED = {"archive", "read archive"}, {"starred", "liked"}
STATES = {"", "unread", "bookmarks", "pocket export", "instapaper: export", *READ, *STARRED}
NOT_FETCHED = "wallabag can't retrieve contents for this article"
CHARACTERS_AT_ONCE = 2**16


def _page(
    url: Any, title: Any, time: Any, tags: Iterable[str], section: str = "", **more: Any
) -> Iterator[SavedPage | Left]:
    url, title, state = str(url or "").strip(), shortened(title), section.strip().lower()
    if not (url.lower().startswith(("http://", "https://")) and urls.if_valid(url)):
        yield Left(NO_ADDRESS, title or "")
        return
    if not (saved_at := time_of(time)) and str(time or "").strip("0 "):
        yield Left(NO_TIME, title or "")
    names = filter(None, map(shortened, [*tags, "" if state in STATES else section]))
    yield SavedPage(
        url=url,
        title=None if title == url else title,  # Pocket's way to say that there is none
        saved_at=saved_at,
        tags=list(dict.fromkeys(names)),
        **{"read": state in READ, "starred": state in STARRED, **more},
    )


def is_header(names: Iterable[str]) -> bool:
    return "url" in (given := set(names)) and bool(given & {"time_added", "folder"})


def in_row(row: Mapping[str, str]) -> Iterator[SavedPage | Left]:
    """Read a row of Pocket's or Instapaper's CSV, by its columns' names in lower case."""
    time, tags = row.get("time_added", row.get("timestamp")), _tags(row.get("tags", ""))
    is_archived = row.get("status", "").lower().startswith("archive")
    section = "archive" if is_archived else row.get("folder", "")
    return _page(row.get("url"), row.get("title"), time, tags, section)


def _tags(cell: str) -> list[str]:
    """Instapaper writes a list in JSON, and Pocket puts bars between the names."""
    try:
        listed = json.loads(cell[:LONGEST_FIELD])
    except (ValueError, RecursionError):
        listed = None
    return [*map(str, listed)] if isinstance(listed, list) else cell[:LONGEST_FIELD].split("|")


def in_wallabag(entry: Mapping[str, Any]) -> Iterator[SavedPage | Left]:
    """Read an entry of wallabag 2, or of wallabag 1, which has other names for the marks."""
    tags, text = entry.get("tags") or [], entry.get("content") or ""
    names = tags.split(",") if isinstance(tags, str) else tags
    yield from _page(
        entry["url"],
        entry.get("title"),
        entry.get("created_at"),
        [name["label"] if isinstance(name, dict) else name for name in names],
        read=is_true(entry.get("is_archived", entry.get("is_read"))),
        starred=is_true(entry.get("is_starred", entry.get("is_fav"))),
        html=text if text and NOT_FETCHED not in text[:200] else None,
    )
    if entry.get("annotations"):
        yield Left(HIGHLIGHTS, entry.get("title") or "")


class _Links:
    """Collects a page's links, each with the heading above it, without building a tree."""

    def __init__(self) -> None:
        self.found: list[SavedPage | Left] = []
        self._section, self._words, self._link = "", list[str](), dict[str, str]()

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        if tag in ("a", "h1", "h3"):
            self._words, self._link = [], dict(attributes)

    def data(self, text: str) -> None:
        self._words.append(text)

    def end(self, tag: str) -> None:
        if tag in ("h1", "h3"):
            self._section = shortened("".join(self._words)) or ""
        elif tag == "a":
            link, title = self._link, "".join(self._words)
            time, tags = link.get("time_added", link.get("add_date")), link.get("tags", "")
            names = tags[:LONGEST_FIELD].split(",")
            self.found += _page(link.get("href"), title, time, names, self._section)
            self._words = []

    def close(self) -> None:
        pass


def in_html(text: str) -> Iterator[SavedPage | Left]:
    """Read Pocket's or Instapaper's HTML, which lists links under headings, as bookmarks do."""
    parser = etree.HTMLParser(target=(links := _Links()))  # type: ignore[call-overload]
    for start in range(0, len(text), CHARACTERS_AT_ONCE):
        parser.feed(text[start : start + CHARACTERS_AT_ONCE])
        yield from links.found
        links.found.clear()
    parser.close()
    yield from links.found
