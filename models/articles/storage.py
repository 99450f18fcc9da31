"""Writing articles and their tombstones. The caller has locked their sources."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime, timedelta

from sqlalchemy import delete, select, update

from models.articles import indexing
from models.articles.drafts import EXTRAS, Draft, Row
from models.articles.identity.fingerprints import Fingerprint, unpack_listing
from models.base.batches import batched
from models.database import Condition, Transaction
from models.database.tables import articles, sources, tombstones
from models.system import change_log

TOMBSTONE_LIFE = timedelta(days=90)  # once its feed no longer lists the article
WRITTEN_AT_ONCE = 500  # articles, of which a statement makes several copies in memory
article, stone = articles.c, tombstones.c


def lock_sources(tx: Transaction, article_ids: Collection[int]) -> None:
    """Keep other writers away from these articles."""
    owners = select(article.source_id).where(tx.among(article.id, article_ids))
    tx.lock_rows(sources, tx.column(owners))


def store(
    tx: Transaction, drafts: Mapping[int, Draft], created_at: Mapping[int, datetime] | None = None
) -> dict[int, Row]:
    """Insert and index articles, and return their rows by ID. No other code inserts any.

    An article was created now, unless an import says when.
    """
    tx.assert_rows_locked(sources, (draft.source_id for draft in drafts.values()))
    times = created_at or {}
    rows = {
        id_: draft.as_row(id_, times.get(id_, tx.now)) | {"story_keys": draft.keys.packed()}
        for id_, draft in drafts.items()
    }
    for ids in batched(sorted(rows), WRITTEN_AT_ONCE):
        tx.insert_many(articles, [rows[id_] for id_ in ids])
        tx.index_words({id_: drafts[id_].words for id_ in ids})
    return rows


def edit(tx: Transaction, drafts: Mapping[int, Draft]) -> dict[int, datetime]:
    """Replace articles by their publishers' new versions. Returns their timeline dates."""
    if not drafts:
        return {}
    these = tx.among(article.id, drafts)
    created_at = tx.pairs(select(article.id, article.created_at).where(these))
    rows = [draft.as_row(id_, created_at[id_]) for id_, draft in drafts.items()]
    with indexing.reindexing(tx, drafts):
        tx.update_many(articles, rows)
    change_log.note_for_holders(tx, drafts)
    return {row["id"]: row["timeline_at"] for row in rows}


def rename(tx: Transaction, renamed: Sequence[tuple[int, Draft]]) -> None:
    """Give articles the new guids that their publishers have given them."""
    rows = [{"id": n, "guid": new.fields["guid"], **new.fingerprint.as_row()} for n, new in renamed]
    tx.update_many(articles, rows)
    change_log.note_for_holders(tx, [id_ for id_, _ in renamed])


def complete(tx: Transaction, drafts: Mapping[int, Draft]) -> None:
    """Give stored articles the fields that are outside their edit hash. That is no edit."""
    query = select(articles.c.id, *articles.c[*EXTRAS]).where(tx.among(articles.c.id, drafts))
    stored = [row._asdict() for row in tx.rows(query)] if drafts else []
    wanted = [row | {name: drafts[row["id"]].fields[name] for name in EXTRAS} for row in stored]
    changed = [new for new, old in zip(wanted, stored, strict=True) if new != old]
    with indexing.reindexing(tx, [row["id"] for row in changed]):
        tx.update_many(articles, changed)


def amend(tx: Transaction, article_id: int, **learnt: object) -> None:
    """Store what a job has found out about an article. That is no edit of the publisher's."""
    lock_sources(tx, [article_id])
    with indexing.reindexing(tx, [article_id]):
        tx.run(update(articles).where(articles.c.id == article_id).values(learnt))
    change_log.note_for_holders(tx, [article_id])


def remove(tx: Transaction, ids: Collection[int]) -> None:
    """Delete articles that no user has any more."""
    indexing.unindex(tx, ids)
    tx.run(delete(articles).where(tx.among(article.id, ids)))


def bury(tx: Transaction, ids: Collection[int]) -> None:
    """Leave tombstones for articles that are about to go, so that no fetch brings them back."""
    prints = select(*article["id", "source_id", "identity", "ordinal", "likeness", "traits"])
    rows = tx.rows(prints.where(tx.among(article.id, ids)))
    listings = select(sources.c.listing).where(tx.among(sources.c.id, {r.source_id for r in rows}))
    listed = {id_ for packed in tx.column(listings) for id_ in unpack_listing(packed).values()}
    stones = [{**r._asdict(), "unlisted_at": None if r.id in listed else tx.now} for r in rows]
    tx.insert_many(tombstones, stones)


def add_tombstones(tx: Transaction, source_id: int, prints: Sequence[Fingerprint]) -> int:
    """Store the tombstones of articles that another server has pruned. Returns the last ID."""
    ids = tx.new_ids(articles, len(prints))
    rows = [
        fingerprint.as_row() | {"id": id_, "source_id": source_id, "unlisted_at": tx.now}
        for id_, fingerprint in zip(ids, prints, strict=True)
    ]
    tx.insert_many(tombstones, rows)
    return ids[-1]


def revive(tx: Transaction, listed: Mapping[int, Draft], is_wanted: Condition) -> dict[int, Draft]:
    """Delete the wanted tombstones of listed items, and return the articles to store again."""
    wanted = delete(tombstones).where(tx.among(stone.id, listed), is_wanted)
    rows = tx.rows(wanted.returning(*stone["id", "identity", "ordinal"])) if listed else ()
    # The tombstone's own place among its source's identities is known to be free.
    return {id_: listed[id_].numbered(ordinal, identity) for id_, identity, ordinal in rows}


def retire_tombstones(tx: Transaction, source_ids: Collection[int], kept: Collection[int]) -> None:
    """Delete the tombstones of sources that nobody follows. Those of `kept` will expire."""
    tx.run(delete(tombstones).where(tx.among(stone.source_id, set(source_ids).difference(kept))))
    listed = (tx.among(stone.source_id, kept), stone.unlisted_at.is_(None))
    tx.run(update(tombstones).where(*listed).values(unlisted_at=tx.now))


def expire_tombstones(tx: Transaction, source_ids: Collection[int]) -> list[int]:
    """Delete these sources' old tombstones, and return their IDs."""
    is_old = (tx.among(stone.source_id, source_ids), stone.unlisted_at <= tx.now - TOMBSTONE_LIFE)
    return tx.column(delete(tombstones).where(*is_old).returning(stone.id))
