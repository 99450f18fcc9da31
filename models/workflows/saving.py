"""Saving a web page to read later.

A user's saved pages are the articles of one feed, which their first save makes. Each starts as a
bare link, and gets its title, text and pictures once the worker has read the page.
"""

from collections.abc import Iterable
from dataclasses import asdict, replace
from typing import Any

from sqlalchemy import select

from models.accounts import throttle
from models.articles import storage as article_storage
from models.articles.drafts import Draft
from models.articles.identity.fingerprints import (
    Fingerprint,
    Traits,
    hash_of,
    page_address,
    plain_link,
)
from models.articles.resemblance import NO_COPIES
from models.base import urls
from models.base.errors import BadInput, NotFound
from models.database import Database, Transaction, tables
from models.features.full_text import full_text
from models.library.feeds import feeds, former_sources
from models.library.marks import marks, tags
from models.sources import blocklist, storage
from models.sources.addresses import SAVED_PAGES, Address
from models.workflows import store
from models.workflows.following import subscriptions

SETTINGS: dict[str, Any] = {"title": "Saved pages", "full_text": True}  # of the feed, at first
_BLANK = ("author", "image_url", "audio_url", "comment_link", "published_at")
article, mark = tables.articles.c, tables.marks.c


def link_or_none(typed: str) -> str | None:
    try:
        return _link_of(typed)
    except BadInput:
        return None


def _link_of(typed: str) -> str:
    return urls.without_userinfo(urls.normalise(typed))


def save(db: Database, user_id: int, typed: str, tag_names: Iterable[str]) -> int:
    """Save a page, or find it saved, and return its article. A page that failed is tried again."""
    link, names = _link_of(typed), tags.checked("tags", tag_names)
    throttle.FULL_TEXTS.spend(db, str(user_id))
    draft = _draft(link)
    with db.write(storage.LOCK) as tx:
        blocklist.load(tx).refuse(link)
        feed = _locked_feed(tx, user_id)
        source_ids = [feed.source_id, *former_sources.of_feeds(tx, [feed.id])]
        alike = select(article.id).where(
            tx.among(article.source_id, source_ids), article.identity == draft.fingerprint.identity
        )
        if not (article_id := tx.value(alike.where(mark.article_id == article.id))):
            store.remove(tx, tx.column(alike))  # what is left of it from a feed that was removed
            [article_id] = tx.new_ids(tables.articles, 1)
            store.store_fetched(
                tx, {article_id: replace(draft, source_id=feed.source_id)}, {}, {}, ()
            )
        if tags.add(tx, user_id, {name: [article_id] for name in names}, is_news=True):
            raise BadInput("tags", f"would give the page over {tags.MAX_PER_ARTICLE} tags.")
    full_text.ask(db, user_id, article_id)
    return int(article_id)


def _locked_feed(tx: Transaction, user_id: int) -> feeds.Feed:
    """Return the user's feed of saved pages, which is made or resumed if need be."""
    if not (feed_id := feeds.followed(tx, user_id, [SAVED_PAGES]).get(SAVED_PAGES)):
        wanted = subscriptions.Subscription(**asdict(Address.of_saved_pages(user_id)), **SETTINGS)
        [feed_id] = subscriptions.subscribe(tx, user_id, [wanted])
    feed = feeds.with_id(tx, user_id, feed_id)
    tx.lock_rows(tables.sources, [feed.source_id, *former_sources.of_feeds(tx, [feed_id])])
    tx.lock_rows(tables.users, [user_id])
    if feed.paused:
        feeds.amend(tx, user_id, feed_id, paused=False)
    return feed


def fingerprint_of(link: str) -> Fingerprint:
    """Return what a saved page is known by: its address alone, whatever an import calls it."""
    known_by = hash_of(plain_link(page_address(link)))
    return Fingerprint(known_by, None, Traits(known_by, 0, 0, 0, 0, 0, 0))


def _draft(link: str) -> Draft:
    fields: dict[str, Any] = {"guid": link, "link": link, "title": link, **dict.fromkeys(_BLANK)}
    fields |= dict.fromkeys(["description", "content", "html", "categories", "enclosures"], "")
    # A page that is saved is wanted, even by one who has read it in a feed.
    return replace(Draft.of(0, fingerprint_of(link), fields), keys=NO_COPIES)


def describe(tx: Transaction, article_id: int, about: dict[str, str | None]) -> None:
    """Give a saved page the columns that its page tells. A title from an import stays."""
    is_untitled = tx.count(tables.articles, article.id == article_id, article.title == article.link)
    if learnt := {k: v for k, v in about.items() if v and (k != "title" or is_untitled)}:
        article_storage.amend(tx, article_id, **learnt)


def remove(db: Database, user_id: int, article_id: int) -> None:
    """Delete a saved page, with its star, tags and notes."""
    theirs = (mark.user_id == user_id, mark.article_id == article_id)
    with db.write() as tx:
        article_storage.lock_sources(tx, [article_id])
        tx.lock_rows(tables.users, [user_id])
        if not tx.count(tables.marks, *theirs, marks.IS_SAVED):
            raise NotFound("You have no saved page with this id.")
        marks.withdraw(tx, *theirs)
        store.remove(tx, [article_id])
