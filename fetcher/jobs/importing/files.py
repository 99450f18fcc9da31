"""Reading a file of any kind that we know, told by its content, as a stream of records."""

import gzip
import io
import json
import re
import zipfile
import zlib
from collections.abc import Iterator
from itertools import count
from typing import IO, Annotated

import ijson
from pydantic import Field, TypeAdapter, ValidationError

from fetcher.jobs.importing import reader_items, rules
from models.base.errors import BadInput
from models.feeds import opml
from models.feeds.lists import Rejected
from models.workflows.moving import records
from models.workflows.moving.records import Left, Record

MB = 2**20
MAX_BYTES = 4096 * MB  # of a file, and of what it unpacks to
MAX_GROWTH, ALWAYS_ALLOWED = 100, 64 * MB
MAX_MEMBERS = 20_000
MAX_OPML, MAX_ITEM, MAX_LINE = 32 * MB, 16 * MB, 64 * MB
HEAD_BYTES = 4096
LINE = TypeAdapter[records.Archived](
    Annotated[records.Archived, Field(discriminator="type")], config={"defer_build": True}
)
IS_ARCHIVE = re.compile(r'\s*\{[^{}]*"type"\s*:\s*"feedloom-archive"')
ALL_STARRED = re.compile(r'[^\[]*"id"\s*:\s*"[^"]*com\.google\\?/starred"')
UNKNOWN = "This file in the ZIP is neither OPML nor a list of articles."
AFTER_END = "What follows the end of the archive. Import each archive by itself."
DAMAGE = (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, NotImplementedError)


class _NoItems(BadInput):
    def __init__(self) -> None:
        super().__init__("file", "is JSON, but neither an archive nor a list of `items`.")


def _too_large(what: str, limit: int) -> BadInput:
    return BadInput("file", f"{what} over the limit of {limit // MB:,} MB.")


def records_in(file: IO[bytes]) -> Iterator[Record]:
    if (size := file.seek(0, io.SEEK_END)) > MAX_BYTES:
        raise _too_large("is", MAX_BYTES)
    room, start = min(MAX_BYTES, MAX_GROWTH * size + ALWAYS_ALLOWED), _head(file)
    try:
        if start.startswith((b"PK\x03\x04", b"PK\x05\x06")):
            yield from _zip(file, room)
        elif start.startswith(b"\x1f\x8b"):
            yield from _gzip(file, room)
        else:
            yield from _document(file)
    except DAMAGE:
        raise BadInput("file", "is cut off or damaged. Export it again.") from None
    except UnicodeError:
        raise BadInput("file", "is JSON that is not in UTF-8 or UTF-16. Export it again.") from None


def _head(file: IO[bytes]) -> bytes:
    file.seek(0)
    head = file.read(HEAD_BYTES)
    file.seek(0)
    return head


def _gzip(file: IO[bytes], room: int) -> Iterator[Record]:
    """It is unpacked twice, so that one that is damaged or too large changes nothing."""
    with gzip.open(file) as unpacked:
        while unpacked.read(MB):
            if unpacked.tell() > room:
                raise _too_large("unpacks to", room)
        yield from _document(unpacked)  # type: ignore[arg-type]


def _zip(file: IO[bytes], room: int) -> Iterator[Record]:
    """Nothing is written to disk, and zipfile reads no more of a member than its stated size."""
    with zipfile.ZipFile(file) as packed:
        if len(members := packed.infolist()) > MAX_MEMBERS:
            raise BadInput("file", f"holds over {MAX_MEMBERS:,} files.")
        if any(one.header_offset < 0 for one in members):  # bytes are missing before the index
            raise zipfile.BadZipFile
        if sum(one.file_size for one in members) > room:
            raise _too_large("unpacks to", room)
        lists, articles, unknown = (list[zipfile.ZipInfo]() for _ in range(3))
        for one in members:
            if not (one.is_dir() or one.filename.rpartition("/")[2].startswith(".")):
                with _opened(packed, one) as member:
                    start = _text(_head(member)).lstrip()
                is_opml = start.startswith("<") and "<opml" in start.lower()
                (lists if is_opml else articles if start.startswith("{") else unknown).append(one)
        if not (lists or articles):
            problem = "is a ZIP with neither OPML nor a list of articles in it."
            raise BadInput("file", f"{problem} If it holds a packed export, unpack it first.")
        for one in lists + articles:
            try:
                with _opened(packed, one) as member:
                    yield from _document(member)
            except _NoItems:
                unknown.append(one)
            except BadInput as error:
                yield Left(f"The rest of this file in the ZIP: it {error.problem}", one.filename)
        yield from (Left(UNKNOWN, one.filename) for one in unknown)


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


