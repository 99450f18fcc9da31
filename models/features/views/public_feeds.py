"""What a published view shows to anyone who has its address. Nothing here is the owner's own."""

import re
import uuid
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import select

from models.accounts import throttle, users
from models.base.errors import Conflict, NotFound
from models.base.paging import Window
from models.base.times import EPOCH
from models.database import Database, tables
from models.database.tables import sources
from models.features.mail.contents import without_pictures
from models.features.views import views
from models.features.views.redaction import Redactor
from models.library.feeds import feeds
from models.library.lists import articles
from models.library.lists.details import Details, Enclosure
from models.library.lists.names import Names
from models.library.lists.selection import ArticleFilter
from models.sources.addresses import Address

NEWEST = 50
MOST_CHARACTERS = 2_000_000  # of bodies; past it, older articles are left out
EMAIL = re.compile(r"[^\s@]{1,100}@[^\s@.]{1,63}\.\S+")


@dataclass(frozen=True)
class Entry:
    id: str
    title: str
    link: str | None
    author: str | None
    date: datetime
    html: str
    image_url: str | None
    categories: list[str]
    enclosures: list[Enclosure]


@dataclass(frozen=True)
class PublicFeed:
    id: str
    title: str
    entries: list[Entry]

    @property
    def updated(self) -> datetime:
        return self.entries[0].date if self.entries else EPOCH


def named(db: Database, name: str) -> PublicFeed:
    """Return the public feed of that name, and count the request against its rate."""
    view = views.published_as(db, name)
    if not view or not (owner := users.with_id(db, view.user_id)):
        raise NotFound("No view is published at this address.")
    throttle.count_public_request(db, owner, view.id)
    feed_id = uuid.uuid5(uuid.NAMESPACE_URL, name)
    with db.snapshot() as db:
        if views.publishing_problems(db, [view]):  # the problem's words are for the owner alone
            raise Conflict(
                "This view leaves out a feed or folder that its owner does not have by that name."
                " It is served again once its query is corrected."
            )
        with db.read() as tx:
            # An article that has outlived its feed may be of a feed that is left out.
            has_feed = bool(Names(tx, owner.id).left_out(view.meaning))
        wanted = ArticleFilter(
            view_query=view.meaning, fold=owner.fold_copies, has_feed=has_feed, is_public=True
        )
        rows = articles.page(db, owner.id, wanted, Window(NEWEST)).rows
        return PublicFeed(feed_id.urn, view.name, list(_entries(db, rows, feed_id, owner)))


def _entries(
    db: Database, rows: Sequence[articles.Article], feed_id: uuid.UUID, owner: users.User
) -> Iterator[Entry]:
    """Yield entries with the feed's own body. A full text or kept picture would reveal a mark."""
    article = tables.articles.c
    query = select(article.id, article.html, sources.c.title).join_from(tables.articles, sources)
    with db.read() as tx:
        these = tx.among(article.id, [row.id for row in rows])
        stored = {row.id: row for row in tx.rows(query.where(these))}
    followed = feeds.with_ids(db, owner.id, {row.feed_id for row in rows if row.feed_id})
    redactors = {feed.id: Redactor(feed.address, owner.email) for feed in followed}
    details, room = Details(db, rows), MOST_CHARACTERS
    for row in rows:
        if room <= 0:
            return
        own = stored[row.id]
        room -= len(own.html)
        hide = redactors.get(row.feed_id or 0) or Redactor(Address(""), owner.email)
        # A private feed is often named for its subscriber, who may have several addresses.
        author = EMAIL.sub("", row.author or own.title or "")
        yield Entry(
            # Not the guid, which may be a private address, nor the ID, which tells of other users.
            id=uuid.uuid5(feed_id, str(row.id)).urn,
            title=hide.text(details.headline(row)),
            link=hide.url(row.link),
            author=hide.text(author).strip() or None,
            date=row.timeline_at,
            html=hide.text(without_pictures(own.html)),
            image_url=hide.url(row.image_url),
            categories=[name for name in details.categories(row) if hide.text(name) == name],
            enclosures=[file for file in details.enclosures(row) if hide.url(file.url)],
        )
