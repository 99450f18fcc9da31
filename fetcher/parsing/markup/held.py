"""Addresses that wait outside the sanitiser, which admits only the web's, and outside its limits.

Each has been checked by whoever holds it back. A web address stands in for it meanwhile.
"""

import re
from html import escape

from fetcher.parsing.markup.sanitiser import MAX_HTML_BYTES

_STAND_IN = "https://held.invalid/"
_HOLDER = re.compile(
    rf'(<(a|img)(?: [a-z]++="[^"]*+")*?) (href|src)="{re.escape(_STAND_IN)}(\d{{1,9}})"([^>]*+>)'
)


class Held:
    def __init__(self) -> None:
        self._addresses: dict[str, str] = {}  # by number
        self.pictures_read = 0

    def stand_in(self, address: str) -> str:
        number = str(len(self._addresses))
        self._addresses[number] = address
        return _STAND_IN + number

    def restored(self, html: str) -> str:
        """Sanitised HTML with as many of the addresses as its text leaves room for."""
        if not self._addresses:
            return html
        room = MAX_HTML_BYTES - len(html.encode())

        def restore(tag: re.Match[str]) -> str:
            nonlocal room
            start, name, key, number, end = tag.groups()
            # Each is given out once, so that a forged stand-in cannot multiply a picture.
            address = escape(self._addresses.pop(number, ""))
            size = len(address.encode())
            if 0 < size <= room and address.startswith("data:") == (name == "img"):
                room -= size
                return f'{start} {key}="{address}"{end}'
            return start + end if name == "a" else ""

        return _HOLDER.sub(restore, html)
