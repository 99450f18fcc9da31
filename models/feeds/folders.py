"""A folder exists while a feed is in it."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

from sqlalchemy import delete, func, select

from models.articles.search import name_key
from models.base import inputs
from models.base.errors import BadInput, NotFound
from models.database import Database, Transaction
from models.database.tables import feed_folders, feeds, users
from models.system import change_log

MAX_PER_FEED = 100
folder = feed_folders.c


@dataclass(frozen=True)
class Folder:
    name: str
    feed_count: int
    unread_count: int


def checked(names: Iterable[str]) -> tuple[str, ...]:
    unique = tuple(dict.fromkeys(inputs.name("folders", name) for name in names))
    if len(unique) > MAX_PER_FEED:
        raise BadInput("folders", f"holds {len(unique):,} names; the limit is {MAX_PER_FEED}.")
    return unique


def _in_order(name: str) -> tuple[str, str]:
    return name_key(name), name


def listed(db: Database, user_id: int) -> list[Folder]:
    query = select(
        folder.name,
        func.count().label("feed_count"),
        func.sum(feeds.c.unread_count).label("unread_count"),
    )
    query = query.join_from(feed_folders, feeds).where(folder.user_id == user_id)
    with db.read() as tx:
        found = tx.all_as(Folder, query.group_by(folder.name))
    return sorted(found, key=lambda one: _in_order(one.name))


def of_feeds(tx: Transaction, feed_ids: Collection[int]) -> dict[int, list[str]]:
    names: dict[int, list[str]] = {feed_id: [] for feed_id in feed_ids}
    for feed_id, name in tx.rows(
        select(folder.feed_id, folder.name).where(tx.among(folder.feed_id, feed_ids))
    ):
        names[feed_id].append(name)
    for of_feed in names.values():
        if len(of_feed) > 1:
            of_feed.sort(key=_in_order)
    return names


def file(tx: Transaction, user_id: int, names: Mapping[int, Iterable[str]]) -> None:
    """Put each feed in exactly these folders."""
    tx.run(delete(feed_folders).where(tx.among(folder.feed_id, names)))
    rows = [
        {"feed_id": feed_id, "name": name, "user_id": user_id}
        for feed_id, of_feed in names.items()
        for name in set(of_feed)
    ]
    tx.insert_many(feed_folders, rows)
    change_log.note_feeds(tx, user_id, names)


def rename(db: Database, user_id: int, name: str, to: str) -> Folder:
    """Renaming a folder to another that exists merges the two."""
    to = inputs.name("to", to)
    _replace(db, user_id, name, [to])
    return next((one for one in listed(db, user_id) if one.name == to), Folder(to, 0, 0))


def remove(db: Database, user_id: int, name: str) -> None:
    _replace(db, user_id, name, [])


def _replace(db: Database, user_id: int, name: str, new: list[str]) -> None:
    name = inputs.name("name", name)
    with db.write() as tx:
        tx.lock_rows(users, [user_id])
        inside = tx.column(
            select(folder.feed_id).where(folder.user_id == user_id, folder.name == name)
        )
        if not inside:
            raise NotFound("You have no folder of this name.")
        current = of_feeds(tx, inside)
        file(tx, user_id, {id_: {*names} - {name} | {*new} for id_, names in current.items()})
