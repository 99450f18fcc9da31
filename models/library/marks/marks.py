"""Changing marks. `arrivals` makes them; unread counts and the change log are kept in step."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import Table, delete, exists, false, func, or_, select, update

from models.base import inputs
from models.base.batches import batched, grouped
from models.base.errors import NotFound
from models.database import Condition, Database, Transaction, same_article
from models.database.tables import dropped_stars, feeds, marks, sources, tags, users
from models.database.tables.source import SourceKind
from models.feature import features
from models.library.lists.selection import ArticleFilter, selection, with_copies
from models.library.marks import arrival_times
from models.system import change_log

UNDO_WITHIN = timedelta(days=7)
MARKS_AT_ONCE = 5000
LONGEST_RECORDING = 30 * 86_400
mark = marks.c
KEY = mark["user_id", "article_id"]
KEPT_FOR_UNDO = [name for name in dropped_stars.c.keys() if name in mark]  # noqa: SIM118
IS_SAVED = (
    exists()
    .where(feeds.c.id == mark.feed_id, feeds.c.source_id == sources.c.id)
    .where(sources.c.kind == SourceKind.SAVED)
    .correlate(marks)
)
KEEPS_PAGE = mark.starred | IS_SAVED  # the text and the pictures of the article's page


def keepers() -> list[Table]:
    """The tables whose rows keep a user's article as a star does."""
    return [tags, *(feature.keeps for feature in features() if feature.keeps is not None)]


def is_kept() -> Condition:
    """Whether a mark outlives the pruning, and its feed."""
    reasons = (exists().where(same_article(table, marks)).correlate(marks) for table in keepers())
    return or_(mark.starred, *reasons)


def set_marks(
    db: Database, user_id: int, ids: Sequence[int], read: bool | None, starred: bool | None
) -> None:
    inputs.check_ids("ids", ids)
    with db.write_for(user_id) as tx:
        if starred:
            restore_dropped(tx, user_id, ids)
        if read is not None:
            set_read(tx, user_id, with_folded_copies(tx, user_id, ids), read)
        if starred is not None:
            changed = set_starred(tx, user_id, ids, starred)
            if starred:
                tell_of_stars(tx, user_id, changed)
                announce(tx, user_id, changed)
            else:
                drop_unkept(tx, user_id, ids)


def tell_of_stars(tx: Transaction, user_id: int, ids: Collection[int]) -> None:
    """Let the features keep what belongs to articles that have just been starred."""
    for feature in features() if ids else ():
        feature.on_star(tx, user_id, ids)


def announce(tx: Transaction, user_id: int, ids: Collection[int], tags: Sequence[str] = ()) -> None:
    """Tell the features of stars, or else of tags, that are news to the outside world."""
    for feature in features() if ids else ():
        feature.on_mark(tx, user_id, ids, tags)


def amend(
    tx: Transaction, user_id: int, ids: Collection[int], *only: Condition, **columns: object
) -> list[int]:
    """Set columns that no count depends on, and return the articles whose marks were set."""
    chosen = update(marks).where(tx.of_user(marks, user_id, ids), *only)
    return tx.column(chosen.values(columns).returning(mark.article_id)) if ids else []


def amend_each(tx: Transaction, rows: Sequence[Mapping[str, Any]]) -> None:
    """Give each mark its own columns. If they bear on unread counts, the caller recounts."""
    tx.update_many(marks, rows)
    change_log.note_articles(tx, ((row["user_id"], row["article_id"]) for row in rows))


def fill_in(tx: Transaction, user_id: int, values: Mapping[int, Mapping[str, object]]) -> None:
    """Set columns, given by article, where they are null. No count may depend on them."""
    if names := {name for columns in values.values() for name in columns}:
        rows = tx.rows(select(*mark[*KEY.keys(), *names]).where(tx.of_user(marks, user_id, values)))
        stored = [row._asdict() for row in rows]
        filled = [
            row | {k: v for k, v in values[row["article_id"]].items() if row[k] is None}
            for row in stored
        ]
        amend_each(tx, [new for new, old in zip(filled, stored, strict=True) if new != old])


def give_page(tx: Transaction, user_id: int, article_id: int, page_id: int | None) -> None:
    """Note which text from its page a user has of an article, even while they may undo its loss."""
    for table in (marks, dropped_stars):
        theirs = update(table).where(table.c.article_id == article_id, table.c.user_id == user_id)
        tx.run(theirs.values(page_id=page_id, wants_full_text=True))
    change_log.note_articles(tx, [(user_id, article_id)])


