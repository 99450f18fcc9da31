"""Pictures that a body carries in itself, as `data:` addresses that are safe to show."""

import re
from base64 import b64decode, b64encode
from urllib.parse import unquote_to_bytes

from fetcher.parsing.markup import drawings

MAX_PICTURE_BYTES = 150_000
MAX_PICTURES = 1000  # of one item

_MAX_SOURCE_CHARACTERS = 3 * MAX_PICTURE_BYTES
_SIGNATURES = {
    "png": re.compile(rb"\x89PNG"),
    "jpeg": re.compile(rb"\xff\xd8\xff"),
    "gif": re.compile(rb"GIF8"),
    "webp": re.compile(rb"RIFF....WEBP", re.S),
    "avif": re.compile(rb"....ftypavi", re.S),
}
_ONE_PIXEL = re.compile(rb"GIF8..\x01\0\x01\0|\x89PNG.{12}\0\0\0\x01\0\0\0\x01", re.S)


def from_address(source: str) -> str | None:
    """The bytes decide the type, whatever the address says."""
    if len(source) > _MAX_SOURCE_CHARACTERS:
        return None
    label, _, payload = source.partition(",")
    data = unquote_to_bytes(payload)
    if label.lower().rstrip().endswith("base64"):
        try:
            data = b64decode(data + b"==")
        except ValueError:
            return None
    if "svg" in label.lower():
        return from_svg(data.decode(errors="replace"))
    kind = next((kind for kind, start in _SIGNATURES.items() if start.match(data)), None)
    return _address(kind, data) if kind and not _ONE_PIXEL.match(data) else None


def from_svg(source: str) -> str | None:
    drawing = drawings.inert(source) if len(source) <= _MAX_SOURCE_CHARACTERS else None
    return _address("svg+xml", drawing) if drawing else None


def _address(kind: str, data: bytes) -> str | None:
    is_small = len(data) <= MAX_PICTURE_BYTES
    return f"data:image/{kind};base64,{b64encode(data).decode()}" if is_small else None
