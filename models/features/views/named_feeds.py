"""Which feeds a view's `feed:` terms stand for.

A name is matched with the titles once: when the view is saved, or else when a feed first gets such
a title. From then on it means those feeds, and the query's text follows their titles. Only a name
that ends in a star goes on to take in later feeds, and a published view leaves out any namesake.
"""

import json
from collections.abc import Collection, Mapping, Sequence

from sqlalchemy import select

from models.base import urls
from models.base.errors import NotFound
from models.base.expressions import excluded, leaves
from models.base.text.characters import one_line
from models.database import AnyRow, Condition, Transaction, from_row
from models.database.tables import feeds, sources
from models.features.views.tables import views
from models.library.feeds.feeds import GIVEN_TITLE, TITLE, TITLE_KEY
from models.search import parsing
from models.search.feed_names import Meant, NamedFeeds, followed, key_of, read, titled
from models.search.terms import Named, Query
from models.sources import addresses
from models.sources.addresses import Address
from models.system import change_log

MOST_NAMES = 2 * parsing.MAX_TERMS
NO_FEED = bytes(16).hex()  # the hash of no URL
feed, view = feeds.c, views.c
_TITLES = (GIVEN_TITLE.label("title"), TITLE_KEY.label("key"))
_FEEDS = select(*feed["id", "address_key"], *addresses.COLUMNS, *_TITLES).join_from(feeds, sources)


def _names_in(text: str, *, only_left_out: bool = False) -> list[str]:
    terms = (excluded if only_left_out else leaves)(parsing.parse(text))
    return [key_of(term.name) for term in terms if isinstance(term, Named) and term.kind == "feed"]


def for_saving(tx: Transaction, user_id: int, text: str, before: Query | None) -> str | None:
    """Decide what a view's names mean. A name that the view already had keeps its feeds."""
    if not (names := _names_in(text)):
        return None
    title_keys = {row.id: row.key for row in tx.rows(_FEEDS.where(feed.user_id == user_id))}
    earlier = read(before.named_feeds if before else None)
    unchanged = _names_in(before.text) if before else ()
    named = NamedFeeds()
    for name in names:
        # An editor that was opened before the feed was retitled sends one of its earlier names.
        is_same = name in unchanged or name not in title_keys.values()
        meant = earlier.get(name, []) if is_same else []
        named[name] = meant if followed(meant) else [*titled(name, title_keys)] or meant
    return json.dumps(named)


def query_of_feed(tx: Transaction, user_id: int, feed_id: int) -> Query | None:
    """Return a query that names this feed by its title, and means no other feed of that title.

    There is none for a title that holds only quotation marks and stars.
    """
    titles = select(TITLE).join_from(feeds, sources)
    for title in tx.column(titles.where(feed.id == feed_id, feed.user_id == user_id)):
        name = parsing.quotable(title)
        return Query(f'feed:"{name}"', json.dumps({key_of(name): [feed_id]})) if name else None
    raise NotFound("You have no feed with this id.", field="feedId")


def for_import(
    tx: Transaction, user_id: int, text: str, url_keys: Mapping[str, Sequence[str]]
) -> str | None:
    """Like `for_saving`, for a view whose feeds are given by the hashes of their URLs."""
    if not (named := read(for_saving(tx, user_id, text, None))):
        return None
    feed_at = _by_url_key(tx.rows(_FEEDS.where(feed.user_id == user_id)))
    for name in named.keys() & url_keys.keys():
        named[name] = [feed_at.get(key, key) for key in url_keys[name]] or named[name]
    return json.dumps(named)


def for_export(query: Query, url_of: Mapping[int, str]) -> dict[str, list[str]]:
    """The feeds of each name, by the hashes of their URLs."""
    named = read(query.named_feeds)
    return {
        name: [
            entry if isinstance(entry, str) else urls.key_of(url_of[entry]).hex()
            for entry in named.get(name, ())
            if isinstance(entry, str) or entry in url_of
        ]
        for name in _names_in(query.text)
    }


