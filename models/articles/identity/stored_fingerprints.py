"""Finding and updating the fingerprints of articles and tombstones."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence

from sqlalchemy import Table, literal, select, union_all, update

from models.articles.identity.fingerprints import Fingerprint, Stored, Traits
from models.database import Transaction
from models.database.backend import Condition
from models.database.tables import articles, tombstones

LATEST = 500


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


def with_ids(tx: Transaction, ids: Collection[int]) -> list[Stored]:
    by_source = load(tx, lambda table: tx.among(table.c.id, ids))
    return [one for of_source in by_source.values() for one in of_source]
