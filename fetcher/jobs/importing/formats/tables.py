"""CSV files: YouTube's subscriptions, and Pocket's and Instapaper's saved pages."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice

from fetcher.jobs.importing.formats import saved_pages
from models.base.errors import BadInput
from models.sources.known_sites import VIDEOS
from models.workflows.archive.records import Feed, Left, Record

CHANNEL = re.compile(r"(?:\S*youtube\.com/channel/)?(UC[\w-]{22})/?", re.A)
NO_CHANNEL = "A row of YouTube's subscriptions names no channel."
FIRST_ROWS = 10  # among which the header is, as people put a title above it


def delimiter_of(start: str) -> str | None:
    """Return the delimiter with which the start of a file is a table that is known, if any."""
    for delimiter in ",;\t|":
        with suppress(csv.Error):
            if any(_is_start(row) for row in islice(_rows(start, delimiter), FIRST_ROWS)):
                return delimiter
    return None


def _rows(text: str, delimiter: str) -> Iterator[list[str]]:
    lines = io.StringIO(text, newline="")
    for row in csv.reader(lines, delimiter=delimiter, skipinitialspace=True):
        yield [cell.strip() for cell in row]


def _names(header: list[str]) -> list[str]:
    return [name.lower().replace(" ", "_") for name in header]


def _is_start(row: list[str]) -> bool:
    """YouTube's header is in the user's language, so its table is known by a channel's row."""
    is_channel = len([*filter(CHANNEL.fullmatch, row)]) == 2
    return is_channel or saved_pages.is_header(_names(row))


def records_in(text: str, delimiter: str, step: Callable[[], object]) -> Iterator[Record]:
    """`step` is called for each row that gives no record, which takes time all the same."""
    header, number = list[str](), 1
    try:
        for row in _rows(text, delimiter):
            if 0 < len(row) < len(header) and "\n" in row[-1]:  # it has swallowed the later rows
                raise csv.Error
            number += 1
            if not header and _is_start(row):
                header = _names(row)
            if not (header and any(row)):
                step()
            elif not saved_pages.is_header(header):
                yield _channel(row)
            elif _names(row) == header:  # as in files that were joined, too
                step()
            else:
                yield from saved_pages.in_row(dict(zip(header, row, strict=False)))
    except csv.Error:
        problem = f"is CSV that breaks off in row {number:,}. Is a quotation mark missing?"
        raise BadInput("file", problem) from None


def _channel(row: list[str]) -> Feed | Left:
    """The title follows the channel's ID and address, unless the columns have been moved."""
    for place, cell in enumerate(row):
        if channel := CHANNEL.fullmatch(cell):
            words = (text for text in row[place:] + row[:place] if not CHANNEL.fullmatch(text))
            return Feed(
                url=f"{VIDEOS}?channel_id={channel[1]}", title=next(filter(None, words), None)
            )
    return Left(NO_CHANNEL, row[-1])
