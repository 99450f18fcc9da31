"""A user's folders. One exists while a feed is in it, and `Tech/Python` is under `Tech`."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import partial

from sqlalchemy import delete, select

from models.base import inputs
from models.base.batches import grouped
from models.base.errors import BadInput, NotFound
from models.database import AnySelect, Database, Transaction
from models.database.tables import feed_folders, feeds
from models.feature import features
from models.search.vocabulary import name_order
from models.system import change_log

MAX_PER_FEED = 100
folder = feed_folders.c
Path = tuple[str, ...]


@dataclass(frozen=True)
class Folder:
    name: str
    parent: str | None
    spellings: list[str]  # as feeds carry it: `A/B` and `A / B` are one nested folder
    feed_ids: list[int]
    unread_count: int

    @property
    def feed_count(self) -> int:
        return len(self.feed_ids)


def checked(names: Iterable[str]) -> tuple[str, ...]:
    unique = tuple(dict.fromkeys(inputs.name("folders", name) for name in names))
    if len(unique) > MAX_PER_FEED:
        raise BadInput("folders", f"holds {len(unique):,} names; the limit is {MAX_PER_FEED}.")
    return unique


def _path(name: str, nested: bool) -> Path:
    return parts(name) if nested else (name,)


def listed(db: Database, user_id: int, *, nested: bool = False) -> list[Folder]:
    """List the user's folders. With `nested`, parents are listed too, with their folders' feeds."""
    query = select(folder.name, folder.feed_id, feeds.c.unread_count)
    rows = db.rows(query.join_from(feed_folders, feeds).where(folder.user_id == user_id))
    own = grouped((name, (feed_id, unread_count)) for name, feed_id, unread_count in rows)
    unread = defaultdict[Path, dict[int, int]](dict)
    spellings = defaultdict[Path, list[str]](list)
    for name in sorted(own):
        path = _path(name, nested)
        spellings[path].append(name)
        for depth in range(1, len(path) + 1):
            unread[path[:depth]] |= own[name]

    def name_of(path: Path) -> str:
        return spellings[path][0] if spellings[path] else "/".join(path)

    return [
        Folder(
            name=name_of(path),
            parent=name_of(path[:-1]) or None,
            spellings=spellings[path],
            feed_ids=list(unread[path]),
            unread_count=sum(unread[path].values()),
        )
        for path in sorted(unread, key=lambda path: [name_order(part) for part in path])
    ]


def feeds_in(user_id: int, typed: str) -> AnySelect:
    """Select the IDs of the feeds in the folder of this very name."""
    name = inputs.line("folder", typed) or ""
    return select(folder.feed_id).where(folder.user_id == user_id, folder.name == name)


def of_feeds(tx: Transaction, feed_ids: Collection[int]) -> dict[int, list[str]]:
    filed = select(folder.feed_id, folder.name).where(tx.among(folder.feed_id, feed_ids))
    names = {feed_id: list[str]() for feed_id in feed_ids} | grouped(tx.rows(filed))
    for of_feed in names.values():
        if len(of_feed) > 1:
            of_feed.sort(key=name_order)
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


def rename(db: Database, user_id: int, name: str, to: str, *, nested: bool = False) -> Folder:
    """Rename a folder. If the new name exists, the two folders are merged."""
    to = inputs.name("to", to)
    _replace(db, user_id, name, to, nested)
    by_path = {_path(folder.name, nested): folder for folder in listed(db, user_id, nested=nested)}
    return by_path.get(_path(to, nested), Folder(to, None, [], [], 0))


def remove(db: Database, user_id: int, name: str, *, nested: bool = False) -> None:
    _replace(db, user_id, name, None, nested)


def _replace(db: Database, user_id: int, name: str, to: str | None, nested: bool) -> None:
    name = inputs.name("name", name)
    with db.write_for(user_id) as tx:
        theirs = folder.user_id == user_id
        new_names = {
            old: to and (_moved(old, name, to) if nested else to)
            for old in tx.column(select(folder.name).where(theirs).distinct())
            if (is_under(old, name) if nested else old == name)
        }
        if not new_names:
            raise NotFound("You have no folder of this name.")
        inside = select(folder.feed_id).where(theirs, tx.among(folder.name, new_names)).distinct()
        refiled = {
            feed_id: [new for old in names if (new := new_names.get(old, old))]
            for feed_id, names in of_feeds(tx, tx.column(inside)).items()
        }
        file(tx, user_id, refiled)
        if to:
            left = tx.column(select(folder.name).where(theirs).distinct())
            for feature in features():
                feature.on_rename(tx, user_id, "folder", partial(_in_queries, left, name, to))


def _in_queries(folders: Iterable[str], name: str, to: str, typed: str) -> str | None:
    """The new name for a query's `folder:`, if the renaming left that without a folder."""
    is_left = any(is_under(folder.casefold(), typed.casefold()) for folder in folders)
    if is_left or not is_under(typed.casefold(), name.casefold()):
        return None
    return "/".join((to, *parts(typed)[len(parts(name)) :]))


def _moved(name: str, parent: str, to: str) -> str:
    """What `name` is called once `parent`, which it is under, is called `to`."""
    moved = "/".join((to, *parts(name)[len(parts(parent)) :]))
    if not is_under(moved, to):
        raise BadInput("to", "has an empty part beside a slash, so no folder can be under it.")
    if len(moved) > inputs.MAX_NAME:
        length = f"{len(moved):,} characters long; the limit is {inputs.MAX_NAME}"
        raise BadInput("to", f"would make the name of “{name}” {length}.")
    return moved


def parts(name: str) -> tuple[str, ...]:
    """Split a name at its slashes. A name with an empty part, such as `/.`, stays whole."""
    found = tuple(part.strip() for part in name.split("/"))
    return found if all(found) else (name,)


def is_under(name: str, parent: str) -> bool:
    """Whether a name is the parent folder, or a folder below it."""
    start = parts(parent)
    return parts(name)[: len(start)] == start
