"""For each user, the IDs of the articles and feeds that changed, in the order of their commits.

A transaction gathers its entries and writes them last. It numbers them by raising the user's head,
and holds that row until it commits, so no entry can ever turn up behind a reader's position.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import bindparam, delete, exists, select

from models.base.batches import batched
from models.base.errors import ResyncRequired
from models.base.packing import pack_ids, unpack_ids
from models.database import Transaction
from models.database.tables import change_heads, changes, feeds, marks, users
from models.database.tables.system import ChangeKind

KEEP_FOR = timedelta(days=30)
KEEP_AT_MOST = 500_000  # entries of each user
ENTRIES_IN_A_ROW = 1000
change, head = changes.c, change_heads.c
HEAD = select(head.position).where(head.user_id == bindparam("user"))
RUNS = select(change.position, change.kind, change.entries).where(
    change.user_id == bindparam("user"),
    change.position.between(bindparam("low"), bindparam("high")),
)


Pairs = Iterable[Collection[int]]  # of a user's ID and the ID of what has changed


def _note(tx: Transaction, kind: ChangeKind, touched: Pairs) -> None:
    if pairs := list(touched):
        tx.deferred[_write].append((kind, pairs))


def _write(tx: Transaction, noted: list[tuple[ChangeKind, Pairs]]) -> None:
    """Number and store a transaction's entries."""
    by_user = defaultdict[int, dict[ChangeKind, set[int]]](lambda: {k: set() for k in ChangeKind})
    for kind, pairs in noted:
        for user_id, id_ in pairs:
            by_user[user_id][kind].add(id_)
    for by_kind in by_user.values():
        by_kind[ChangeKind.ARTICLE] -= by_kind[ChangeKind.ARRIVAL]
    counts = {n: sum(map(len, by_kind.values())) for n, by_kind in by_user.items()}
    new = tx.upsert(change_heads)
    position = head.position + new.excluded.position
    raised = new.on_conflict_do_update(index_elements=["user_id"], set_={"position": position})
    # In order of user, so that two transactions cannot wait for each other.
    added = [{"user_id": n, "position": counts[n]} for n in sorted(counts)]
    rows = []
    for user_id, last in tx.connection.execute(raised.returning(*head), added).all():
        position = last - counts[user_id]
        for kind, ids in by_user[user_id].items():
            for run in batched(sorted(ids), ENTRIES_IN_A_ROW):
                position += len(run)
                row = {"user_id": user_id, "position": position, "created_at": tx.now}
                rows.append(row | {"kind": kind, "entries": pack_ids(run)})
    tx.insert_many(changes, rows)


def note_articles(tx: Transaction, touched: Iterable[Collection[int]]) -> None:
    """Note articles that have changed or gone, given as pairs of user ID and article ID."""
    _note(tx, ChangeKind.ARTICLE, touched)


def note_arrivals(tx: Transaction, given: Iterable[Collection[int]]) -> None:
    """Like `note_articles`, for articles that are new to their users."""
    _note(tx, ChangeKind.ARRIVAL, given)


def note_feeds(tx: Transaction, user_id: int, feed_ids: Iterable[int]) -> None:
    _note(tx, ChangeKind.FEED, ((user_id, feed_id) for feed_id in feed_ids))


def note_views(tx: Transaction, user_id: int) -> None:
    _note(tx, ChangeKind.VIEWS, [(user_id, user_id)])


def note_for_holders(tx: Transaction, article_ids: Collection[int]) -> None:
    """The articles changed for everyone who sees them."""
    if article_ids:
        holders = select(marks.c.user_id, marks.c.article_id)
        note_articles(tx, tx.rows(holders.where(tx.among(marks.c.article_id, article_ids))))


def note_for_subscribers(tx: Transaction, source_ids: Collection[int]) -> None:
    """The sources changed in a way that their feeds show."""
    if source_ids:
        theirs = select(feeds.c.user_id, feeds.c.id).where(tx.among(feeds.c.source_id, source_ids))
        _note(tx, ChangeKind.FEED, tx.rows(theirs))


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
    found = {kind: list[int]() for kind in ChangeKind}
    for row in tx.run(RUNS, span).all():
        run = unpack_ids(row.entries)
        first = row.position - len(run)
        found[row.kind] += run[max(0, after - first) : max(0, end - first)]
    if sum(map(len, found.values())) != end - after:  # forgotten, or ahead of a restored backup
        raise ResyncRequired(
            "The changes since this cursor are no longer known. Take a new cursor by leaving out"
            " `after`, then list the feeds and articles again."
        )
    return Entries(
        article_ids=sorted({*found[ChangeKind.ARTICLE], *found[ChangeKind.ARRIVAL]}),
        arrived_ids=sorted(set(found[ChangeKind.ARRIVAL])),
        feed_ids=sorted(set(found[ChangeKind.FEED]), reverse=True),
        has_views=bool(found[ChangeKind.VIEWS]),
        position=end,
        has_more=end < last,
    )


def purge_old(tx: Transaction) -> None:
    last = select(head.position).where(head.user_id == change.user_id).scalar_subquery()
    old = (change.created_at < tx.now - KEEP_FOR) | (change.position <= last - KEEP_AT_MOST)
    tx.run(delete(changes).where(old))
    for table in (changes, change_heads):
        tx.run(delete(table).where(~exists().where(users.c.id == table.c.user_id)))
