"""What is kept to recognise an item when its feed is read again."""

import struct
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from sqlalchemy import literal, select, union_all, update

from models.database import Transaction
from models.tables import articles, tombstones

TRAITS = struct.Struct("<5q")
LISTING_ENTRY = struct.Struct("<2q")

# A source's last document: the digest of each raw item, and the ID of its article (0: unreadable).
Listing = dict[int, int]


class Traits(NamedTuple):
    """Hashes of an article's parts; 0 where it has no such part."""

    link: int
    title: int
    date: int
    text: int
    whole: int  # differs after any edit


@dataclass(frozen=True, slots=True)
class Fingerprint:
    identity: int  # of the guid, else the link, else the title and date, else the text
    likeness: int | None  # finds the article again should its guid change
    traits: Traits  # tell apart items that share an identity
    ordinal: int = 0  # numbers them

    def as_row(self) -> dict[str, Any]:
        return {
            "identity": self.identity,
            "ordinal": self.ordinal,
            "likeness": self.likeness,
            "traits": TRAITS.pack(*self.traits),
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


def resembling(
    tx: Transaction, wanted: Mapping[int, Sequence[Fingerprint]]
) -> dict[int, list[Stored]]:
    """By source, the articles and tombstones that share an identity or likeness with these."""
    prints = [one for of_source in wanted.values() for one in of_source]
    if not prints:
        return {}
    hashes = {
        "identity": {one.identity for one in prints},
        "likeness": {one.likeness for one in prints if one.likeness is not None},
    }
    queries = [
        select(
            *table.c["source_id", "id", "identity", "likeness", "traits", "ordinal"],
            literal(table is tombstones),
        ).where(tx.among(table.c.source_id, wanted), tx.among(table.c[name], values))
        for table in (articles, tombstones)
        for name, values in hashes.items()
    ]
    found: defaultdict[int, dict[int, Stored]] = defaultdict(dict)
    for source_id, id_, identity, likeness, traits, ordinal, pruned in tx.rows(union_all(*queries)):
        fingerprint = Fingerprint(identity, likeness, Traits(*TRAITS.unpack(traits)), ordinal)
        found[source_id][id_] = Stored(id_, fingerprint, pruned)
    return {source_id: [by_id[n] for n in sorted(by_id)] for source_id, by_id in found.items()}


def relist(tx: Transaction, pruned: Sequence[Stored]) -> None:
    """These tombstones' items are in their feeds, perhaps with new fingerprints."""
    rows = [{"id": one.id, "unlisted_at": None, **one.fingerprint.as_row()} for one in pruned]
    tx.update_many(tombstones, rows)


def unlist(tx: Transaction, ids: Collection[int]) -> None:
    """These have left their feeds, which starts the clock of any that is a tombstone."""
    if ids:
        tx.run(update(tombstones).where(tx.among(tombstones.c.id, ids)).values(unlisted_at=tx.now))
