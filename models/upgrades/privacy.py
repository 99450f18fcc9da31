"""Finding what is private in the data of releases that did not note it. In doubt, it is."""

import html
import re
from collections.abc import Iterator, Sequence
from itertools import product
from urllib.parse import parse_qsl, urlsplit

from sqlalchemy import select, update

from models.articles.identity.fingerprints import Traits
from models.base import urls
from models.database import Transaction, tables
from models.features.views.tables import views
from models.library.feeds import feeds
from models.sources.addresses import Address
from models.sources.privacy import SECRET_NAME, holds_secret, secrets_in

article, feed, former = tables.articles.c, tables.feeds.c, tables.former_sources.c
mark, source = tables.marks.c, tables.sources.c
USERS = select(tables.users.c.id)
SAMPLE = 10  # of a feed's oldest articles, and of its newest
HREF = re.compile(r'href="(http[^"]*)"')


def find_private_feeds(tx: Transaction, user_ids: Sequence[int]) -> None:
    """A feed is private by its address, by an address that it has left, or by its articles.

    The address before a redirect is forgotten. Where a view is published, that is doubt enough.
    """
    tx.lock_rows(tables.users, user_ids)
    address = source["url", "headers", "site_url"]
    with_address = select(*feed["id", "user_id", "address_key"], *address)
    publishing = tx.column(select(views.c.user_id).where(views.c.public_name.is_not(None)))
    theirs = tx.among(feed.user_id, user_ids)
    left = select(former.feed_id, *source["id", "url", "headers"]).where(
        former.source_id == source.id, former.feed_id == feed.id, theirs
    )
    had_secret = {
        row.feed_id
        for row in tx.rows(left)
        if (holds_secret(Address(row.url, row.headers)) if row.url else not is_import(tx, row.id))
    }
    for row in tx.rows(with_address.join_from(tables.feeds, tables.sources).where(theirs)):
        plain_keys = map(urls.key_of, _plain_ways_to(row.url, row.site_url))
        was_elsewhere = row.address_key not in plain_keys
        if (
            row.id in had_secret
            or holds_secret(Address(row.url, row.headers))
            or (was_elsewhere and (row.user_id in publishing or _links_hold_secret(tx, row.id)))
        ):
            feeds.make_private(tx, row.user_id, [row.id])


def _plain_ways_to(url: str, site_url: str | None) -> Iterator[str]:
    """Addresses without a secret that a user may have typed to reach a feed."""
    yield url
    for page in filter(None, (url, urls.origin_of(url), site_url)):
        bare = page.partition("://")[2].removeprefix("www.").removesuffix("/")
        yield from map("".join, product(["http://", "https://"], ["", "www."], [bare], ["", "/"]))


def is_import(tx: Transaction, source_id: int) -> bool:
    """Whether a source that has no address holds imported articles, or none at all."""
    traits = tx.value(select(article.traits).where(article.source_id == source_id).limit(1))
    return not traits or not Traits.unpacked(traits).whole  # as 1.1.0 marked imported articles


def _links_hold_secret(tx: Transaction, feed_id: int) -> bool:
    """A feed's links may repeat the token of its address."""
    held = select(*article["link", "audio_url", "html"]).join_from(tables.marks, tables.articles)
    for order in (mark.timeline_at, mark.timeline_at.desc()):
        for row in tx.rows(held.where(mark.feed_id == feed_id).order_by(order).limit(SAMPLE)):
            own = filter(None, map(urls.if_valid, (row.link, row.audio_url)))
            inside = filter(None, map(urls.if_valid, map(html.unescape, HREF.findall(row.html))))
            # A page that a text merely links to may have any ID in its path.
            names = (name for url in inside for name, _ in parse_qsl(urlsplit(url).query))
            if any(any(secrets_in(url)) for url in own) or any(map(SECRET_NAME.search, names)):
                return True
    return False


def find_private_stars(tx: Transaction, user_ids: Sequence[int]) -> None:
    """What has outlived its feed is public only if its source's address is known, and plain."""
    tx.lock_rows(tables.users, user_ids)
    for table in (tables.marks, tables.dropped_stars):
        theirs = tx.among(table.c.user_id, user_ids)
        theirs &= mark.feed_id.is_(None) if table is tables.marks else theirs
        query = select(table.c.article_id, table.c.feed_url_key, *source["key", "url", "headers"])
        orphans = query.join_from(table, tables.articles).join(tables.sources).where(theirs)
        private = [
            row.article_id
            for row in tx.rows(orphans)
            if not row.url
            or row.feed_url_key not in (None, row.key)
            or holds_secret(Address(row.url, row.headers))
        ]
        are_private = tx.among(table.c.article_id, private)
        tx.run(update(table).where(theirs, are_private).values(is_private=True))
