"""The only writes to marks. Each holds the user's lock, and keeps unread counts and the change
log in step.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from datetime import datetime

from sqlalchemy import delete, exists, false, func, select, update

from models.database import Database, Transaction
from models.reading.selection import ArticleFilter, check_ids, selection
from models.sync import change_log
from models.tables import articles, feeds, marks, users

MARKS_AT_ONCE = 5000
mark = marks.c
KEY = mark["user_id", "article_id"]


def set_marks(
    db: Database, user_id: int, ids: Sequence[int], read: bool | None, starred: bool | None
) -> None:
    check_ids("ids", ids)
    with db.write() as tx:
        tx.lock_rows(users, [user_id])
        if read is not None:
            _set_read(tx, user_id, ids, read)
        if starred is not None:
            theirs = (tx.unindexed(mark.user_id) == user_id, tx.among(mark.article_id, ids))
            differing = update(marks).where(*theirs, mark.starred != starred)
            change_log.note_articles(tx, tx.rows(differing.values(starred=starred).returning(*KEY)))
            if not starred:  # an article whose feed is gone was visible by its star alone
                tx.run(delete(marks).where(*theirs, tx.unindexed(mark.feed_id).is_(None)))


def mark_all_read(db: Database, user_id: int, wanted: ArticleFilter, up_to: datetime | None) -> int:
    if wanted.read:
        return 0
    up_to = up_to or db.now()
    arrived = exists().where(articles.c.id == mark.article_id, articles.c.created_at <= up_to)
    # What a source held already arrives, for this user, when they follow it.
    followed_later = exists().where(feeds.c.id == mark.feed_id, feeds.c.created_at > up_to)
    with db.read() as tx:
        unread = selection(tx, user_id, replace(wanted, read=False)).where(tx)
        ids = tx.column(select(mark.article_id).where(*unread, arrived, ~followed_later))
    changed = 0
    for start in range(0, len(ids), MARKS_AT_ONCE):
        with db.write() as tx:
            tx.lock_rows(users, [user_id])
            changed += _set_read(tx, user_id, ids[start : start + MARKS_AT_ONCE], True)
    return changed


def _set_read(tx: Transaction, user_id: int, ids: Collection[int], read: bool) -> int:
    theirs = update(marks).where(mark.user_id == user_id, tx.among(mark.article_id, ids))
    differing = theirs.where(tx.unindexed(mark.read) != read)
    rows = tx.rows(differing.values(read=read).returning(mark.article_id, mark.feed_id))
    change_log.note_articles(tx, ((user_id, article_id) for article_id, _ in rows))
    changed = Counter(feed_id for _, feed_id in rows)
    _add_unread(tx, {feed_id: -n if read else n for feed_id, n in changed.items() if feed_id})
    return changed.total()


def _add_unread(tx: Transaction, amounts: Mapping[int, int]) -> None:
    if amounts:
        counts = tx.rows(
            select(feeds.c.id, feeds.c.unread_count).where(tx.among(feeds.c.id, amounts))
        )
        tx.update_many(feeds, [{"id": id_, "unread_count": n + amounts[id_]} for id_, n in counts])


def deliver(
    tx: Transaction, new: Sequence[tuple[int, int, datetime]], edited: Mapping[int, datetime]
) -> None:
    """Give subscribers the `new` (source ID, article ID, timeline date), and move the `edited`."""
    by_source = defaultdict(list)
    for source_id, article_id, timeline_at in new:
        by_source[source_id].append((article_id, timeline_at))
    following = select(*feeds.c["id", "user_id", "source_id"])
    subscribers = tx.rows(following.where(tx.among(feeds.c.source_id, by_source))) if new else ()
    holding = select(*mark["article_id", "user_id", "timeline_at"])
    held = tx.rows(holding.where(tx.among(mark.article_id, edited))) if edited else ()
    tx.lock_rows(users, {row.user_id for row in (*subscribers, *held)})
    rows = [
        {
            "article_id": article_id,
            "user_id": user_id,
            "feed_id": feed_id,
            "timeline_at": timeline_at,
            "read": False,
            "starred": False,
        }
        for feed_id, user_id, source_id in subscribers
        for article_id, timeline_at in by_source[source_id]
    ]
    tx.insert_many(marks, rows)
    change_log.note_articles(tx, ((row["user_id"], row["article_id"]) for row in rows))
    change_log.note_articles(tx, ((row.user_id, row.article_id) for row in held))
    _add_unread(tx, {feed_id: len(by_source[source_id]) for feed_id, _, source_id in subscribers})
    moved = [
        {"article_id": article_id, "user_id": user_id, "timeline_at": edited[article_id]}
        for article_id, user_id, timeline_at in held
        if timeline_at != edited[article_id]
    ]
    tx.update_many(marks, moved)


def lock_holders(tx: Transaction, article_ids: Collection[int]) -> None:
    holders = select(mark.user_id).where(tx.among(mark.article_id, article_ids)).distinct()
    tx.lock_rows(users, tx.column(holders))


def withdraw(tx: Transaction, article_ids: Collection[int]) -> None:
    """The articles are about to be deleted."""
    gone = delete(marks).where(tx.among(mark.article_id, article_ids))
    rows = tx.rows(gone.returning(*KEY, mark.feed_id, mark.read))
    change_log.note_articles(tx, (row[:2] for row in rows))
    unread = Counter(row.feed_id for row in rows if row.feed_id and not row.read)
    _add_unread(tx, {feed_id: -n for feed_id, n in unread.items()})


def attach(tx: Transaction, feed_ids: Collection[int]) -> None:
    """Give new feeds what their sources already hold, and back the stars that outlived them."""
    held = select(
        articles.c.id, feeds.c.user_id, feeds.c.id, articles.c.timeline_at, false(), false()
    ).where(articles.c.source_id == feeds.c.source_id, tx.among(feeds.c.id, feed_ids))
    names = ["article_id", "user_id", "feed_id", "timeline_at", "read", "starred"]
    new = tx.upsert(marks).from_select(names, held)
    rejoin = {"feed_id": new.excluded.feed_id}
    tx.run(new.on_conflict_do_update(index_elements=["article_id", "user_id"], set_=rejoin))
    unread = select(func.count()).where(mark.feed_id == feeds.c.id, mark.read == false())
    recount = update(feeds).values(unread_count=unread.scalar_subquery())
    tx.run(recount.where(tx.among(feeds.c.id, feed_ids)))


def note_all(tx: Transaction, feed_id: int) -> None:
    """Enter every article of a feed in its user's change log."""
    change_log.note_articles(tx, tx.rows(select(*KEY).where(mark.feed_id == feed_id)))


def detach(tx: Transaction, feed_id: int) -> None:
    """The feed is leaving its source: its read marks go, and its stars stay."""
    note_all(tx, feed_id)
    tx.run(delete(marks).where(mark.feed_id == feed_id, mark.starred == false()))
    tx.run(update(marks).where(mark.feed_id == feed_id).values(feed_id=None, read=False))
