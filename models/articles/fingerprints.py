"""What is kept to recognise an item when its feed is read again."""

import struct
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from sqlalchemy import Table, literal, select, union_all, update

from models.database import Transaction
from models.database.backend import Condition
from models.database.tables import articles, tombstones
from models.database.tables.columns import pack_ids, unpack_ids

LISTING_ENTRY = struct.Struct("<2q")
LATEST = 500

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


def load(tx: Transaction, *tests: Callable[[Table], Condition]) -> dict[int, list[Stored]]:
    """By source, oldest first, the articles and tombstones that pass any of the tests."""
    queries = [
        select(
            *table.c["source_id", "id", "identity", "likeness", "traits", "ordinal"],
            literal(table is tombstones),
        ).where(test(table))
        for table in (articles, tombstones)
        for test in tests
    ]
    found: defaultdict[int, dict[int, Stored]] = defaultdict(dict)
    for source_id, id_, identity, likeness, traits, ordinal, pruned in tx.rows(union_all(*queries)):
        fingerprint = Fingerprint(identity, likeness, Traits.unpacked(traits), ordinal)
        found[source_id][id_] = Stored(id_, fingerprint, pruned)
    return {source_id: [by_id[n] for n in sorted(by_id)] for source_id, by_id in found.items()}


def resembling(
    tx: Transaction, wanted: Mapping[int, Sequence[Fingerprint]], also: Collection[int]
) -> dict[int, list[Stored]]:
    """By source, those that share an identity or likeness with these, and those with these IDs."""
    prints = [one for of_source in wanted.values() for one in of_source]
    if not prints:
        return {}
    identities = {one.identity for one in prints}
    likenesses = {one.likeness for one in prints if one.likeness is not None}
    return load(
        tx,
        lambda t: tx.among(t.c.source_id, wanted) & tx.among(t.c.identity, identities),
        lambda t: tx.among(t.c.source_id, wanted) & tx.among(t.c.likeness, likenesses),
        lambda t: tx.among(t.c.id, also),
    )


def likely(
    tx: Transaction, source_ids: Collection[int], prints: Sequence[Fingerprint]
) -> list[Stored]:
    """What these may be twins of: the sources' latest, and all that share a hash with one.

    So the cost follows the number asked about, however many years the sources hold.
    """
    latest = [
        id_
        for table in (articles, tombstones)
        for source_id in source_ids
        for id_ in tx.column(
            select(table.c.id)
            .where(table.c.source_id == source_id)
            .order_by(tx.unindexed(table.c.id).desc())
            .limit(LATEST + 2 * len(prints))
        )
    ]
    found = resembling(tx, dict.fromkeys(source_ids, prints), latest)
    return [one for of_source in found.values() for one in of_source]


def refresh(tx: Transaction, unchanged: Mapping[int, Fingerprint]) -> None:
    """These articles stay as they are, and are compared with these fingerprints from now on."""
    tx.update_many(articles, [{"id": id_, **one.as_row()} for id_, one in unchanged.items()])


def relist(tx: Transaction, pruned: Mapping[int, Fingerprint]) -> None:
    """These tombstones' items are in their feeds, perhaps with new fingerprints."""
    rows = [{"id": id_, "unlisted_at": None, **one.as_row()} for id_, one in pruned.items()]
    tx.update_many(tombstones, rows)


def unlist(tx: Transaction, ids: Collection[int]) -> None:
    """These have left their feeds, which starts the clock of any that is a tombstone."""
    if ids:
        tx.run(update(tombstones).where(tx.among(tombstones.c.id, ids)).values(unlisted_at=tx.now))
