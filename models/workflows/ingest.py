"""Storing, editing and removing articles, and the steps that follow."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from sqlalchemy import delete, select, update

from models.articles import indexing
from models.articles.drafts import EXTRAS, Draft, Row
from models.database import Transaction
from models.database.tables import articles, feeds, missed_articles, sources, tombstones, users
from models.features.full_text import full_text
from models.features.stories import stories
from models.features.views import named_feeds, rules
from models.features.webhooks import posts
from models.jobs import queue
from models.library.marks import arrivals, marks
from models.library.marks.offers import Offer
from models.system import change_log


@dataclass
class Batch:
    """The rows that one transaction has written, by ID, and what the steps have made of them."""

    new: dict[int, Row]
    revived: dict[int, Row]
    edited: dict[int, Row]
    drafts: dict[int, Draft]  # of the new and the revived
    first_fetches: Collection[int]  # sources whose new articles are their backlog, and no news
    retitled: Collection[int]  # sources whose publishers have just given them a title
    given: list[Offer] = field(default_factory=list)
    views: rules.Outcome = field(default_factory=lambda: rules.Outcome({}, {}))
    awaiting_text: Mapping[int, Collection[int]] = field(default_factory=dict)  # by user

    @property
    def news(self) -> set[int]:
        return {n for n, row in self.new.items() if row["source_id"] not in self.first_fetches}

    def words(self) -> dict[int, str]:
        return {id_: draft.words for id_, draft in self.drafts.items()}


def _index(tx: Transaction, batch: Batch) -> None:
    tx.index_words(batch.words())


def _make_marks(tx: Transaction, batch: Batch) -> None:
    """Give the articles to feeds. It locks the users, whose requests then wait for the commit."""
    offers = arrivals.to_followers(tx, batch.new.values())
    if batch.revived:
        offers += arrivals.missed(
            tx, tx.among(articles.c.id, batch.revived) & (articles.c.source_id == feeds.c.source_id)
        )
    renamed = named_feeds.in_views(tx, batch.retitled)
    holders = marks.holders(tx, batch.edited)
    tx.lock_rows(users, {*holders, *renamed, *(offer.user_id for offer in offers)})
    for user_id, feed_ids in renamed.items():
        named_feeds.follow_titles(tx, user_id, feed_ids)
    marks.follow_edits(tx, {id_: row["timeline_at"] for id_, row in batch.edited.items()})
    batch.given = arrivals.make_marks(tx, offers)


def _apply_views(tx: Transaction, batch: Batch) -> None:
    batch.views = rules.apply(tx, batch.given, batch.words, batch.awaiting_text, batch.news)


def _find_copies(tx: Transaction, batch: Batch) -> None:
    """With the users locked, so that of two workers with a copy each, the later sees both."""
    stories.follow_edits(tx, batch.edited)
    keyed = {id_: (draft.source_id, draft.keys) for id_, draft in batch.drafts.items()}
    candidates = stories.look_up(tx, keyed, and_index=True)
    of_read_stories = stories.gather(tx, batch.given, candidates)
    batch.views.note_read(stories.read_if_folded(tx, of_read_stories))


def _log_changes(tx: Transaction, batch: Batch) -> None:
    change_log.note_arrivals(tx, [(one.user_id, one.article_id) for one in batch.given])
    change_log.note_for_holders(tx, batch.edited)


def _queue_webhook_posts(tx: Transaction, batch: Batch) -> None:
    news = batch.news
    posts.queue_posts(tx, [one for one in batch.given if one.article_id in news], batch.views)


def _queue_downloads(tx: Transaction, batch: Batch) -> None:
    """Queue full text and page images. The download for the first finds the second too."""
    lookups = []
    if tx.settings.og_images:
        owner_of = {offer.article_id: offer.user_id for offer in batch.given}
        by_source = defaultdict(list)
        for id_, row in (batch.new | batch.revived).items():
            by_source[row["source_id"], owner_of.get(id_, 0)].append(row)
        for (_, owner_id), rows in by_source.items():
            lookups += posts.page_image_jobs(rows, owner_id)
    seeks_image = {job.subject_id for job in lookups}
    batch.awaiting_text = full_text.want_for_feeds(tx, batch.given, seeks_image)
    downloaded = set[int]().union(*batch.awaiting_text.values())
    queue.add(tx, [job for job in lookups if job.subject_id not in downloaded])


STEPS = (
    _index,
    _make_marks,
    _queue_downloads,
    _apply_views,
    _find_copies,
    _log_changes,
    _queue_webhook_posts,
)


def store(
    tx: Transaction,
    new: Mapping[int, Draft],
    edited: Mapping[int, Draft],
    listed: Mapping[int, Draft],
    first_fetches: Collection[int],
    retitled: Collection[int] = (),
) -> None:
    """All by article ID. Those of `listed` that are pruned come back if a feed has missed them."""
    revived = _revive(tx, listed)
    drafts = {**edited, **revived, **new}
    tx.assert_rows_locked(sources, (draft.source_id for draft in drafts.values()))
    query = select(articles.c.id, articles.c.created_at).where(tx.among(articles.c.id, edited))
    stored_at = tx.pairs(query) if edited else {}
    batch = Batch(
        new={id_: draft.as_row(id_, tx.now) for id_, draft in new.items()},
        revived={id_: draft.as_row(id_, tx.now) for id_, draft in revived.items()},
        edited={id_: draft.as_row(id_, stored_at[id_]) for id_, draft in edited.items()},
        drafts={**revived, **new},
        first_fetches=first_fetches,
        retitled=retitled,
    )
    with indexing.reindexing(tx, edited):
        tx.update_many(articles, list(batch.edited.values()))
    rows = (batch.revived | batch.new).items()
    tx.insert_many(articles, [row | {"story_keys": drafts[n].keys.packed()} for n, row in rows])
    for step in STEPS:
        step(tx, batch)


def _revive(tx: Transaction, listed: Mapping[int, Draft]) -> dict[int, Draft]:
    """Delete the tombstones that an active feed has missed, and return their articles."""
    if not listed:
        return {}
    missed = select(missed_articles.c.article_id).join_from(missed_articles, feeds)
    is_wanted = missed.where(
        missed_articles.c.article_id == tombstones.c.id,
        feeds.c.source_id == tombstones.c.source_id,
        ~feeds.c.paused,
    ).exists()
    wanted = delete(tombstones).where(tx.among(tombstones.c.id, listed), is_wanted)
    rows = tx.rows(wanted.returning(*tombstones.c["id", "identity", "ordinal"]))
    # The tombstone's own place among its source's identities is known to be free.
    return {
        id_: replace(
            listed[id_],
            fingerprint=replace(listed[id_].fingerprint, identity=identity, ordinal=ordinal),
        )
        for id_, identity, ordinal in rows
    }


def rename(tx: Transaction, renamed: Sequence[tuple[int, Draft]]) -> None:
    """The articles are unchanged but for their guids."""
    rows = [
        {"id": id_, "guid": draft.fields["guid"], **draft.fingerprint.as_row()}
        for id_, draft in renamed
    ]
    tx.update_many(articles, rows)
    change_log.note_for_holders(tx, [id_ for id_, _ in renamed])


def complete(tx: Transaction, drafts: Mapping[int, Draft]) -> None:
    """Give stored articles the fields that are outside their edit hash. That is no edit."""
    query = select(articles.c.id, *articles.c[*EXTRAS]).where(tx.among(articles.c.id, drafts))
    stored = [row._asdict() for row in tx.rows(query)] if drafts else []
    wanted = [row | {name: drafts[row["id"]].fields[name] for name in EXTRAS} for row in stored]
    changed = [new for new, old in zip(wanted, stored, strict=True) if new != old]
    with indexing.reindexing(tx, [row["id"] for row in changed]):
        tx.update_many(articles, changed)


def amend(tx: Transaction, article_id: int, **learnt: object) -> None:
    """Store what a job has found out about an article. That is no edit of the publisher's."""
    tx.lock_rows(
        sources, tx.column(select(articles.c.source_id).where(articles.c.id == article_id))
    )
    with indexing.reindexing(tx, [article_id]):
        tx.run(update(articles).where(articles.c.id == article_id).values(learnt))
    change_log.note_for_holders(tx, [article_id])


def remove(tx: Transaction, ids: Collection[int]) -> None:
    if ids:
        marks.withdraw(tx, tx.among(marks.mark.article_id, ids))
        indexing.unindex(tx, ids)
        stories.unindex(tx, ids)
        tx.run(delete(articles).where(tx.among(articles.c.id, ids)))
