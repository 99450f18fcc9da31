"""Tags: a user's labels on articles. Like a star, a tag keeps its article."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import delete, func, select

from models.base import inputs
from models.base.batches import grouped
from models.base.errors import BadInput, NotFound
from models.database import Database, Transaction, tables
from models.database.tables import tags, users
from models.feature import features
from models.library.marks import marks
from models.search.terms import tag_key
from models.search.vocabulary import name_order
from models.system import change_log

MAX_PER_ARTICLE = 50
mark, tag = tables.marks.c, tags.c


@dataclass(frozen=True)
class Tag:
    name: str
    article_count: int


def checked(field: str, names: Iterable[str]) -> list[str]:
    """Check the names of tags. Names that differ only in case count once."""
    unique: dict[str, str] = {}
    for name in (inputs.name(field, name) for name in names):
        unique.setdefault(tag_key(name), name)
        if len(unique) > MAX_PER_ARTICLE:
            raise BadInput(field, f"holds more than the limit of {MAX_PER_ARTICLE} tags.")
    return list(unique.values())


def listed(db: Database, user_id: int) -> list[Tag]:
    query = select(func.min(tag.name).label("name"), func.count().label("article_count"))
    found = db.all_as(Tag, query.where(tag.user_id == user_id).group_by(tag.key))
    return sorted(found, key=lambda listed: name_order(listed.name))


def of_articles(tx: Transaction, user_id: int, ids: Collection[int]) -> dict[int, list[str]]:
    rows = tx.rows(select(tag.article_id, tag.name).where(tx.of_user(tags, user_id, ids)))
    in_order = sorted(rows, key=lambda row: name_order(row.name))
    return {id_: [] for id_ in ids} | grouped(in_order)


def change(
    db: Database, user_id: int, ids: Sequence[int], added: Iterable[str], removed: Iterable[str]
) -> None:
    """Add and remove tags, passing over unknown articles. A tag in both lists is added."""
    inputs.check_ids("ids", ids)
    added, removed = checked("add", added), checked("remove", removed)
    with db.write_for(user_id) as tx:
        if added:
            marks.restore_dropped(tx, user_id, ids)
        _take_off(tx, user_id, ids, removed)
        if full := add(tx, user_id, dict.fromkeys(added, ids), is_news=True):
            raise BadInput("add", f"would give article {full[0]} over {MAX_PER_ARTICLE} tags.")
        marks.drop_unkept(tx, user_id, ids)


def add(
    tx: Transaction, user_id: int, tagged: Mapping[str, Collection[int]], *, is_news: bool = False
) -> list[int]:
    """Tag articles, in a known tag's spelling. Returns the articles without room for all tags."""
    if not tagged:
        return []
    tx.assert_rows_locked(users, [user_id])
    ids = set[int]().union(*tagged.values())
    held = select(mark.article_id).where(tx.of_user(tables.marks, user_id, ids))
    present = of_articles(tx, user_id, tx.column(held))
    keys = {id_: set(map(tag_key, names)) for id_, names in present.items()}
    spelt = _spellings(tx, user_id, {tag_key(name) for name in tagged})
    rows, full, with_room = list[dict[str, Any]](), set[int](), set(keys)
    for name, articles in tagged.items():
        key = tag_key(name)
        row = {"user_id": user_id, "key": key, "name": spelt.setdefault(key, name)}
        for id_ in [id_ for id_ in with_room.intersection(articles) if key not in keys[id_]]:
            if len(keys[id_]) < MAX_PER_ARTICLE:
                keys[id_].add(key)
                rows.append(row | {"article_id": id_})
            else:
                full.add(id_)
                with_room.remove(id_)
    tx.insert_many(tags, rows)
    change_log.note_articles(tx, ((user_id, n) for n in keys if len(keys[n]) > len(present[n])))
    if is_news:
        new_tags = grouped((row["article_id"], row["name"]) for row in rows)
        for names, alike in grouped((tuple(new), id_) for id_, new in new_tags.items()).items():
            marks.announce(tx, user_id, alike, names)
    return sorted(full)


def _spellings(tx: Transaction, user_id: int, keys: Collection[str]) -> dict[str, str]:
    first = select(tags).where(tag.user_id == user_id).limit(1)
    rows = tx.rows(tx.for_each(keys, lambda key: first.where(tag.key == key)))
    return {row.key: row.name for row in rows}


def _take_off(tx: Transaction, user_id: int, ids: Collection[int], names: Sequence[str]) -> None:
    is_named = tx.among(tag.key, [tag_key(name) for name in names])
    gone = delete(tags).where(tx.of_user(tags, user_id, ids), is_named)
    change_log.note_articles(tx, tx.rows(gone.returning(tag.user_id, tag.article_id)))


def rename(db: Database, user_id: int, name: str, to: str) -> Tag:
    """Rename a tag. If the new name exists, the two tags are merged."""
    to = inputs.name("to", to)
    _replace(db, user_id, name, [to])
    by_key = {tag_key(other.name): other for other in listed(db, user_id)}
    return by_key.get(tag_key(to), Tag(to, 0))


def remove(db: Database, user_id: int, name: str) -> None:
    _replace(db, user_id, name, [])


def _replace(db: Database, user_id: int, name: str, new: list[str]) -> None:
    name = inputs.name("name", name)
    with db.write_for(user_id) as tx:
        tagged = select(tag.article_id).where(tag.user_id == user_id, tag.key == tag_key(name))
        if not (ids := tx.column(tagged)):
            raise NotFound("You have no tag of this name.")
        _take_off(tx, user_id, ids, [name])
        add(tx, user_id, dict.fromkeys(new, ids))
        for feature in features() if new else ():
            feature.on_rename(
                tx, user_id, "tag", lambda old: {tag_key(name): new[0]}.get(tag_key(old))
            )
        marks.drop_unkept(tx, user_id, ids)


def hand_over(tx: Transaction, user_id: int, heirs: dict[int, int]) -> None:
    """Move the tags of articles that are about to go to their twins."""
    for id_, names in of_articles(tx, user_id, heirs).items():
        if names:
            _take_off(tx, user_id, [id_], names)
            add(tx, user_id, {name: [heirs[id_]] for name in names})