def _document(file: IO[bytes]) -> Iterator[Record]:
    head = _head(file)
    if not (start := _text(head)).lstrip().startswith(("{", "[")):
        yield from _opml(file)
        return
    text = io.TextIOWrapper(file, json.detect_encoding(head))
    try:
        yield from _archive(text, start) if IS_ARCHIVE.match(start) else _items(text, start)
    finally:
        if not file.closed:
            text.detach()


def _opml(file: IO[bytes]) -> Iterator[Record]:
    if len(document := file.read(MAX_OPML + 1)) > MAX_OPML:
        raise _too_large("is no archive, and as OPML it is", MAX_OPML)
    for outline in opml.outlines_of(document):
        if isinstance(listed := opml.listed_in(outline), Rejected):
            yield listed
        else:
            yield from rules.of_feed(outline.url, outline.title, outline.attributes)
            yield records.Feed(**vars(listed))


class _Metered:
    """Gives text to ijson as UTF-8, and refuses to give it too much for one item."""

    def __init__(self, text: IO[str]) -> None:
        self._text, self.used = text, 0

    def read(self, size: int) -> bytes:
        chunk = self._text.read(size).encode()
        self.used += len(chunk)
        if self.used > MAX_ITEM:
            raise _too_large("has an item that is", MAX_ITEM)
        return chunk


def _items(text: IO[str], start: str) -> Iterator[Record]:
    metered, number, all_starred = _Metered(text), 0, bool(ALL_STARRED.match(start))
    is_any_read = False
    try:
        for item in ijson.items(metered, "item" if start.lstrip()[0] == "[" else "items.item"):
            metered.used, number = 0, number + 1
            record = reader_items.record_of(item, is_starred=all_starred)
            is_any_read |= not isinstance(record, Left)
            yield record
    except ijson.JSONError:
        raise BadInput("file", f"is cut off, or is not JSON, after {number:,} items.") from None
    if not number and '"items"' not in start:
        raise _NoItems
    if number and not is_any_read:
        raise BadInput("file", "is JSON, but none of its items is in Google Reader's form.")


def _archive(text: IO[str], start: str) -> Iterator[Record]:
    if "}" not in start.lstrip().partition("\n")[0]:
        raise BadInput("file", "is an archive without one whole record a line, as jq -c writes.")
    for number in count(1):
        if not (line := text.readline(MAX_LINE + 1)):
            raise BadInput("file", "is an archive that is cut off before its end. Export it again.")
        if len(line) > MAX_LINE:
            raise _too_large(f"has a line, number {number:,}, that is", MAX_LINE)
        if not line.strip():
            continue
        try:
            record = LINE.validate_json(line)
        except ValidationError as error:
            fault = error.errors()[0]
            field = ".".join(str(part) for part in fault["loc"][:2])
            why = f"its {field} is not valid" if field else "it is no record of a known type"
            yield Left(f"A line of the archive: {why}.", f"line {number:,}")
            continue
        if isinstance(record, records.End):
            if text.read(HEAD_BYTES).strip():
                yield Left(AFTER_END, f"after line {number:,}")
            return
        if isinstance(record, records.Header) and record.format > records.FORMAT:
            raise BadInput("file", "is an archive of a later Feedloom. Upgrade this server first.")
        yield record
