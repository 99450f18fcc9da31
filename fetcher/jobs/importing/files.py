"""Reading a file of any kind that we know, told by its content, as a stream of records."""

import gzip
import io
import json
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from itertools import count
from typing import IO

import ijson

from fetcher.jobs.importing.filters import rules
from fetcher.jobs.importing.formats import (
    archive_lines,
    items,
    json_limits,
    saved_pages,
    tables,
    tiny_tiny_rss,
)
from fetcher.jobs.importing.formats.json_limits import MB, too_large
from fetcher.jobs.importing.formats.reader_items import UNREADABLE
from models.base.errors import BadInput
from models.base.text.decoding import decode
from models.workflows.archive import records
from models.workflows.archive.records import Left, Record
from models.workflows.following import opml
from models.workflows.following.lists import Rejected

MAX_BYTES = 4096 * MB  # of a file, and of what it unpacks to
MAX_GROWTH, ALWAYS_ALLOWED = 100, 64 * MB
BYTES_FOR_A_RECORD, RECORDS_ALWAYS_ALLOWED = 8, 20_000  # a packed article takes far more
MAX_MEMBERS, MAX_ZIP_INDEX = 20_000, 8 * MB
MAX_OPML, MAX_LIST = 8 * MB, 32 * MB
HEAD_BYTES = 4096
IS_ARCHIVE = re.compile(r'\s*\{[^{}]*"type"\s*:\s*"feedloom-archive"')
IS_JSON = re.compile(r"\s*[{\[]")
IS_TINY_TINY_RSS = re.compile(r"\s*(?:<\?xml[^>]*>\s*)?<articles[\s>]")
IS_LIST_OF_LINKS = re.compile(
    r"\s*(?=<).*?(?:(?:pocket|instapaper:) export\s*</title>|netscape-bookmark| time_added=)",
    re.I | re.S,
)
IS_INOREADER = re.compile(r"[^\[]*inoreader\.com")
ALL_STARRED = re.compile(r'[^\[]*"id"\s*:\s*"[^"]*com\.google\\?/starred"')
UNKNOWN = "This file in the ZIP is neither OPML nor a list of articles."
DAMAGE = (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, NotImplementedError)
Step = Callable[[], None]


class _NoItems(BadInput):
    def __init__(self) -> None:
        super().__init__("file", "is JSON, but neither an archive nor a list of `items`.")


def records_in(file: IO[bytes], pause: Callable[[], object] = lambda: None) -> Iterator[Record]:
    """Read a file, at a cost in proportion to its size. `pause` is called between short steps."""
    if (size := file.seek(0, io.SEEK_END)) > MAX_BYTES:
        raise too_large("is", MAX_BYTES)
    most_steps, steps = RECORDS_ALWAYS_ALLOWED + size // BYTES_FOR_A_RECORD, count(1)

    def step() -> None:
        if next(steps) > most_steps:
            raise BadInput(
                "file",
                f"has over {most_steps:,} records, the limit for its size. Send it unpacked.",
            )
        pause()

    for record in _unpacked(file, min(MAX_BYTES, MAX_GROWTH * size + ALWAYS_ALLOWED), step):
        yield record
        step()


def _unpacked(file: IO[bytes], room: int, step: Step) -> Iterator[Record]:
    start = _head(file)
    try:
        if start.startswith((b"PK\x03\x04", b"PK\x05\x06")):
            yield from _zip(file, room, step)
        elif start.startswith(b"\x1f\x8b"):
            yield from _gzip(file, room, step)
        else:
            yield from _document(file, step)
    except DAMAGE:
        raise BadInput("file", "is cut off or damaged. Export it again.") from None
    except UnicodeError:
        raise BadInput("file", "is not in UTF-8 or UTF-16. Export it again.") from None


def _head(file: IO[bytes]) -> bytes:
    file.seek(0)
    head = file.read(HEAD_BYTES)
    file.seek(0)
    return head


def _gzip(file: IO[bytes], room: int, step: Step) -> Iterator[Record]:
    """It is unpacked twice, so that one that is damaged or too large changes nothing."""
    with gzip.open(file) as unpacked:
        while unpacked.read(MB):
            if unpacked.tell() > room:
                raise too_large("unpacks to", room)
            step()
        yield from _document(unpacked, step)  # type: ignore[arg-type]


