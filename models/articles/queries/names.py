"""What a query's names and ages stand for, for one user at one moment."""

import json
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from functools import cached_property

from sqlalchemy import func, select

from models.articles import folder_names
from models.articles.queries import parsing
from models.articles.queries.terms import InFeeds, Named, Since, Tagged, Within, tag_key
from models.articles.search import name_key
from models.base.errors import NotFound
from models.base.expressions import Expression, excluded, with_leaves
from models.base.text.characters import one_line
from models.database import Transaction
from models.database.tables import feed_folders, feeds, sources, views
from models.system import change_log

feed, view = feeds.c, views.c


class Names:
    """Reads the user's feeds and folders at most once, however many queries it resolves."""

    def __init__(self, tx: Transaction, user_id: int) -> None:
        self._tx, self._user_id = tx, user_id

    def resolve(self, typed: str, *, but_for_ages: bool = False) -> Expression:
        """A name that the user does not have matches nothing."""
        tree = with_leaves(parsing.parse(typed), self._leaf)
        return tree if but_for_ages else with_leaves(tree, self._date)

    def left_out(self, typed: str) -> list[frozenset[int]]:
        """The feeds of each `feed:` and `folder:` that the query excludes."""
        terms = map(self._leaf, excluded(parsing.parse(typed)))
        return [term.ids for term in terms if isinstance(term, InFeeds)]

    def _date(self, term: Expression) -> Expression:
        return Since(self._tx.now - term.age) if isinstance(term, Within) else term

    def _leaf(self, term: Expression) -> Expression:
        match term:
            case Named("tag", name):
                return Tagged(tag_key(name))
            case Named("folder", name):
                return InFeeds(
                    self.under(name, str.casefold) or self.under(name.strip("/"), _plain)
                )
            case Named("feed", name):
                return InFeeds(self.titled(name))
        return term

    def under(self, parent: str, key: Callable[[str], str] = str) -> frozenset[int]:
        inside = (
            ids for name, ids in self._folders if folder_names.is_under(key(name), key(parent))
        )
        return frozenset().union(*inside)

    def titled(self, name: str) -> frozenset[int]:
        """The feeds of that title, else those with these words in theirs."""
        key = name_key(name)
        if name.endswith("*"):
            return frozenset(id_ for id_, title in self._titles.items() if f" {key}" in f" {title}")
        return frozenset(
            [id_ for id_, title in self._titles.items() if title == key]
            or [id_ for id_, title in self._titles.items() if f" {key} " in f" {title} "]
        )

    @cached_property
    def _titles(self) -> dict[int, str]:
        query = select(feed.id, func.coalesce(feed.title_key, sources.c.title_key))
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


def query_of_view(tx: Transaction, user_id: int, view_id: int) -> str:
    query = tx.value(select(view.query).where(view.id == view_id, view.user_id == user_id))
    if query is None:
        raise NotFound("You have no view with this id.", field="viewId")
    return str(query)


@contextmanager
def following_title(tx: Transaction, user_id: int, feed_id: int) -> Iterator[None]:
    """Around a change of a feed's title. A `feed:` that meant it alone goes on doing so."""
    before = Names(tx, user_id)
    queries = tx.column(select(view.query).where(view.user_id == user_id))
    typed = {one.text for query in queries for one in parsing.tokens(query) if one.field == "feed"}
    meant = [name for name in typed if before.titled(one_line(name)) == {feed_id}]
    yield
    if meant:
        after = Names(tx, user_id)
        shown = select(func.coalesce(feed.title, sources.c.title, sources.c.host))
        title = parsing.quotable(
            tx.value(shown.join_from(feeds, sources).where(feed.id == feed_id))
        )
        lost = [name for name in meant if feed_id not in after.titled(one_line(name))]
        if after.titled(title) == {feed_id}:
            follow_renaming(tx, user_id, "feed", dict.fromkeys(lost, title).get)


def follow_renaming(
    tx: Transaction, user_id: int, kind: str, renamed: Callable[[str], str | None]
) -> None:
    """The user's views take the new names of feeds, folders or tags. None leaves a name alone."""
    rows = []
    theirs = select(*view["id", "query", "add_tags"]).where(view.user_id == user_id)
    for id_, before, added in tx.rows(theirs):
        query = before
        for token in reversed(list(parsing.tokens(before))):
            if token.field == kind and (name := renamed(token.text)) and parsing.can_quote(name):
                query = f'{query[: token.start]}{kind}:"{name}"{query[token.end :]}'
        tags = [(kind == "tag" and renamed(name)) or name for name in json.loads(added)]
        if (query, tags) != (before, json.loads(added)) and len(query) <= parsing.MAX_LENGTH:
            rows.append({"id": id_, "query": query, "add_tags": json.dumps(tags)})
    if rows:
        tx.update_many(views, rows)
        change_log.note_views(tx, user_id)
