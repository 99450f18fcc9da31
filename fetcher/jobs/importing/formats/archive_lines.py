"""Reading Feedloom's own archive, which has one record a line."""

import re
from collections.abc import Callable, Iterator
from functools import reduce
from itertools import count
from operator import or_
from typing import IO, Annotated, Any

from pydantic import Field, TypeAdapter, ValidationError

from fetcher.jobs.importing.formats.json_limits import MAX_VALUES, MB, has_more_values, too_large
from models.base.errors import BadInput
from models.workflows.archive import records
from models.workflows.archive.records import Left, Record
from models.workflows.following import lists

MAX_LINE, MAX_TEXT = 64 * MB, 24 * MB  # with its pictures, and without
ANY_LINE: Any = Annotated[reduce(or_, records.line_types()), Field(discriminator="type")]
LINE = TypeAdapter[Record](
    ANY_LINE,
    config={"defer_build": True},
)
PICTURE = re.compile(rb'"content"\s*+:\s*+"[\w+/=-]*+"')
AFTER_END = "What follows the end of the archive. Import each archive by itself."


def records_in(text: IO[str], start: str, step: Callable[[], object]) -> Iterator[Record]:
    """`step` is called for each blank line, which takes time though it gives no record."""
    if "}" not in start.lstrip().partition("\n")[0]:
        raise BadInput("file", "is an archive without one whole record a line, as jq -c writes.")
    for number in count(1):
        record = _record(_line(text, number), number)
        if isinstance(record, records.End):
            if text.read(MB).strip():
                yield Left(AFTER_END, f"after line {number:,}")
            return
        if isinstance(record, records.Header) and record.format > records.FORMAT:
            raise BadInput("file", "is an archive of a later Feedloom. Upgrade this server first.")
        if record:
            yield record
        else:
            step()


def _line(text: IO[str], number: int) -> bytearray:
    """Read a line as UTF-8. As a string, one emoji would make all of it four times as large."""
    line = bytearray()
    while not line.endswith(b"\n") and (part := text.readline(MB)):
        line += part.encode()
        if len(line) > MAX_LINE:
            raise too_large(f"has a line, number {number:,}, that is", MAX_LINE)
    if not line:
        raise BadInput("file", "is an archive that is cut off before its end. Export it again.")
    return line


def _record(line: bytearray, number: int) -> Record | None:
    def left(why: str) -> Left:
        return Left(f"A line of the archive: {why}.", f"line {number:,}")

    if line.isspace():
        return None
    if has_more_values(line, MAX_VALUES):
        return left(f"it has more than {MAX_VALUES:,} values")
    if len(line) > MAX_TEXT and len(line) - _picture_bytes(line) > MAX_TEXT:
        return left(f"it has more than {MAX_TEXT // MB} MB besides its pictures")
    try:
        record = LINE.validate_json(line)
    except ValidationError as error:
        fault = error.errors(include_input=False, include_context=False)[0]
        field = ".".join(str(part) for part in fault["loc"][:2])
        return left(f"its {field} is not valid" if field else "it is no record of a known type")
    return lists.trimmed(record) if isinstance(record, records.Feed) else record


def _picture_bytes(line: bytearray) -> int:
    return sum(found.end() - found.start() for found in PICTURE.finditer(line))
