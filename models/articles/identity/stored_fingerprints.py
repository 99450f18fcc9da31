"""Finding and updating the fingerprints of articles and tombstones."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import product

from sqlalchemy import Table, literal, select, union_all, update

from models.articles.identity.fingerprints import Fingerprint, Stored, Traits
from models.database import Condition, Transaction
from models.database.tables import articles, sources, tombstones
from models.database.tables.source import SourceKind

LATEST = 500


def load(tx: Transaction, *tests: Callable[[Table], Condition]) -> dict[int, list[Stored]]:
    """Load the articles and tombstones that pass any of the tests, by source and oldest first."""
    queries = [
        select(
            *table.c["source_id", "id", "identity", "likeness", "traits", "ordinal"],
            literal(table is tombstones),
            select(sources.c.kind).where(sources.c.id == table.c.source_id).scalar_subquery(),
        ).where(test(table))
        for table in (articles, tombstones)
        for test in tests
    ]
    found: defaultdict[int, dict[int, Stored]] = defaultdict(dict)
    for row in tx.rows(union_all(*queries)):
        source_id, id_, identity, likeness, traits, ordinal, is_pruned, kind = row
        fingerprint = Fingerprint(identity, likeness, Traits.unpacked(traits), ordinal)
        found[source_id][id_] = Stored(
            id_,
            fingerprint,
            is_pruned,
            kind is SourceKind.IMPORTED,
            kind in (SourceKind.PAGE, SourceKind.JSON),
        )
    return {source_id: [by_id[n] for n in sorted(by_id)] for source_id, by_id in found.items()}


def resembling(
    tx: Transaction, wanted: Mapping[int, Sequence[Fingerprint]], also: Collection[int]
) -> dict[int, list[Stored]]:
    """Load, by source, what shares an identity or likeness with `wanted` or has an ID in `also`."""
    prints = [new for of_source in wanted.values() for new in of_source]
    if not prints:
        return {}
    identities = {new.identity for new in prints}
    likenesses = {new.likeness for new in prints if new.likeness is not None}
    return load(
        tx,
        lambda t: tx.among(t.c.source_id, wanted) & tx.among(t.c.identity, identities),
        lambda t: tx.among(t.c.source_id, wanted) & tx.among(t.c.likeness, likenesses),
        lambda t: tx.among(t.c.id, also),
    )


def likely(
    tx: Transaction, source_ids: Collection[int], prints: Sequence[Fingerprint]
) -> list[Stored]:
    """Load likely matches: the sources' latest, and all that share a hash with `prints`.

    So the cost follows the number of fingerprints, however many years the sources hold.
    """
    latest = []
    for table, source_id in product((articles, tombstones), source_ids):
        held = select(table.c.id).where(table.c.source_id == source_id)
        newest_first = held.order_by(tx.unindexed(table.c.id).desc())
        latest += tx.column(newest_first.limit(LATEST + 2 * len(prints)))
    found = resembling(tx, dict.fromkeys(source_ids, prints), latest) if latest else {}
    return [stored for of_source in found.values() for stored in of_source]


def refresh(tx: Transaction, unchanged: Mapping[int, Fingerprint]) -> None:
    """Give articles new fingerprints, and leave the rest of each as it is."""
    tx.update_many(articles, [{"id": id_, **new.as_row()} for id_, new in unchanged.items()])


def relist(tx: Transaction, pruned: Mapping[int, Fingerprint]) -> None:
    """Note that the feeds list these tombstones' items, perhaps with new fingerprints."""
    rows = [{"id": id_, "unlisted_at": None, **new.as_row()} for id_, new in pruned.items()]
    tx.update_many(tombstones, rows)


def unlist(tx: Transaction, ids: Collection[int]) -> None:
    """Note that articles have left their feeds, which starts their tombstones' time to expire."""
    if ids:
        tx.run(update(tombstones).where(tx.among(tombstones.c.id, ids)).values(unlisted_at=tx.now))


def with_ids(tx: Transaction, ids: Collection[int]) -> list[Stored]:
    by_source = load(tx, lambda table: tx.among(table.c.id, ids))
    return [stored for of_source in by_source.values() for stored in of_source]
