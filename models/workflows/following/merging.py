"""Making one feed of two that a user has for the same URL."""

from sqlalchemy import delete, func, literal, select, update

from models.articles.identity import stored_fingerprints
from models.articles.identity.across_sources import match_across_sources
from models.articles.identity.fingerprints import Stored
from models.base.packing import pack_ids, unpack_ids
from models.database import Database, Transaction
from models.database.backend import AnyRow
from models.database.tables import feeds, global_settings, missed_articles, sources, webhooks
from models.database.tables import former_sources as former_table
from models.database.tables import marks as mark_table
from models.features.views import named_feeds
from models.library.feeds import folders, former_sources
from models.library.marks import marks, tags
from models.system import change_log
from models.workflows.following import backlog, subscriptions

feed, former, mark, miss = feeds.c, former_table.c, mark_table.c, missed_articles.c


def merge(tx: Transaction, kept_id: int, dropped_id: int) -> None:
    """One feed takes the other's articles, marks, folders, settings and webhooks."""
    kept, dropped = (tx.rows(select(feeds).where(feed.id == n))[0] for n in (kept_id, dropped_id))
    tx.assert_rows_locked(sources, [kept.source_id, dropped.source_id])
    theirs = select(former.source_id, former.last_article_id).where(former.feed_id == dropped.id)
    history = tx.pairs(theirs)
    if last := former_sources.last_article_id(tx, dropped.source_id):
        history[dropped.source_id] = last
    history.pop(kept.source_id, None)
    _merge_marks(tx, kept, dropped, former_sources.had(tx, dropped.id, history))
    former_sources.add(tx, kept.id, history)
    missed = select(literal(kept.id), miss.article_id).where(miss.feed_id == dropped.id)
    new = tx.upsert(missed_articles).from_select(["feed_id", "article_id"], missed)
    tx.run(new.on_conflict_do_nothing())
    names = folders.of_feeds(tx, [kept_id, dropped_id])
    folders.file(tx, kept.user_id, {kept_id: names[kept_id] + names[dropped_id]})
    days = [one.keep_days for one in (kept, dropped) if one.keep_days is not None]
    settings = {
        **subscriptions.titled(kept.title or dropped.title),
        "interval_minutes": kept.interval_minutes or dropped.interval_minutes,
        "keep_days": 0 if 0 in days else max(days, default=None),
        "full_text": kept.full_text or dropped.full_text,
        "is_private": kept.is_private or dropped.is_private,
        "paused": kept.paused and dropped.paused,
    }
    tx.run(update(feeds).where(feed.id == kept_id).values(settings))
    narrowed = (webhooks.c.user_id == kept.user_id, webhooks.c.feed_ids.is_not(None))
    for webhook_id, packed in tx.rows(select(*webhooks.c["id", "feed_ids"]).where(*narrowed)):
        ids = sorted({kept_id if n == dropped_id else n for n in unpack_ids(packed)})
        tx.update_many(webhooks, [{"id": webhook_id, "feed_ids": pack_ids(ids)}])
    tx.run(delete(feeds).where(feed.id == dropped_id))
    change_log.note_feeds(tx, kept.user_id, [kept_id, dropped_id])
    named_feeds.hand_over(tx, kept.user_id, dropped_id, kept_id)
    named_feeds.follow_titles(tx, kept.user_id, [kept_id])
    backlog.catch_up(tx, kept.user_id, [kept_id])


def _merge_marks(tx: Transaction, kept: AnyRow, dropped: AnyRow, had: list[Stored]) -> None:
    """An article that both had is read, or starred, if it is in either. A pruned one was read."""
    query = select(*mark["article_id", "user_id", "read", "starred", "played_seconds"])
    query = query.add_columns(*mark["is_muted", "is_history"])
    ours, theirs = (
        {row.article_id: row._asdict() for row in tx.rows(query.where(mark.feed_id == one.id))}
        for one in (kept, dropped)
    )
    pairs = match_across_sources(*(stored_fingerprints.with_ids(tx, ids) for ids in (theirs, ours)))
    heirs = {}
    for their_id, our_id in pairs.items():
        one, other = ours[our_id], theirs[their_id]
        if other["starred"] and not one["starred"]:  # the starred one stays, with all that it keeps
            one, other = other, one
        was_read = any(twin["read"] and not twin["is_muted"] for twin in (one, other))
        one["is_muted"] = not was_read and (one["read"] or other["read"])
        for name in ("read", "starred", "played_seconds", "is_history"):
            one[name] = one[name] or other[name]
        heirs[other["article_id"]] = one["article_id"]
    tags.hand_over(tx, kept.user_id, heirs)
    gone, changed = set(heirs), set(heirs.values())
    pruned = [one for one in had if one.id not in ours and one.id not in theirs]
    for our_id in match_across_sources(
        stored_fingerprints.with_ids(tx, ours.keys() - changed - gone), pruned
    ):
        ours[our_id]["read"] = True
        changed.add(our_id)
    tx.update_many(mark_table, [ours.get(n) or theirs[n] for n in changed])
    marks.withdraw(tx, mark.user_id == kept.user_id, tx.among(mark.article_id, gone))
    tx.run(update(mark_table).where(mark.feed_id == dropped.id).values(feed_id=kept.id))
    marks.recount(tx, [kept.id])
    change_log.note_articles(tx, ((kept.user_id, n) for n in (*theirs, *changed)))


def merge_those_of_first_release(db: Database) -> None:
    """1.0.0 could give a user several feeds for one URL. The oldest stays."""
    with db.read() as tx:
        if not tx.value(select(global_settings.c.has_duplicate_feeds)):
            return
        groups = select(feed.user_id, sources.c.url).join_from(feeds, sources)
        doubled = tx.rows(groups.group_by(feed.user_id, sources.c.url).having(func.count() > 1))
    for user_id, url in doubled:
        with db.write() as tx:
            tx.lock_name(subscriptions.LOCK)
            same = groups.with_only_columns(feed.id, feed.source_id).order_by(feed.id)
            source_of = tx.pairs(same.where(feed.user_id == user_id, sources.c.url == url))
            with subscriptions.changing(tx, source_of.values(), [user_id]):
                for feed_id in list(source_of)[1:]:
                    merge(tx, min(source_of), feed_id)
    with db.write() as tx:
        tx.run(update(global_settings).values(has_duplicate_feeds=False))
