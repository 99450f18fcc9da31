"""What a feed had at its earlier addresses, so that none of it comes again at its present address.

Articles stay with the source that served them, and the feed keeps its marks for them. No site can
therefore put an article before the followers of another.
"""

from collections.abc import Collection, Mapping

from sqlalchemy import Table, func, select

from models.articles.identity import stored_fingerprints
from models.articles.identity.across_sources import match_across_sources
from models.articles.identity.fingerprints import Stored
from models.base.batches import grouped
from models.database import Transaction
from models.database.tables import articles, former_sources, marks, missed_articles, tombstones

former = former_sources.c


def of_feeds(tx: Transaction, feed_ids: Collection[int]) -> list[int]:
    return tx.column(select(former.source_id).where(tx.among(former.feed_id, feed_ids)))


def last_article_id(tx: Transaction, source_id: int) -> int:
    """Return the highest ID among a source's articles and tombstones, or 0 if it has none."""
    newest = (
        select(func.max(t.c.id)).where(t.c.source_id == source_id) for t in (articles, tombstones)
    )
    return max(int(tx.value(query) or 0) for query in newest)


def add(tx: Transaction, feed_id: int, last_article_ids: Mapping[int, int]) -> None:
    """Note the last article ID of each source that a feed leaves, unless it has left it before."""
    for source_id, last in last_article_ids.items():
        row = {"feed_id": feed_id, "source_id": source_id, "last_article_id": last}
        tx.run(tx.upsert(former_sources).values(row).on_conflict_do_nothing())


def repeats(tx: Transaction, offered: Mapping[int, Collection[int]]) -> set[tuple[int, int]]:
    """Return the pairs of feed and offered article where the feed has had the article elsewhere."""
    rows = tx.rows(select(former_sources).where(tx.among(former.feed_id, offered)))
    found: set[tuple[int, int]] = set()
    for feed_id, left in grouped((row.feed_id, row) for row in rows).items():
        last_ids = {row.source_id: row.last_article_id for row in left}
        new = stored_fingerprints.with_ids(tx, offered[feed_id])
        likely = stored_fingerprints.likely(tx, last_ids, [item.fingerprint for item in new])
        earlier = had(tx, feed_id, last_ids, {old.id for old in likely} - {*offered[feed_id]})
        found.update((feed_id, article_id) for article_id in match_across_sources(new, earlier))
    return found


def had(
    tx: Transaction, feed_id: int, last_ids: Mapping[int, int], among: Collection[int] | None = None
) -> list[Stored]:
    """Load what a feed got from sources that it has left, pruned or not."""
    by_source = stored_fingerprints.load(
        tx,
        lambda t: tx.among(t.c.source_id, last_ids) if among is None else tx.among(t.c.id, among),
    )
    ids = [old.id for of_source in by_source.values() for old in of_source]

    def among_ids(table: Table) -> set[int]:
        theirs = (tx.among(table.c.article_id, ids), tx.unindexed(table.c.feed_id) == feed_id)
        return set(tx.column(select(table.c.article_id).where(*theirs)))

    held, missed = among_ids(marks), among_ids(missed_articles)
    return [
        old
        for source_id, of_source in by_source.items()
        for old in of_source
        if old.id in held or (old.id <= last_ids[source_id] and old.id not in missed)
    ]


def extend(tx: Transaction, feed_id: int, source_id: int, last_id: int) -> None:
    """Note that a feed has had all that an import's source holds, up to this article."""
    row = {"feed_id": feed_id, "source_id": source_id, "last_article_id": last_id}
    tx.run(tx.put(former_sources, row, row))
