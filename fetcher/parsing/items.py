"""What every format's reader gives: the publisher's own strings, sorted into fields."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Literal, NamedTuple

from fetcher.parsing.errors import OverLimit

MAX_ITEMS = 10_000
# Part of every raw hash. Raising it has a feed's items cleaned again when its document next
# changes. Articles that have left the document stay as they are.
NORMALISER_VERSION = 1
_END_OF_FIELD = "\1"

# RSS does not say whether a string is HTML or plain text.
TextKind = Literal["html", "plain", "unknown"]


class Text(NamedTuple):
    value: str
    kind: TextKind
    base: str = ""  # the xml:base in force, if any


class Attachment(NamedTuple):
    url: str
    media_type: str


class File(NamedTuple):
    url: str
    media_type: str
    size: str
    duration: str


@dataclass(frozen=True, slots=True)
class Item:
    """A tuple holds a field's candidates, best first; `finish` takes the first that is usable."""

    base: str
    guid: str
    titles: tuple[Text, ...]
    bodies: tuple[Text, ...]
    summaries: tuple[Text, ...]
    links: tuple[str, ...]
    comment_links: tuple[str, ...]
    authors: tuple[str, ...]  # all of them are named
    dates: tuple[str, ...]
    attachments: tuple[Attachment, ...]  # for its picture and its recording
    # Fields by name that are outside the hash, so that adding a field makes no item look changed.
    extras: Mapping[str, tuple[str, ...]] = field(default_factory=dict, compare=False)
    # Names from less usual elements, which are shown in place of `authors`. Most items have none.
    other_authors: tuple[str, ...] = ()
    raw_hash: int = field(init=False)  # stored, to recognise an item without cleaning it
    files: tuple[File, ...] = field(default=(), compare=False)  # outside the hash too
    # Where given, these alone are hashed, so that a change in anything else is no edit.
    signature: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        parts = [str(NORMALISER_VERSION), self.base, self.guid]
        for strings in (self.links, self.comment_links, self.authors, self.dates):
            parts += (*strings, _END_OF_FIELD)
        for records in (self.titles, self.bodies, self.summaries, self.attachments):
            for record in records:
                parts += record
            parts.append(_END_OF_FIELD)
        parts += self.other_authors
        hashed = sha256(
            "\0".join(self.signature or parts).encode("utf-8", "surrogatepass")
        ).digest()
        object.__setattr__(self, "raw_hash", int.from_bytes(hashed[:8], signed=True))


@dataclass(frozen=True, slots=True)
class Channel:
    titles: tuple[Text, ...]
    descriptions: tuple[Text, ...]
    links: tuple[str, ...]
    ttl: str
    items: list[Item]
    icons: tuple[str, ...] = ()
    new_addresses: tuple[str, ...] = ()
    hubs: tuple[str, ...] = ()
    topics: tuple[str, ...] = ()
    older_pages: tuple[str, ...] = ()


def check_count(count: int) -> None:
    if count > MAX_ITEMS:
        raise OverLimit(
            f"The feed has more than {MAX_ITEMS:,} items. Ask its publisher for a shorter one."
        )
