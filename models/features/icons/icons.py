"""Feeds' icons. Each picture is stored once, however many sources have it."""

import hashlib
import secrets
from collections.abc import Collection, Mapping
from datetime import timedelta
from typing import Any

from sqlalchemy import delete, func, select

from models.base import urls
from models.base.pictures import Picture
from models.database import Database, Transaction, columns_for
from models.database.tables import feeds, sources
from models.features.icons.tables import icons
from models.jobs import queue
from models.jobs.queue import NewJob
from models.sources import storage
from models.sources.queue.leases import Lease
from models.system import change_log

REFRESH_AFTER = timedelta(days=30)
DAY = timedelta(days=1)
source = sources.c


def path_of(name: str | None) -> str | None:
    return name and f"/icons/{name}"


def is_due(tx: Transaction, lease: Lease, learnt: Mapping[str, Any]) -> bool:
    """Whether to look for an icon: monthly, or after a day if the feed names another picture."""
    has_changed = learnt.get("image_url", lease.image_url) != lease.image_url
    last, wait = lease.icon_sought_at, DAY if has_changed else REFRESH_AFTER
    return tx.settings.og_images and (last is None or tx.now - last >= wait)


def seek(tx: Transaction, source_ids: Collection[int]) -> None:
    if source_ids:
        owner = select(func.min(feeds.c.user_id)).where(feeds.c.source_id == source.id)
        query = select(*source["id", "url", "site_url", "image_url"], owner.label("owner_id"))
        jobs = []
        for row in tx.rows(query.where(tx.among(source.id, source_ids))):
            image, site = urls.if_valid(row.image_url), urls.if_valid(row.site_url)
            places = {"image": image, "site": site or f"{urls.origin_of(row.url)}/"}
            host = urls.host_of(image or site or row.url)
            jobs.append(NewJob("icon", row.id, row.owner_id or 0, host, places))
        queue.add(tx, jobs)


def store(tx: Transaction, source_id: int, picture: Picture) -> None:
    tx.lock_rows(sources, [source_id])
    name, content_hash = secrets.token_hex(16), hashlib.sha256(picture.content).digest()
    row = {"name": name, "content_hash": content_hash, "found_at": tx.now, **vars(picture)}
    new = tx.upsert(icons).values(row)
    new = new.on_conflict_do_update(index_elements=["content_hash"], set_={"found_at": tx.now})
    name = tx.value(new.returning(icons.c.name))
    if tx.count(sources, source.id == source_id, source.icon_name.is_distinct_from(name)):
        storage.amend(tx, [source_id], icon_name=name)
        change_log.note_for_subscribers(tx, [source_id])


def named(db: Database, name: str) -> Picture | None:
    return db.first_as(Picture, select(*columns_for(Picture, icons)).where(icons.c.name == name))


def purge_unused(tx: Transaction) -> None:
    unused = select(icons.c.name).except_(select(source.icon_name))
    tx.run(delete(icons).where(icons.c.found_at < tx.now - DAY, icons.c.name.in_(unused)))