def _by_url_key(rows: Collection[AnyRow]) -> dict[str, Meant]:
    added_as: dict[str, Meant] = {row.address_key.hex(): row.id for row in rows if row.address_key}
    return added_as | {urls.key_of(from_row(Address, row).name).hex(): row.id for row in rows}


def _names_feeds(user_id: object) -> Condition:
    return (view.user_id == user_id) & view.named_feeds.is_not(None)


def follow_all_titles(tx: Transaction, feeds_by_user: Mapping[int, Collection[int]]) -> None:
    naming = select(view.user_id).where(view.named_feeds.is_not(None)).distinct()
    for user_id in tx.column(naming.where(tx.among(view.user_id, feeds_by_user))):
        follow_titles(tx, user_id, feeds_by_user[user_id])


def follow_titles(tx: Transaction, user_id: int, feed_ids: Collection[int]) -> None:
    """Bring the user's views up to date with feeds that are new, or have a new title."""
    if not (theirs := tx.rows(select(views).where(_names_feeds(user_id)))):
        return
    rows = tx.rows(_FEEDS.where(tx.among(feed.id, feed_ids)))
    feed_at, titles = _by_url_key(rows), {row.id: row.title for row in rows if row.title}
    title_keys = {row.id: row.key for row in rows if row.title}
    for old in theirs:
        named, new_names = read(old.named_feeds), {}
        unpublished = _names_in(old.query, only_left_out=True) if old.public_name else ()
        for name in _names_in(old.query):
            meant = [feed_at.get(e, e) if isinstance(e, str) else e for e in named.get(name, ())]
            if name.endswith("*") or not meant:
                meant += titled(name, title_keys)
            elif name in unpublished:
                meant += [id_ for id_, key in title_keys.items() if key == name]
            named[name] = meant = list(dict.fromkeys(meant))
            if len(meant) == 1 and (id_ := meant[0]) in titles and not name.endswith("*"):
                title = parsing.quotable(titles[id_])
                is_outdated = not titled(name, {0: title_keys[id_]})
                if is_outdated and title and named.setdefault(key_of(title), meant) == meant:
                    new_names[name] = title
        _store(tx, old, _renamed(old.query, new_names), named)


def _renamed(text: str, new_names: Mapping[str, str]) -> str:
    return parsing.with_names(text, "feed", lambda typed: new_names.get(key_of(one_line(typed))))


def follow_merge(tx: Transaction, user_id: int, feed_id: int, heir_id: int) -> None:
    _hand_over(tx, user_id, feed_id, heir_id)
    follow_titles(tx, user_id, [heir_id])


def follow_removal(tx: Transaction, user_id: int, feed_id: int, url: str) -> None:
    _hand_over(tx, user_id, feed_id, urls.key_of(url).hex())


def _hand_over(tx: Transaction, user_id: int, feed_id: int, heir: Meant) -> None:
    """Make the names of a departing feed mean its heir: another feed, or the hash of its URL."""
    for old in tx.rows(select(views).where(_names_feeds(user_id))):
        named, left_out = read(old.named_feeds), _names_in(old.query, only_left_out=True)
        for name, meant in named.items():
            # A rule that mutes one feed must not go on to mute the other.
            is_other_feed = isinstance(heir, int) and heir not in meant
            new = NO_FEED if old.mark_read and name not in left_out and is_other_feed else heir
            named[name] = list(dict.fromkeys(new if entry == feed_id else entry for entry in meant))
        _store(tx, old, old.query, named)


def _store(tx: Transaction, old: AnyRow, text: str, named: NamedFeeds) -> None:
    if (text, named) != (old.query, read(old.named_feeds)):
        kept = [*dict.fromkeys([*_names_in(text), *named])][:MOST_NAMES]
        stored = json.dumps({name: named[name] for name in kept})
        tx.update_many(views, [{"id": old.id, "query": text, "named_feeds": stored}])
        change_log.note_views(tx, old.user_id)