def reassign(tx: Transaction, feed_id: int, *which: Condition) -> None:
    """Move marks to another feed of their user's."""
    moved = update(marks).where(*which).values(feed_id=feed_id)
    change_log.note_articles(tx, tx.rows(moved.returning(*KEY)))
    recount(tx, [feed_id])


def with_folded_copies(tx: Transaction, user_id: int, ids: Collection[int]) -> Collection[int]:
    """Return the articles with their copies, if the account folds copies."""
    if not tx.value(select(users.c.fold_copies).where(users.c.id == user_id)):
        return ids
    return {*ids, *with_copies(tx, user_id, ids)}


def set_starred(tx: Transaction, user_id: int, ids: Collection[int], starred: bool) -> list[int]:
    """Star or unstar articles, and return the articles that changed."""
    differing = update(marks).where(tx.of_user(marks, user_id, ids), mark.starred != starred)
    starred_at = tx.now if starred else None
    changed = tx.rows(differing.values(starred=starred, starred_at=starred_at).returning(*KEY))
    change_log.note_articles(tx, changed)
    return [row.article_id for row in changed]


def drop_unkept(tx: Transaction, user_id: int, ids: Collection[int]) -> None:
    """Drop the marks of these articles where they have no feed and nothing keeps them."""
    is_orphan = tx.unindexed(mark.feed_id).is_(None)
    gone = delete(marks).where(tx.of_user(marks, user_id, ids), is_orphan, ~is_kept())
    rows = tx.rows(gone.returning(*mark[*KEPT_FOR_UNDO]))
    tx.insert_many(dropped_stars, [{**row._asdict(), "dropped_at": tx.now} for row in rows])


def restore_dropped(tx: Transaction, user_id: int, ids: Collection[int]) -> None:
    dropped = dropped_stars.c
    theirs = delete(dropped_stars).where(tx.of_user(dropped_stars, user_id, ids))
    for row in tx.rows(theirs.returning(*dropped[*KEPT_FOR_UNDO])):
        tx.run(tx.upsert(marks).values(**row._asdict(), starred=False).on_conflict_do_nothing())
        if row.read:  # the user may have followed its feed again meanwhile
            set_read(tx, user_id, [row.article_id], True)


def set_played(db: Database, user_id: int, article_id: int, seconds: int) -> None:
    inputs.within("seconds", seconds, 0, LONGEST_RECORDING)
    with db.write_for(user_id) as tx:
        if not amend(tx, user_id, [article_id], played_seconds=seconds):
            raise NotFound("You have no article with this id.")
        change_log.note_articles(tx, [(user_id, article_id)])


def end_history(tx: Transaction, feed_id: int) -> None:
    """Let the feed's imported articles be pruned like its others."""
    tx.run(update(marks).where(mark.feed_id == feed_id, mark.is_history).values(is_history=False))


def purge_dropped_stars(tx: Transaction) -> None:
    dropped = dropped_stars.c
    expired = delete(dropped_stars).where(dropped.dropped_at <= tx.now - UNDO_WITHIN)
    is_back = exists().where(same_article(marks, dropped_stars))
    tx.run(expired.where(is_back))  # the user has followed its feed again
    _tell_of_losses(tx, tx.rows(expired.returning(dropped.user_id, dropped.article_id)))


def _tell_of_losses(tx: Transaction, lost: Iterable[tuple[int, int]]) -> None:
    for user_id, ids in grouped(lost).items():
        for feature in features():
            feature.on_withdraw(tx, user_id, ids)


def mark_all_read(
    db: Database,
    user_id: int,
    wanted: ArticleFilter,
    up_to: datetime | None,
    *,
    in_app: bool = False,
) -> list[int]:
    """Mark the filter's articles read in short steps, and return the articles that changed."""
    if wanted.read:
        return []
    with db.read() as tx:
        unread = selection(tx, user_id, replace(wanted, read=False, fold=False)).where(tx)
        if up_to:
            unread.append(arrival_times.visible_by(tx, up_to, in_app))
        if in_app:
            unread.append(arrival_times.has_reached_apps(tx))
        ids = tx.column(select(mark.article_id).where(*unread))
    changed = []
    for part in batched(ids, MARKS_AT_ONCE):
        with db.write_for(user_id) as tx:
            changed += set_read(tx, user_id, with_folded_copies(tx, user_id, part), True)
    return changed


