"""The queue of article pages to search for an image."""

import heapq
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import delete, exists, select, update

from models import urls
from models.database import Transaction
from models.database.backend import AnySelect
from models.polling import hosts
from models.polling.ingest import Draft
from models.sync import change_log
from models.tables import articles, page_lookups, sources
from models.tables import hosts as host_table

PER_FETCH = 20
MAX_TRIES = 2
RETRY_AFTER = timedelta(hours=1)
GIVE_UP_AFTER = timedelta(days=2)
lookup = page_lookups.c


@dataclass(frozen=True, slots=True)
class Lookup:
    article_id: int
    host: str
    url: str


def queue(tx: Transaction, fetches: Sequence[Mapping[int, Draft]]) -> None:
    """Each mapping holds the new articles of one fetch, by ID."""
    rows = []
    for new in fetches:
        dated = [(draft.published_at or tx.now, id_, draft) for id_, draft in new.items()]
        for _, article_id, draft in heapq.nlargest(PER_FETCH, dated):
            if draft.link and not draft.image_url:
                with suppress(ValueError):
                    host = urls.host_of(urls.canonical(draft.link))
                    rows.append(
                        {"article_id": article_id, "host": host, "due_at": tx.now, "tries": 0}
                    )
    tx.insert_many(page_lookups, rows)


def _ready(tx: Transaction) -> AnySelect:
    """A host at which a feed is waiting has no time for pages."""
    occupied = exists().where(
        host_table.c.name == lookup.host, host_table.c.has_parked | (host_table.c.free_at > tx.now)
    )
    query = select(lookup.article_id, lookup.host, lookup.tries)
    return query.where(lookup.due_at <= tx.now, ~occupied).order_by(lookup.due_at)


def any_ready(tx: Transaction) -> bool:
    return bool(tx.rows(_ready(tx).limit(1)))


def claim(tx: Transaction, room: int, token: int) -> list[Lookup]:
    """Under the queue's lock. A try is spent now, so one that kills the worker counts too."""
    ready = _ready(tx).limit(room * PER_FETCH).with_for_update(of=page_lookups, skip_locked=True)
    rows = tx.rows(ready)
    if tx.settings.host_spacing_seconds:
        rows = list({row.host: row for row in reversed(rows)}.values())[::-1]
    if not (rows := rows[:room]):
        return []
    ids = [row.article_id for row in rows]
    spent = [row.article_id for row in rows if row.tries + 1 >= MAX_TRIES]
    later = {"due_at": tx.now + RETRY_AFTER, "tries": lookup.tries + 1}
    tx.run(update(page_lookups).where(tx.among(lookup.article_id, ids)).values(later))
    tx.run(delete(page_lookups).where(tx.among(lookup.article_id, spent)))
    pages = tx.rows(select(articles.c.id, articles.c.link).where(tx.among(articles.c.id, ids)))
    links = {article_id: link for article_id, link in pages if link}
    claimed = [Lookup(id_, host, links[id_]) for id_, host, _ in rows if id_ in links]
    hosts.take(tx, {one.host for one in claimed}, token)
    return claimed


def settle(tx: Transaction, images: Mapping[int, str | None]) -> None:
    """What was found, by article ID. These pages are not looked at again."""
    owners = select(articles.c.source_id).where(tx.among(articles.c.id, images))
    tx.lock_rows(sources, tx.column(owners))
    found = {article_id: url for article_id, url in images.items() if url}
    tx.update_many(articles, [{"id": id_, "page_image_url": url} for id_, url in found.items()])
    change_log.note_for_holders(tx, found)
    tx.run(delete(page_lookups).where(tx.among(lookup.article_id, images)))


def forget_old(tx: Transaction) -> None:
    tx.run(delete(page_lookups).where(lookup.due_at < tx.now - GIVE_UP_AFTER))
