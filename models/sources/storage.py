"""Making, changing and retiring sources."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from sqlalchemy import delete, exists, select, update

from models.base import urls
from models.base.batches import batched
from models.database import Transaction
from models.database.backend import AnyRow
from models.database.tables import articles, sources, sync_logs
from models.database.tables.source import ROUTINE, FeedStatus, QueueState, SourceKind
from models.search.vocabulary import name_key
from models.sources.addresses import Address
from models.sources.queue import schedule
from models.sources.queue.leases import ENDED
from models.sources.queue.state import SourceState

# Whoever makes a source or changes who follows it holds this lock, so that no source is made twice
# or retired under a new follower.
LOCK = "subscriptions"
KEYS_AT_ONCE = 500
source = sources.c


def at(tx: Transaction, wanted: Sequence[Address], also_lock: Collection[int] = ()) -> list[int]:
    """Lock the source of each address, which is made or revived if need be. Returns their IDs."""
    return _made(tx, [(address.key, address) for address in wanted], also_lock)


def for_imports(tx: Transaction, keys: Sequence[bytes]) -> list[int]:
    """Like `at`, for sources that nobody can follow and no worker fetches."""
    ids = _made(tx, [(key, Address("", kind=SourceKind.IMPORTED)) for key in keys], ())
    tx.lock_rows(sources, ids)
    return ids


def _made(
    tx: Transaction, wanted: Sequence[tuple[bytes, Address]], also_lock: Collection[int]
) -> list[int]:
    tx.assert_name_locked(LOCK)
    keys = [key for key, _ in wanted]
    tx.lock_rows(sources, [*also_lock, *(row.id for row in with_keys(tx, keys).values())])
    known = with_keys(tx, keys)  # again, since the pruning may have removed one before the lock
    new_ids = iter(tx.new_ids(sources, len(keys) - len(known)))
    ids = [known[key].id if key in known else next(new_ids) for key in keys]
    created, revived = [], []
    for id_, (key, address) in zip(ids, wanted, strict=True):
        if key not in known:
            created.append(_blank(tx, id_, address) | {"key": key, "has_stored": False})
        elif known[key].kind is SourceKind.RETIRED:
            revived.append(_blank(tx, id_, address))
    tx.insert_many(sources, created)
    tx.update_many(sources, revived)
    return ids


def with_keys(tx: Transaction, keys: Sequence[bytes]) -> dict[bytes, AnyRow]:
    query = select(source.key, source.id, source.kind)
    parts = (query.where(source.key.in_(part)) for part in batched(keys, KEYS_AT_ONCE))
    return {row.key: row for part in parts for row in tx.rows(part)}


def _blank(tx: Transaction, source_id: int, address: Address) -> dict[str, Any]:
    status = FeedStatus.PENDING if address.is_fetched else FeedStatus.OK
    state, host = SourceState(tx.now, status), urls.host_of(address.url)
    return {
        "id": source_id,
        **asdict(address),
        "host": host,
        "title_key": name_key(host),
        **{name: getattr(state, name) for name in schedule.STATE_FIELDS},
        **dict.fromkeys(["title", "site_url", "description", "etag", "last_modified", "body_hash"]),
        **dict.fromkeys(["image_url", "icon_name", "icon_sought_at"]),
        **ENDED,
        "listing": b"",
        "place": QueueState.OPEN,
        "turn": ROUTINE,
        "due_at": None,
        "interval_seconds": None,
    }


def amend(tx: Transaction, source_ids: Collection[int], **columns: object) -> None:
    """Set columns of locked sources. Their due times do not depend on these."""
    tx.run(update(sources).where(tx.among(source.id, source_ids)).values(columns))


def set_titles(tx: Transaction, titles: Mapping[int, str]) -> None:
    rows = [
        {"id": id_, "title": title, "title_key": name_key(title)} for id_, title in titles.items()
    ]
    tx.update_many(sources, rows)


def retire(tx: Transaction, source_ids: Collection[int], kept: Collection[int]) -> None:
    """Forget the addresses of sources that nobody follows. An empty one goes, unless `kept`."""
    tx.run(delete(sync_logs).where(tx.among(sync_logs.c.source_id, source_ids)))
    is_empty = ~exists().where(articles.c.source_id == source.id)
    tx.run(delete(sources).where(tx.among(source.id, set(source_ids).difference(kept)), is_empty))
    has_address = source.kind.not_in([SourceKind.IMPORTED, SourceKind.RETIRED])
    left = select(source.id).where(tx.among(source.id, source_ids), has_address)
    blanks = [_blank(tx, id_, Address("", kind=SourceKind.RETIRED)) for id_ in tx.column(left)]
    tx.update_many(sources, blanks)
