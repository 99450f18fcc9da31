"""An item's categories and enclosures."""

import mimetypes
import re
from collections.abc import Iterable
from typing import NamedTuple

from fetcher.parsing.fields import lines, urls
from fetcher.parsing.items import File, Text
from models.base.text.characters import shorten

MOST = 50  # of each
MAX_CATEGORY_CHARACTERS = 200
_TYPE = re.compile(r"[a-z]+/[\w.+-]{1,100}", re.ASCII)
_SIZE = re.compile(r"([0-9]{1,15})(?:\.[0-9]*)?")
_DURATION = re.compile(r"(?:(?:([0-9]{1,3}):)?([0-9]{1,4}):)?([0-9]{1,7})(?:\.[0-9]*)?")
_KINDS = ("audio", "image", "video")
# Built in, since the system's list differs from one machine to the next.
_BY_EXTENSION = mimetypes.MimeTypes().types_map[True] | {
    **dict.fromkeys([".m4a", ".m4b"], "audio/mp4"),
    **dict.fromkeys([".oga", ".ogg", ".opus"], "audio/ogg"),
    ".flac": "audio/flac",
    ".m4v": "video/mp4",
    ".webp": "image/webp",
}
# WordPress lists the author's avatar among a post's media, and YouTube a Flash player.
_NO_FILE = re.compile(r"gravatar\.com/avatar|youtube\.com/v/")


class Enclosure(NamedTuple):
    url: str
    mime_type: str | None
    size_bytes: int | None
    duration_seconds: int | None


def categories(names: Iterable[str]) -> tuple[str, ...]:
    """In order, and each once, whatever its letter case."""
    found: dict[str, str] = {}
    for raw in names:
        if len(found) < MOST and (name := lines.line(Text(raw, "unknown"))):
            found.setdefault(name.casefold(), shorten(name, MAX_CATEGORY_CHARACTERS))
    return tuple(found.values())


def enclosures(files: Iterable[File], base: str, duration: str = "") -> tuple[Enclosure, ...]:
    """A file that is listed twice is one. `duration` is that of the item's first recording."""
    found: dict[str, File] = {}
    for file in files:
        if (url := urls.absolute(file.url, base)) and not _NO_FILE.search(url):
            if known := found.get(url):
                pairs = zip(known, file, strict=True)
                file = File(*(old if old.strip("0") else new for old, new in pairs))
            found[url] = file
    result = []
    for url, file in list(found.items())[:MOST]:
        media_type, seconds = _media_type(url, file.media_type), _seconds(file.duration)
        if (media_type or "").startswith(("audio", "video")):
            seconds, duration = seconds or _seconds(duration), ""
        result.append(Enclosure(url, media_type, _size(file.size), seconds))
    return tuple(result)


def _media_type(url: str, declared: str) -> str | None:
    declared = declared.partition(";")[0].strip().lower()
    if _TYPE.fullmatch(declared) and not declared.endswith("/octet-stream"):
        return declared
    extension = "." + url.partition("#")[0].partition("?")[0].rpartition(".")[2].lower()
    guess = _BY_EXTENSION.get(extension, "")
    if declared in _KINDS and not guess.startswith(declared):
        return f"{declared}/*"
    return guess or (declared if _TYPE.fullmatch(declared) else None)


def _size(text: str) -> int | None:
    found = _SIZE.fullmatch(text.strip().replace(",", ""))
    return (int(found[1]) or None) if found else None


def _seconds(text: str) -> int | None:
    found = _DURATION.fullmatch(text.strip())
    hours, minutes, seconds = map(int, found.groups("0")) if found else (0, 0, 0)
    return 3600 * hours + 60 * minutes + seconds or None
