"""What a published view shows to anyone who has its address. Nothing here is the owner's own."""

import re
import uuid
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import select

from models import views
from models.accounts import throttle, users
from models.articles import articles, details
from models.articles.details import Enclosure
from models.articles.queries.names import Names
from models.articles.selection import ArticleFilter
from models.base.errors import Conflict, NotFound
from models.base.paging import Window
from models.base.times import EPOCH
from models.database import Database
from models.database.tables import articles as article_table
from models.database.tables import sources
from models.feeds import feeds
from models.sources.addresses import Address
from models.sources.redaction import Redactor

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
    """Counts the request against the feed's own rate."""
    view = views.published_as(db, name)
    if not view or not (owner := users.with_id(db, view.user_id)):
        raise NotFound("No view is published at this address.")
    throttle.count_public_request(db, owner, view.id)
    feed_id = uuid.uuid5(uuid.NAMESPACE_URL, name)
    with db.snapshot() as db:
        rows = articles.page(db, owner.id, _filter(db, view), Window(NEWEST)).rows
        return PublicFeed(feed_id.urn, view.name, list(_entries(db, rows, feed_id, owner)))


def _filter(db: Database, view: views.View) -> ArticleFilter:
    """What a view leaves out may be private, so it stays out when its name or its feed is gone."""
    with db.read() as tx:
        names = Names(tx, view.user_id)
        if not all(left_out := names.left_out(view.query)):
            raise Conflict(
                "This view leaves out a feed or folder that its owner does not have by that name."
                " It is served again once its query is corrected."
            )
        return ArticleFilter(query=view.query, fold=True, has_feed=bool(left_out))


def _entries(
    db: Database, rows: Sequence[articles.Article], feed_id: uuid.UUID, owner: users.User
) -> Iterator[Entry]:
    """The feed's own body: a full text or a kept picture would tell of a mark."""
    query = select(*article_table.c["id", "html"], *sources.c["url", "headers", "title"])
    with db.read() as tx:
        these = tx.among(article_table.c.id, [row.id for row in rows])
        stored = {
            one.id: one for one in tx.rows(query.join_from(article_table, sources).where(these))
        }
    # An article may have come from a former address of its feed, or by an import.
    followed = feeds.with_ids(db, owner.id, {row.feed_id for row in rows if row.feed_id})
    present: dict[int | None, list[Address]] = {one.id: [one.address] for one in followed}
    categories, files = details.categories(db, rows), details.enclosures(db, rows)
    first_words, room = details.first_words(db, rows), MOST_CHARACTERS
    for row in rows:
        if room <= 0:
            return
        own = stored[row.id]
        room -= len(own.html)
        hide = Redactor({Address(own.url, own.headers), *present.get(row.feed_id, ())}, owner.email)
        # A private feed is often named for its subscriber, who may have several addresses.
        author = EMAIL.sub("", row.author or own.title or "")
        yield Entry(
            # Not the guid, which may be a private address, nor the ID, which tells of other users.
            id=uuid.uuid5(feed_id, str(row.id)).urn,
            title=hide.text(first_words.get(row.id) or row.title),
            link=hide.url(row.link),
            author=hide.text(author).strip() or None,
            date=row.timeline_at,
            html=hide.text(own.html),
            image_url=hide.url(row.image_url),
            categories=[name for name in categories[row.id] if hide.text(name) == name],
            enclosures=[one for one in files[row.id] if hide.url(one.url)],
        )
