"""What is kept to recognise an item when its feed is read again. Pure."""

import struct
from dataclasses import dataclass
from typing import Any, NamedTuple

from models.base.packing import pack_ids, unpack_ids

LISTING_ENTRY = struct.Struct("<2q")

# A source's last document: the hash of each raw item, and the ID of its article (0: unreadable).
Listing = dict[int, int]


class Traits(NamedTuple):
    """Hashes of an article's parts after the basic cleaning; 0 where it has no such part."""

    link: int
    title: int
    date: int
    text: int  # with the audio
    whole: int  # differs after any edit; 0 if the article was imported, and so is never edited
    prose: int  # the text alone
    audio: int
    # Like `whole`, but of the article as shown. Its last byte is the version of the cleaning.
    shown: int = 0

    @property
    def is_imported(self) -> bool:
        return not self.whole

    def is_edit_of(self, old: "Traits") -> bool:
        """What two versions of the cleaning show may differ though the publisher did nothing."""
        is_comparable = self.shown % 256 == old.shown % 256
        return self.shown != old.shown if is_comparable else self.whole != old.whole

    def packed(self) -> bytes:
        return pack_ids(self)

    @staticmethod
    def unpacked(packed: bytes) -> "Traits":
        parts = unpack_ids(packed)
        return Traits(*(parts if len(parts) > 5 else (*parts, parts[3], 0)))


@dataclass(frozen=True, slots=True)
class Fingerprint:
    identity: int  # of the guid, else the link, else the title and date, else the text
    likeness: int | None  # finds the article again should its guid change
    traits: Traits  # tell apart items that share an identity
    ordinal: int = 0  # numbers them

    @property
    def sameness(self) -> tuple[int, ...]:
        """Two items that agree on this are one article."""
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


def pack_listing(listing: Listing) -> bytes:
    return b"".join(LISTING_ENTRY.pack(*entry) for entry in listing.items())


def unpack_listing(packed: bytes) -> Listing:
    return dict(LISTING_ENTRY.iter_unpack(packed))