class _ZipSource:
    """A ZIP's file, which refuses to give out a long index: zipfile builds all of its entries."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self.is_at_index = file, True
        self.seek, self.tell, self.seekable = file.seek, file.tell, file.seekable

    def read(self, size: int = -1, /) -> bytes:
        if self.is_at_index and size > MAX_ZIP_INDEX:
            raise too_large("has a list of files that is", MAX_ZIP_INDEX)
        return self._file.read(size)


def _zip(file: IO[bytes], room: int, step: Step) -> Iterator[Record]:
    """Nothing is written to disk, and zipfile reads no more of a member than its stated size."""
    with zipfile.ZipFile(source := _ZipSource(file)) as packed:
        source.is_at_index = False
        if len(members := packed.infolist()) > MAX_MEMBERS:
            raise BadInput("file", f"holds over {MAX_MEMBERS:,} files.")
        if any(
            member.header_offset < 0 for member in members
        ):  # bytes are missing before the index
            raise zipfile.BadZipFile
        if sum(member.file_size for member in members) > room:
            raise too_large("unpacks to", room)
        lists, articles, unknown = (list[zipfile.ZipInfo]() for _ in range(3))
        for member in members:
            step()
            if not (member.is_dir() or member.filename.rpartition("/")[2].startswith(".")):
                with _opened(packed, member) as content:
                    start = _text(_head(content)).lstrip()
                others = articles if _is_known(start) else unknown
                (lists if _is_list_of_feeds(start) else others).append(member)
        if not (lists or articles):
            problem = "is a ZIP with neither OPML nor a list of articles in it."
            raise BadInput("file", f"{problem} If it holds a packed export, unpack it first.")
        for member in lists + articles:
            step()
            try:
                with _opened(packed, member) as content:
                    yield from _document(content, step)
            except _NoItems:
                unknown.append(member)
            except BadInput as error:
                yield Left(f"The rest of this file in the ZIP: it {error.problem}", member.filename)
        yield from (Left(UNKNOWN, member.filename) for member in unknown)


def _opened(packed: zipfile.ZipFile, member: zipfile.ZipInfo) -> IO[bytes]:
    """Only deflate is unpacked in pieces of a bounded size."""
    if member.flag_bits & 1 or member.compress_type not in (
        zipfile.ZIP_STORED,
        zipfile.ZIP_DEFLATED,
    ):
        raise BadInput("file", "has a password or an unusual compression. Pack it as a plain ZIP.")
    return packed.open(member)


def _text(head: bytes) -> str:
    return head.decode(json.detect_encoding(head), errors="ignore")


def _is_list_of_feeds(start: str) -> bool:
    return start.lstrip().startswith("<") and "<opml" in start.lower()


def _is_known(start: str) -> bool:
    """Tell whether a file that is no OPML starts like one that has a reader."""
    is_markup = IS_TINY_TINY_RSS.match(start) or IS_LIST_OF_LINKS.match(start)
    return bool(IS_JSON.match(start) or is_markup or tables.delimiter_of(start))


def _document(file: IO[bytes], step: Step) -> Iterator[Record]:
    head = _head(file)
    if _is_list_of_feeds(start := _text(head)) or not _is_known(start):
        yield from _opml(file)
    elif IS_JSON.match(start) or IS_TINY_TINY_RSS.match(start):
        yield from _streamed(file, json.detect_encoding(head), start, step)
    elif len(whole := file.read(MAX_LIST + 1)) > MAX_LIST:
        raise too_large("is CSV or HTML", MAX_LIST)
    elif delimiter := tables.delimiter_of(start):
        yield from tables.records_in(decode(whole), delimiter, step)
    else:
        yield from saved_pages.in_html(decode(whole))


def _streamed(file: IO[bytes], encoding: str, start: str, step: Step) -> Iterator[Record]:
    text = io.TextIOWrapper(file, encoding)
    try:
        if IS_ARCHIVE.match(start):
            yield from archive_lines.records_in(text, start, step)
        elif IS_JSON.match(start):
            yield from _items(text, start)
        else:
            for row in tiny_tiny_rss.rows_in_xml(text):
                yield from items.records_of(row)
    finally:
        if not file.closed:
            text.detach()


def _opml(file: IO[bytes]) -> Iterator[Record]:
    if len(document := file.read(MAX_OPML + 1)) > MAX_OPML:
        raise too_large("is no archive, and as OPML it is", MAX_OPML)
    outlines = opml.outlines_of(document)
    del document
    for outline in outlines:
        if isinstance(listed := opml.listed_in(outline), Rejected):
            yield listed
        else:
            yield from rules.of_feed(outline.url, outline.title, outline.attributes)
            yield records.Feed(**vars(listed))


def _items(text: IO[str], start: str) -> Iterator[Record]:
    number, all_starred = 0, bool(ALL_STARRED.match(start))
    is_any_read = False
    if IS_INOREADER.match(start):
        yield records.FoldersAmongTags()
    try:
        for item in json_limits.items(text):
            number += 1
            for record in items.records_of(item, is_starred=all_starred):
                is_any_read |= not isinstance(record, Left) or record.reason != UNREADABLE.reason
                yield record
    except ijson.JSONError as error:
        is_overflow = "overflow" in str(error).partition("\n")[0]
        why = "has a number that is too large" if is_overflow else "is cut off, or is not JSON"
        raise BadInput("file", f"{why}, after {number:,} items.") from None
    if not number and not re.search(r'"items"|"articles"|\A\s*\[', start):
        raise _NoItems
    if number and not is_any_read:
        raise BadInput("file", "is JSON, but none of its items is in a form that Feedloom knows.")