def set_read(
    tx: Transaction, user_id: int, ids: Collection[int], read: bool, *, is_timed: bool = True
) -> list[int]:
    """Mark articles read or unread for a person, and return the articles that changed.

    Reading that happened earlier, as of a copy or in another reader, is not timed.
    """
    read_at = tx.now if read and is_timed else None
    changed = _set_read(tx, user_id, ids, read, is_muted=False, read_at=read_at)
    if read and len(changed) < len(ids):
        unmuted = amend(tx, user_id, ids, mark.is_muted, is_muted=False, read_at=read_at)
        change_log.note_articles(tx, ((user_id, id_) for id_ in unmuted))
    return changed


def mute(tx: Transaction, user_id: int, ids: Collection[int]) -> None:
    """Mark articles read as a rule does, which does not count as reading their stories."""
    _set_read(tx, user_id, ids, True, is_muted=True)


def _set_read(
    tx: Transaction, user_id: int, ids: Collection[int], read: bool, **more: object
) -> list[int]:
    theirs = update(marks).where(mark.user_id == user_id, tx.among(mark.article_id, ids))
    differing = theirs.where(tx.unindexed(mark.read) != read).values(read=read, **more)
    rows = tx.rows(differing.returning(mark.article_id, mark.feed_id))
    change_log.note_articles(tx, ((user_id, article_id) for article_id, _ in rows))
    changed = Counter(feed_id for _, feed_id in rows)
    add_unread(tx, {feed_id: -n if read else n for feed_id, n in changed.items() if feed_id})
    return [article_id for article_id, _ in rows]


def add_unread(tx: Transaction, amounts: Mapping[int, int]) -> list[int]:
    """Add to feeds' counts. Returns the feeds with a `read_before`, which spares a statement."""
    if not amounts:
        return []
    query = select(*feeds.c["id", "user_id", "unread_count", "read_before"])
    rows = tx.rows(query.where(tx.among(feeds.c.id, amounts)))
    tx.assert_rows_locked(users, (row.user_id for row in rows))
    counts = [{"id": row.id, "unread_count": row.unread_count + amounts[row.id]} for row in rows]
    tx.update_many(feeds, counts)
    return [row.id for row in rows if row.read_before]


def recount(tx: Transaction, feed_ids: Collection[int]) -> None:
    unread = select(func.count()).where(mark.feed_id == feeds.c.id, mark.read == false())
    counted = update(feeds).values(unread_count=unread.scalar_subquery())
    tx.run(counted.where(tx.among(feeds.c.id, feed_ids)))


def holders(tx: Transaction, article_ids: Collection[int]) -> list[int]:
    """The users who have marks for the articles."""
    query = select(mark.user_id).where(tx.among(mark.article_id, article_ids)).distinct()
    return tx.column(query) if article_ids else []


def follow_edits(tx: Transaction, timeline: Mapping[int, datetime]) -> None:
    """Give the marks of edited articles their new timeline dates."""
    if timeline:
        held = tx.rows(select(*KEY, mark.timeline_at).where(tx.among(mark.article_id, timeline)))
        moved = [row for row in held if row.timeline_at != timeline[row.article_id]]
        rows = [row._asdict() | {"timeline_at": timeline[row.article_id]} for row in moved]
        tx.update_many(marks, rows)


def withdraw(tx: Transaction, *which: Condition) -> None:
    """Take articles away from their users, with what was fetched for them."""
    gone = delete(marks).where(*which)
    rows = tx.rows(gone.returning(*KEY, mark.feed_id, mark.read))
    change_log.note_articles(tx, ((row.user_id, row.article_id) for row in rows))
    _tell_of_losses(tx, ((row.user_id, row.article_id) for row in rows))
    unread = Counter(row.feed_id for row in rows if row.feed_id and not row.read)
    add_unread(tx, {feed_id: -n for feed_id, n in unread.items()})


def detach(tx: Transaction, feed_id: int, title: str, url_key: bytes, is_private: bool) -> None:
    """Withdraw a departing feed's articles. Kept articles stay, and remember the feed's name."""
    withdraw(tx, mark.feed_id == feed_id, ~is_kept())
    kept = update(marks).where(mark.feed_id == feed_id)
    kept = kept.values(feed_id=None, feed_title=title, feed_url_key=url_key, is_private=is_private)
    change_log.note_articles(tx, tx.rows(kept.returning(*KEY)))
