"""Storing the older pages of a paged feed, once, after its source has first worked.

Each page is a job, whose commit queues the next. These pages only ever add articles: the source's
listing, its health and the articles that it has or had are left as they are.
"""

from collections import Counter
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime, timedelta

from sqlalchemy import exists, select

from models.articles import storage
from models.articles.drafts import Contents, Draft
from models.articles.identity import stored_fingerprints
from models.articles.identity.fingerprints import hash_of
from models.base import urls
from models.database import Transaction
from models.database.tables import articles, feeds, former_sources, sources, users
from models.jobs import queue
from models.jobs.queue import NewJob
from models.library.marks.delivery import Cause, Offer
from models.workflows.attempts import listings
from models.workflows.attempts.outcomes import Success
from models.workflows.deliver import deliver

MAX_PAGES = 50
MAX_ARTICLES = 1000


@dataclass(frozen=True)
class Progress:
    """How far a source's history has been read. It is the details of the next page's job."""

    url: str
    began_at: float  # the timestamp of the first page's fetch
    visited: list[int]  # hashes of the earlier pages' URLs, and of their sets of items
    pages: int = 0
    articles: int = 0
    has_left_origin: bool = False  # so another site chooses the URLs, and they get no secrets


def followers(tx: Transaction, source_id: int) -> dict[int, int]:
    """Map the feeds that take a source's history to their users.

    A feed with a past, at another address or in another reader, may have had all of it there.
    """
    has_past = exists().where(former_sources.c.feed_id == feeds.c.id)
    query = select(feeds.c.id, feeds.c.user_id).where(feeds.c.source_id == source_id, ~has_past)
    return tx.pairs(query)


def begin(tx: Transaction, source_id: int, first: Success) -> None:
    if first.older_page and first.contents:
        visited = [hash_of(urls.without_userinfo(first.url)), _hash_of_items(first.contents)]
        _queue(tx, source_id, Progress(first.older_page, tx.now.timestamp(), visited))


def store(
    tx: Transaction, source_id: int, done: Progress, page: Contents, next_url: str | None
) -> None:
    """Store and deliver a page's unknown articles, and queue the page after it."""
    tx.lock_rows(sources, [source_id])
    user_of, items_hash = followers(tx, source_id), _hash_of_items(page)
    if not (user_of and page.has_items) or items_hash in done.visited:
        return
    began_at = datetime.fromtimestamp(done.began_at, UTC)
    new = _unknown(tx, source_id, page, began_at)[-(MAX_ARTICLES - done.articles) :]
    drafts = dict(zip(tx.new_ids(articles, len(new)), new, strict=True))
    # An undated article stands in the timeline by this, and so below those of the earlier pages.
    earlier = began_at - timedelta(seconds=done.pages + 1)
    undated = {id_: earlier for id_, draft in drafts.items() if not draft.fields["published_at"]}
    rows = storage.store(tx, drafts, undated)
    tx.lock_rows(users, user_of.values())
    # A paused feed gets them now too, since what it has missed would come as news.
    offers = [
        Offer(feed_id, user_id, id_, row["timeline_at"])
        for feed_id, user_id in user_of.items()
        for id_, row in rows.items()
    ]
    deliver(tx, offers, Cause.OLDER_PAGE, drafts)
    visited = [*done.visited, hash_of(done.url), items_hash]
    done = replace(done, visited=visited, pages=done.pages + 1, articles=done.articles + len(new))
    if next_url and done.pages < MAX_PAGES and done.articles < MAX_ARTICLES:
        _queue(tx, source_id, replace(done, url=next_url))


def _unknown(tx: Transaction, source_id: int, page: Contents, began_at: datetime) -> list[Draft]:
    """Return the page's articles that the source has never had, oldest first."""
    prints = [draft.fingerprint for draft in page.fresh.values()]
    stored = stored_fingerprints.resembling(tx, {source_id: prints}, ()).get(source_id, [])
    holders = Counter(old.fingerprint.identity for old in stored)
    return [
        draft
        for draft in listings.plan(page, stored, ()).new.values()
        # A guid stands for the last article to get it, so none may take one from a newer article.
        if holders[draft.fingerprint.identity] != 1
        # What has been published meanwhile is news, which the next fetch brings as such.
        and not began_at < (draft.fields["published_at"] or began_at) <= tx.now
    ]


def _hash_of_items(page: Contents) -> int:
    return hash_of(str(sorted([*page.known, *page.fresh])))


def _queue(tx: Transaction, source_id: int, progress: Progress) -> None:
    if hash_of(progress.url) not in progress.visited and (user_of := followers(tx, source_id)):
        owner_id, host = min(user_of.values()), urls.host_of(progress.url)
        queue.add(tx, [NewJob("older_page", source_id, owner_id, host, asdict(progress))])
