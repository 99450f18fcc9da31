"""What a query's names and ages stand for, for one user at one moment."""

import json
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property, partial

from sqlalchemy import select

from models.base.errors import NotFound
from models.base.expressions import Expression, excluded, with_leaves
from models.database import Transaction
from models.database.tables import feed_folders, feeds, sources, views
from models.features.views import named_feeds
from models.library.feeds import feed_titles, folder_names
from models.search import parsing
from models.search.terms import InFeeds, Named, Query, Since, Tagged, Within, tag_key
from models.search.vocabulary import name_key
from models.system import change_log

feed, view = feeds.c, views.c


class Names:
    """Reads the user's feeds and folders at most once, however many queries it resolves."""

    def __init__(self, tx: Transaction, user_id: int) -> None:
        self._tx, self._user_id = tx, user_id

    def resolve(self, query: Query, *, but_for_ages: bool = False) -> Expression:
        """Turn names into IDs, and ages into dates. A name that the user lacks matches nothing."""
        leaf = partial(self._leaf, named_feeds.read(query.named_feeds))
        tree = with_leaves(parsing.parse(query.text), leaf)
        return tree if but_for_ages else with_leaves(tree, self._date)

    def left_out(self, query: Query) -> dict[Named, frozenset[int]]:
        """The feeds of each `feed:` and `folder:` that the query excludes."""
        named = named_feeds.read(query.named_feeds)
        return {
            term: found.ids
            for term in excluded(parsing.parse(query.text))
            if isinstance(term, Named) and isinstance(found := self._leaf(named, term), InFeeds)
        }

    def _date(self, term: Expression) -> Expression:
        return Since(self._tx.now - term.age) if isinstance(term, Within) else term

    def _leaf(self, named: named_feeds.NamedFeeds, term: Expression) -> Expression:
        match term:
            case Named("tag", name):
                return Tagged(tag_key(name))
            case Named("folder", name):
                return InFeeds(
                    self.under(name, str.casefold) or self.under(name.strip("/"), _plain)
                )
            case Named("feed", name):
                if (meant := named.get(named_feeds.key_of(name))) is None:
                    return InFeeds(frozenset(named_feeds.titled(name, self._titles)))
                return InFeeds(frozenset(named_feeds.followed(meant)))
        return term

    def under(self, parent: str, key: Callable[[str], str] = str) -> frozenset[int]:
        inside = (
            ids for name, ids in self._folders if folder_names.is_under(key(name), key(parent))
        )
        return frozenset().union(*inside)

    @cached_property
    def _titles(self) -> dict[int, str]:
        query = select(feed.id, feed_titles.KEY)
        return self._tx.pairs(query.join_from(feeds, sources).where(feed.user_id == self._user_id))

    @cached_property
    def _folders(self) -> Collection[tuple[str, list[int]]]:
        found: dict[str, list[int]] = {}
        filed = select(*feed_folders.c["name", "feed_id"])
        for name, id_ in self._tx.rows(filed.where(feed_folders.c.user_id == self._user_id)):
            found.setdefault(name, []).append(id_)
        return found.items()


def _plain(folder: str) -> str:
    return "/".join(map(name_key, folder_names.parts(folder)))


def query_of_view(tx: Transaction, user_id: int, view_id: int) -> Query:
    theirs = select(view.query, view.named_feeds).where(view.id == view_id, view.user_id == user_id)
    for row in tx.rows(theirs):
        return Query(*row)
    raise NotFound("You have no view with this id.", field="viewId")


@dataclass(frozen=True)
class NamesFrom:
    """The view, or else the feed, whose `feed:` names keep their meaning in another query."""

    view_id: int | None = None
    feed_id: int | None = None

    def query(self, tx: Transaction, user_id: int) -> Query | None:
        if self.view_id is not None:
            return query_of_view(tx, user_id, self.view_id)
        if self.feed_id is not None:
            return named_feeds.query_of_feed(tx, user_id, self.feed_id)
        return None


def follow_renaming(
    tx: Transaction, user_id: int, kind: str, renamed: Callable[[str], str | None]
) -> None:
    """The user's views take the new names of folders or tags. None leaves a name alone."""
    rows = []
    theirs = select(*view["id", "query", "add_tags"]).where(view.user_id == user_id)
    for id_, before, added in tx.rows(theirs):
        query = parsing.with_names(before, kind, renamed)
        tags = [(kind == "tag" and renamed(name)) or name for name in json.loads(added)]
        if (query, tags) != (before, json.loads(added)):
            rows.append({"id": id_, "query": query, "add_tags": json.dumps(tags)})
    if rows:
        tx.update_many(views, rows)
        change_log.note_views(tx, user_id)
