"""What follows when a source's articles are fetched, edited or removed."""

from collections.abc import Collection, Mapping

from sqlalchemy import select

from models.articles import page_texts, storage, texts
from models.articles.drafts import Draft
from models.articles.page_texts import PageText
from models.base.batches import grouped
from models.database import Transaction, tables
from models.database.tables import articles, feeds, users
from models.feature import features
from models.library.marks import arrivals, marks
from models.library.marks.delivery import Cause
from models.workflows.deliver import deliver

mark = tables.marks.c


def store_fetched(
    tx: Transaction,
    new: Mapping[int, Draft],
    edited: Mapping[int, Draft],
    listed: Mapping[int, Draft],
    first_fetches: Collection[int],
    retitled: Collection[int] = (),
) -> None:
    """Store what fetches have found, all by article ID, and deliver it to the followers.

    Those of `listed` that are pruned come back if a feed has missed them. The last two arguments
    are sources: those that had never worked, and those that have a new title.
    """
    revived = storage.revive(tx, listed, arrivals.TOMBSTONE_IS_MISSED)
    earlier = _earlier_texts(tx, edited)
    timeline = storage.edit(tx, edited)
    rows = storage.store(tx, stored := {**revived, **new})
    offers = arrivals.to_followers(tx, [rows[id_] for id_ in new])
    if revived:
        are_back = tx.among(articles.c.id, revived) & (articles.c.source_id == feeds.c.source_id)
        offers += arrivals.missed(tx, are_back)
    followers = select(feeds.c.user_id, feeds.c.id).where(tx.among(feeds.c.source_id, retitled))
    titled = grouped(tx.rows(followers) if retitled else ())
    # From here on, these users' requests wait for the commit.
    tx.lock_rows(users, {*marks.holders(tx, edited), *titled, *(offer.user_id for offer in offers)})
    marks.follow_edits(tx, timeline)
    for user_id, article_id, page_id in earlier:
        has_none = mark.page_id.is_(None)
        marks.amend(tx, user_id, [article_id], has_none, page_id=page_id, wants_full_text=True)
    for feature in features():
        if titled:
            feature.on_title(tx, titled)
        if edited:
            feature.on_edit(tx, edited)
    news = {id_: draft for id_, draft in new.items() if draft.source_id not in first_fetches}
    backlog = {id_: draft for id_, draft in stored.items() if id_ not in news}
    for cause, drafts in ((Cause.FIRST_FETCH, backlog), (Cause.FETCHED, news)):
        if drafts:
            deliver(tx, [offer for offer in offers if offer.article_id in drafts], cause, drafts)


def _earlier_texts(tx: Transaction, edited: Collection[int]) -> list[tuple[int, int, int]]:
    """Store what edits are about to replace, for users who keep an article without its feed.

    Alone on the server, they would never see the edit. Returns their users, articles and texts.
    """
    bare = select(*marks.KEY, *articles.c["content", "html"]).where(
        mark.article_id == articles.c.id,
        tx.among(mark.article_id, edited),
        *(tx.unindexed(column).is_(None) for column in mark["feed_id", "page_id"]),
    )
    found = []
    for row in tx.rows(bare) if edited else ():
        text = PageText(row.html, texts.content_of(row))
        found.append((row.user_id, row.article_id, page_texts.store(tx, row.article_id, text)))
    return found


def remove(tx: Transaction, ids: Collection[int]) -> None:
    """Delete articles that no user has any more, with all that the features keep of them."""
    if ids:
        for feature in features():
            feature.on_remove(tx, ids)
        storage.remove(tx, ids)
