"""Picks an item's picture and its audio from its enclosures and media elements."""

from collections.abc import Iterable

from fetcher.parsing.fields import urls
from fetcher.parsing.items import Attachment

_EXTENSIONS = {
    "image": (".avif", ".gif", ".jpeg", ".jpg", ".png", ".svg", ".webp"),
    "audio": (".aac", ".flac", ".m4a", ".m4b", ".mp3", ".oga", ".ogg", ".opus", ".wav"),
}
_TELLING_TYPES = ("image", "audio", "video", "text")


def first_of_kind(kind: str, attachments: Iterable[Attachment], base: str) -> str | None:
    """The first usable URL of an "image" or of "audio"."""
    return urls.first_url([each.url for each in attachments if is_of_kind(kind, each)], base)


def is_of_kind(kind: str, attachment: Attachment) -> bool:
    media_type = attachment.media_type.strip().lower()
    if media_type.startswith(_TELLING_TYPES):
        return media_type.startswith(kind)
    path = attachment.url.partition("#")[0].partition("?")[0]
    return path.strip().lower().endswith(_EXTENSIONS[kind])
