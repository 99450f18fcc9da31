"""Making one feed of two that a user has for the same URL."""

from sqlalchemy import select

from models.articles.identity import stored_fingerprints
from models.articles.identity.across_sources import match_across_sources
from models.articles.identity.fingerprints import Stored
from models.database import AnyRow, Transaction, tables
from models.database.tables import feeds, sources
from models.feature import features
from models.library.feeds import feeds as feed_rows
from models.library.feeds import folders, former_sources
from models.library.marks import arrivals, marks, tags
from models.library.marks.delivery import Cause
from models.workflows.following import backlog

feed, former, mark = feeds.c, tables.former_sources.c, tables.marks.c


def merge(tx: Transaction, kept_id: int, dropped_id: int) -> None:
    """Let one feed take the other's articles, folders and settings, and all that names it."""
    kept, dropped = (tx.rows(select(feeds).where(feed.id == n))[0] for n in (kept_id, dropped_id))
    tx.assert_rows_locked(sources, [kept.source_id, dropped.source_id])
    theirs = select(former.source_id, former.last_article_id).where(former.feed_id == dropped.id)
    history = tx.pairs(theirs)
    if last := former_sources.last_article_id(tx, dropped.source_id):
        history[dropped.source_id] = last
    history.pop(kept.source_id, None)
    _merge_marks(tx, kept, dropped, former_sources.had(tx, dropped.id, history))
    former_sources.add(tx, kept.id, history)
    arrivals.hand_over_misses(tx, dropped_id, kept_id)
    names = folders.of_feeds(tx, [kept_id, dropped_id])
    folders.file(tx, kept.user_id, {kept_id: names[kept_id] + names[dropped_id]})
    days = [followed.keep_days for followed in (kept, dropped) if followed.keep_days is not None]
    settings = {
        **feed_rows.titled(kept.title or dropped.title),
        "interval_minutes": kept.interval_minutes or dropped.interval_minutes,
        "keep_days": 0 if 0 in days else max(days, default=None),
        "full_text": kept.full_text or dropped.full_text,
        "content_selector": kept.content_selector or dropped.content_selector,
        "hide_from_unread": kept.hide_from_unread and dropped.hide_from_unread,
        "is_private": kept.is_private or dropped.is_private,
        "paused": kept.paused and dropped.paused,
    }
    feed_rows.amend(tx, kept.user_id, kept_id, **settings)
    for feature in features():
        feature.merge_feeds(tx, kept.user_id, dropped_id, kept_id)
    feed_rows.remove(tx, kept.user_id, [dropped_id])
    backlog.catch_up(tx, kept.user_id, [kept_id], Cause.MOVED)


def _merge_marks(tx: Transaction, kept: AnyRow, dropped: AnyRow, had: list[Stored]) -> None:
    """Merge two feeds' marks. A twin is read or starred if either is, or read if it was pruned."""
    query = select(*mark["article_id", "user_id", "read", "starred", "played_seconds"])
    query = query.add_columns(*mark["is_muted", "is_history", "read_at", "starred_at"])
    ours, theirs = (
        {row.article_id: row._asdict() for row in tx.rows(query.where(mark.feed_id == followed.id))}
        for followed in (kept, dropped)
    )
    pairs = match_across_sources(*(stored_fingerprints.with_ids(tx, ids) for ids in (theirs, ours)))
    heirs = {}
    for their_id, our_id in pairs.items():
        staying, other = ours[our_id], theirs[their_id]
        # The starred twin stays, with all that it keeps.
        if other["starred"] and not staying["starred"]:
            staying, other = other, staying
        was_read = any(twin["read"] and not twin["is_muted"] for twin in (staying, other))
        staying["is_muted"] = not was_read and (staying["read"] or other["read"])
        for name in ("read", "starred", "played_seconds", "is_history", "read_at"):
            staying[name] = staying[name] or other[name]
        heirs[other["article_id"]] = staying["article_id"]
    tags.hand_over(tx, kept.user_id, heirs)
    for feature in features():
        feature.merge_articles(tx, kept.user_id, heirs)
    gone, changed = set(heirs), set(heirs.values())
    pruned = [stored for stored in had if stored.id not in ours and stored.id not in theirs]
    untouched = stored_fingerprints.with_ids(tx, ours.keys() - changed - gone)
    for our_id in match_across_sources(untouched, pruned):
        ours[our_id]["read"] = True
        changed.add(our_id)
    marks.amend_each(tx, [ours.get(n) or theirs[n] for n in changed])
    marks.withdraw(tx, mark.user_id == kept.user_id, tx.among(mark.article_id, gone))
    marks.reassign(tx, kept.id, mark.feed_id == dropped.id)
