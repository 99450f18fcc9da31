"""Numbering a user's articles in order of arrival, when a Fever app asks for them.

An app fetches only the numbers above the highest that it has. Articles' own IDs would not do: a
feed that another user already follows brings old ones, and so does the wait for a full text.
"""

from collections.abc import Collection

from sqlalchemy import exists, false, insert, select, true

from models.base.batches import batched
from models.database import AnySelect, Condition, Database, Transaction
from models.database.tables import marks
from models.features.fever.tables import fever_items
from models.library.marks import arrival_times

PAGE = 50  # the protocol's; apps take a shorter page for the last
NUMBERED_AT_ONCE = 2000
# Added to a row's ID, so that all numbers have ten digits. Readrops compares them as text.
OFFSET = 10**9
item, mark = fever_items.c, marks.c
_IS_ITS_MARK = (item.article_id == mark.article_id) & (item.feed_id == mark.feed_id)


def page(db: Database, user_id: int, edge: int, *, is_upward: bool) -> dict[int, int]:
    """Map the next numbers above or below `edge`, nearest first, to their articles."""
    above, below = item.id > edge - OFFSET, item.id < edge - OFFSET
    # Looking for arrivals reads all of the user's marks, so the pages in mid-list go without.
    if len(_articles(db, user_id, above, item.id)) < PAGE:
        _number_arrivals(db, user_id)
    if is_upward:
        return _articles(db, user_id, above, item.id)
    return _articles(db, user_id, below, item.id.desc())


def articles_of(db: Database, user_id: int, numbers: Collection[int]) -> dict[int, int]:
    """Map those of the numbers that are the user's to their articles."""
    with db.read() as tx:
        chosen = tx.among(item.id, [number - OFFSET for number in numbers])
        return _by_number(tx, _listed(tx, user_id).where(chosen).order_by(item.id))


def unread(db: Database, user_id: int) -> list[int]:
    return _numbers_where(db, user_id, mark.read == false())


def starred(db: Database, user_id: int) -> list[int]:
    return _numbers_where(db, user_id, mark.starred == true())


def _numbers_where(db: Database, user_id: int, condition: Condition) -> list[int]:
    _number_arrivals(db, user_id)
    query = select(item.id).join_from(marks, fever_items, _IS_ITS_MARK)
    ids = db.column(query.where(mark.user_id == user_id, condition))
    return sorted(id_ + OFFSET for id_ in ids)


def _articles(db: Database, user_id: int, side: Condition, order: Condition) -> dict[int, int]:
    with db.read() as tx:
        return _by_number(tx, _listed(tx, user_id).where(side).order_by(order).limit(PAGE))


def _listed(tx: Transaction, user_id: int) -> AnySelect:
    """Select the user's items whose articles they still have."""
    is_its_mark = (mark.article_id == item.article_id) & (mark.user_id == item.user_id)
    is_held = exists().where(is_its_mark, tx.unindexed(mark.feed_id) == item.feed_id)
    return select(item.id, item.article_id).where(item.user_id == user_id, is_held)


def _by_number(tx: Transaction, query: AnySelect) -> dict[int, int]:
    return {id_ + OFFSET: article_id for id_, article_id in tx.rows(query)}


def _number_arrivals(db: Database, user_id: int) -> None:
    """Number the articles that have no number yet. Apps cannot store one without a feed."""
    new = (
        select(mark.article_id, mark.user_id, mark.feed_id)
        .where(mark.feed_id.is_not(None), ~exists().where(_IS_ITS_MARK))
        .order_by(mark.arrived_at, mark.timeline_at, mark.article_id)
    )
    with db.read() as tx:
        ids = tx.column(new.where(mark.user_id == user_id, arrival_times.has_reached_apps(tx)))
    for part in batched(ids, NUMBERED_AT_ONCE):
        with db.write_for(user_id) as tx:
            rows = new.where(tx.of_user(marks, user_id, part))
            tx.run(insert(fever_items).from_select(["article_id", "user_id", "feed_id"], rows))
