"""What is kept to recognise an item when its feed is read again. Pure."""

import re
import struct
from dataclasses import dataclass
from hashlib import sha256
from typing import Any, NamedTuple

from models.base.packing import pack_ids, unpack_ids
from models.base.urls import TRACKING, without_tracking

VERSION = 2
WEB_SCHEME = re.compile(r"https?://", re.IGNORECASE)
_PATH_ENDING = re.compile(r"^([^?#]*?)/(?:index\.(?:html?|php))?(?=[?#]|$)")
LISTING_ENTRY = struct.Struct("<2q")

# A source's last document: the hash of each raw item, and the ID of its article (0: unreadable).
Listing = dict[int, int]


class Traits(NamedTuple):
    """Hashes of an item's parts as the publisher wrote them; 0 where it has no such part."""

    link: int
    title: int
    date: int
    text: int  # with the audio
    whole: int  # differs after any edit
    prose: int  # the text alone
    audio: int
    # Releases 1.0.0 and 1.1.0 hashed the sanitiser's output, and never have this number here.
    version: int = VERSION

    @property
    def is_current(self) -> bool:
        return self.version == VERSION

    def packed(self) -> bytes:
        return pack_ids(self)

    @staticmethod
    def unpacked(packed: bytes) -> "Traits":
        parts = unpack_ids(packed)
        return Traits(*(*parts, *(parts[3], 0, 0)[len(parts) - 5 :]))  # 1.0.0 stored five


@dataclass(frozen=True, slots=True)
class Fingerprint:
    identity: int  # of the guid, else the link, else the title and date, else the text
    likeness: int | None  # finds the article again should its guid change
    traits: Traits  # tell apart items that share an identity
    ordinal: int = 0  # numbers them

    @property
    def sameness(self) -> tuple[int, ...]:
        """Return the key on which two items agree if they are the same article."""
        return self.identity, *self.traits[:4]

    def as_row(self) -> dict[str, Any]:
        return {
            "identity": self.identity,
            "ordinal": self.ordinal,
            "likeness": self.likeness,
            "traits": self.traits.packed(),
        }


@dataclass(frozen=True, slots=True)
class Stored:
    id: int
    fingerprint: Fingerprint
    is_pruned: bool = False
    is_imported: bool = False  # its source is of that kind
    is_listed: bool = False  # in a page or a JSON reply, where it is known by its link


def hash_of(text: str) -> int:
    return int.from_bytes(sha256(text.encode("utf-8", "surrogatepass")).digest()[:8], signed=True)


def plain_link(link: str | None) -> str:
    """Return a link as it is compared: without the scheme and the tracking parameters."""
    rest, _, fragment = WEB_SCHEME.sub("", link or "", count=1).partition("#")
    path, _, query = rest.partition("?")
    query = without_tracking(query)
    fragment = "" if TRACKING.match(fragment) else fragment
    return path + (query and f"?{query}") + (fragment and f"#{fragment}")


def page_address(link: str) -> str:
    """Return one spelling of a page's address, as the guid of an item that has only its link.

    A redesigned site often adds or drops "www.", "index.html" or the last slash.
    """
    address = _PATH_ENDING.sub(r"\1", plain_link(link).removeprefix("www."))
    return f"https://{address}"


def pack_listing(listing: Listing) -> bytes:
    return b"".join(LISTING_ENTRY.pack(*entry) for entry in listing.items())


def unpack_listing(packed: bytes) -> Listing:
    return dict(LISTING_ENTRY.iter_unpack(packed))
