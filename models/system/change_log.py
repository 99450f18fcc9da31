"""For each user, the IDs of the articles and feeds that changed, in the order of their commits.

A transaction gathers its entries and writes them last. It numbers them by raising the user's head,
and holds that row until it commits, so no entry can ever turn up behind a reader's position.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import bindparam, delete, exists, select

from models.base.errors import ResyncRequired
from models.base.packing import pack_ids, unpack_ids
from models.database import Transaction
from models.database.tables import change_heads, changes, feeds, marks, users

KEEP_FOR = timedelta(days=30)
KEEP_AT_MOST = 500_000  # entries of each user
ENTRIES_IN_A_ROW = 1000
ARRIVED = 2**62  # added to the ID of an article that its user has just got
VIEWS = 0  # the entry for any change to the user's views
change, head = changes.c, change_heads.c
HEAD = select(head.position).where(head.user_id == bindparam("user"))
RUNS = select(change.position, change.entries).where(
    change.user_id == bindparam("user"),
    change.position.between(bindparam("low"), bindparam("high")),
)


class _Gathered:
    def __init__(self) -> None:
        self.by_user: defaultdict[int, set[int]] = defaultdict(set)
        self.arrived: set[tuple[int, int]] = set()

    def write(self, tx: Transaction) -> None:
        if not self.by_user:
            return
        new = tx.upsert(change_heads)
        raised = new.on_conflict_do_update(
            index_elements=["user_id"], set_={"position": head.position + new.excluded.position}
        )
        # In order of user, so that two transactions cannot wait for each other.
        counts = [{"user_id": n, "position": len(self.by_user[n])} for n in sorted(self.by_user)]
        heads = tx.connection.execute(raised.returning(head.user_id, head.position), counts).all()
        rows = []
        for user_id, last in heads:
            ids = sorted(self.by_user[user_id])  # which puts feeds before their articles
            entries = [n + ARRIVED if (user_id, n) in self.arrived else n for n in ids]
            for start in range(0, len(entries), ENTRIES_IN_A_ROW):
                run = entries[start : start + ENTRIES_IN_A_ROW]
                rows.append(
                    {
                        "user_id": user_id,
                        "position": last - len(entries) + start + len(run),
                        "created_at": tx.now,
                        "entries": pack_ids(run),
                    }
                )
        tx.insert_many(changes, rows)


def note_articles(tx: Transaction, touched: Iterable[Collection[int]]) -> None:
    """Pairs of user ID and article ID."""
    by_user = tx.deferred(_Gathered).by_user
    for user_id, article_id in touched:
        by_user[user_id].add(article_id)


def note_arrivals(tx: Transaction, given: Collection[tuple[int, int]]) -> None:
    """Like `note_articles`, for articles that are new to their users."""
    note_articles(tx, given)
    tx.deferred(_Gathered).arrived.update(given)


def note_feeds(tx: Transaction, user_id: int, feed_ids: Iterable[int]) -> None:
    for feed_id in feed_ids:
        tx.deferred(_Gathered).by_user[user_id].add(-feed_id)


def note_views(tx: Transaction, user_id: int) -> None:
    tx.deferred(_Gathered).by_user[user_id].add(VIEWS)


def note_for_holders(tx: Transaction, article_ids: Collection[int]) -> None:
    """The articles changed for everyone who sees them."""
    if article_ids:
        holders = select(marks.c.user_id, marks.c.article_id)
        note_articles(tx, tx.rows(holders.where(tx.among(marks.c.article_id, article_ids))))


def note_for_subscribers(tx: Transaction, source_ids: Collection[int]) -> None:
    """The sources changed in a way that their feeds show."""
    if source_ids:
        theirs = select(feeds.c.user_id, feeds.c.id).where(tx.among(feeds.c.source_id, source_ids))
        for user_id, feed_id in tx.rows(theirs):
            note_feeds(tx, user_id, [feed_id])


@dataclass(frozen=True)
class Entries:
    article_ids: list[int]
    arrived_ids: list[int]  # those of them that are new to the user
    feed_ids: list[int]
    has_views: bool
    position: int  # of its last entry
    has_more: bool


def read(tx: Transaction, user_id: int, after: int | None, most: int) -> Entries:
    """The entries that follow a position. With None, there are none, at the present position."""
    last = tx.run(HEAD, {"user": user_id}).scalar() or 0
    if after is None or after == last:
        return Entries([], [], [], False, last, False)
    end = min(last, after + most)
    span = {"user": user_id, "low": min(after, last) + 1, "high": end + ENTRIES_IN_A_ROW - 1}
    found: list[int] = []
    for row in tx.run(RUNS, span).all():
        run = unpack_ids(row.entries)
        first = row.position - len(run)
        found += run[max(0, after - first) : max(0, end - first)]
    if len(found) != end - after:  # forgotten, or ahead of a database restored from a backup
        raise ResyncRequired(
            "The changes since this cursor are no longer known. Take a new cursor by leaving out"
            " `after`, then list the feeds and articles again."
        )
    return Entries(
        article_ids=sorted({n % ARRIVED for n in found if n > 0}),
        arrived_ids=sorted({n - ARRIVED for n in found if n > ARRIVED}),
        feed_ids=[-n for n in sorted(set(found)) if n < 0],
        has_views=VIEWS in found,
        position=end,
        has_more=end < last,
    )


def purge_old(tx: Transaction) -> None:
    last = select(head.position).where(head.user_id == change.user_id).scalar_subquery()
    old = (change.created_at < tx.now - KEEP_FOR) | (change.position <= last - KEEP_AT_MOST)
    tx.run(delete(changes).where(old))
    for table in (changes, change_heads):
        tx.run(delete(table).where(~exists().where(users.c.id == table.c.user_id)))
