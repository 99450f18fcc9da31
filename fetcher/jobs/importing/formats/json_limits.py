"""Reading JSON in bounded memory. Parsed, a short value takes some thirty times its bytes."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import IO, Any

import ijson

from models.base.errors import BadInput

MB = 2**20
MAX_ITEM = 16 * MB
MAX_VALUES = 25_000  # of one record; a webhook may name 10,000 feeds
MAX_DEPTH = 100
DEPTH_CHANGE = {"start_map": 1, "start_array": 1, "end_map": -1, "end_array": -1}
# All up to a sign that comes before a value, passing over strings.
TO_NEXT_VALUE = re.compile(rb'(?>[^",\[{]++|"(?>[^"\\]++|\\.)*+"?)*+([,\[{]|\Z)', re.S)


def too_large(what: str, limit: int) -> BadInput:
    return BadInput("file", f"{what} over the limit of {limit // MB:,} MB.")


def has_more_values(document: bytes | bytearray, limit: int) -> bool:
    """Tell whether a JSON text holds more values than the limit, without parsing it."""
    if sum(map(document.count, b",[{")) <= limit:
        return False
    return any(found[1] for found in islice(TO_NEXT_VALUE.finditer(document), limit, None))


class _Metered:
    """Gives text to ijson as UTF-8, and refuses to give it too much for one item."""

    def __init__(self, text: IO[str]) -> None:
        self._text, self.used = text, 0

    def read(self, size: int) -> bytes:
        chunk = self._text.read(size).encode()
        self.used += len(chunk)
        if self.used > MAX_ITEM:
            raise too_large("has an item that is", MAX_ITEM)
        return chunk


def items(text: IO[str]) -> Iterator[Any]:
    """Yield the elements of a JSON list, or of an object's `items` or `articles`.

    `ijson.items` would do this, but it has no limits, and spells out the path of every value.
    """
    metered, builder = _Metered(text), ijson.ObjectBuilder()
    depth = values = 0
    list_depth, top_key = None, None
    # Without `use_float`, a number of thousands of digits crashes the interpreter.
    for event, value in ijson.basic_parse(metered, buf_size=MB // 2, use_float=True):
        depth += DEPTH_CHANGE.get(event, 0)
        values += event != "map_key" and not event.startswith("end")
        if depth > MAX_DEPTH:
            raise BadInput("file", f"is JSON that nests more than {MAX_DEPTH} deep.")
        if values > MAX_VALUES:
            raise BadInput("file", f"has an item of more than {MAX_VALUES:,} values.")
        if list_depth is None:
            if event == "map_key" and depth == 1:
                top_key = value
            elif event == "start_array" and (depth, top_key) in (
                (1, None),
                (2, "items"),
                (2, "articles"),
            ):
                list_depth = depth
        elif depth < list_depth:
            list_depth = None
        else:
            builder.event(event, value)
            if depth == list_depth:
                yield builder.value
                builder, metered.used, values = ijson.ObjectBuilder(), 0, 0
