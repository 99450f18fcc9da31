"""What a query's names and ages stand for, for one user at one moment."""

from collections.abc import Callable
from functools import cached_property, partial

from sqlalchemy import select

from models.base.batches import grouped
from models.base.expressions import Expression, excluded, leaves, with_leaves
from models.database import Transaction
from models.database.tables import feed_folders, feeds, sources
from models.library.feeds import folders
from models.library.feeds.feeds import TITLE_KEY
from models.search import feed_names, parsing
from models.search.terms import InFeeds, Named, Query, Since, Tagged, Within, tag_key
from models.search.vocabulary import name_key

feed = feeds.c


class Names:
    """Reads the user's feeds and folders at most once, however many queries it resolves."""

    def __init__(self, tx: Transaction, user_id: int) -> None:
        self._tx, self._user_id = tx, user_id

    def resolve(self, query: Query, *, but_for_ages: bool = False) -> Expression:
        """Turn names into IDs, and ages into dates. A name that the user lacks matches nothing."""
        leaf = partial(self._leaf, feed_names.read(query.named_feeds))
        tree = with_leaves(parsing.parse(query.text, query.language), leaf)
        return tree if but_for_ages else with_leaves(tree, self._date)

    def left_out(self, query: Query) -> dict[Named, frozenset[int]]:
        """The feeds of each `feed:` and `folder:` that the query excludes."""
        named = feed_names.read(query.named_feeds)
        return {
            term: found.ids
            for term in excluded(parsing.parse(query.text))
            if isinstance(term, Named) and isinstance(found := self._leaf(named, term), InFeeds)
        }

    def used(self, query: Query) -> dict[Named, bool]:
        """Map each feed, folder and tag that the query names to whether the user lacks it.

        A tag is never lacking, since it comes and goes with its articles.
        """
        named = feed_names.read(query.named_feeds)
        return {
            term: self._leaf(named, term) == InFeeds(frozenset())
            for term in leaves(parsing.parse(query.text))
            if isinstance(term, Named)
        }

    def _date(self, term: Expression) -> Expression:
        return Since(self._tx.now - term.age) if isinstance(term, Within) else term

    def _leaf(self, named: feed_names.NamedFeeds, term: Expression) -> Expression:
        match term:
            case Named("tag", name):
                return Tagged(tag_key(name))
            case Named("folder", name):
                exact = self.under(name, str.casefold)
                return InFeeds(exact or self.under(name.strip("/"), _plain))
            case Named("feed", name):
                if (meant := named.get(feed_names.key_of(name))) is None:
                    return InFeeds(frozenset(feed_names.titled(name, self._titles)))
                return InFeeds(frozenset(feed_names.followed(meant)))
        return term

    def under(self, parent: str, key: Callable[[str], str] = str) -> frozenset[int]:
        inside = (name for name in self._folders if folders.is_under(key(name), key(parent)))
        return frozenset().union(*(self._folders[name] for name in inside))

    @cached_property
    def _titles(self) -> dict[int, str]:
        query = select(feed.id, TITLE_KEY)
        return self._tx.pairs(query.join_from(feeds, sources).where(feed.user_id == self._user_id))

    @cached_property
    def _folders(self) -> dict[str, list[int]]:
        filed = select(*feed_folders.c["name", "feed_id"])
        return grouped(self._tx.rows(filed.where(feed_folders.c.user_id == self._user_id)))


def _plain(folder: str) -> str:
    return "/".join(map(name_key, folders.parts(folder)))
