"""A view's line in an archive, which is also what another reader's rule becomes."""

import json
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Annotated, Literal

from pydantic import Field

from models.base import inputs, urls
from models.base.errors import Conflict
from models.base.records import AccountRecord, Few, Hash, Short
from models.database import Database
from models.database.tables import marks
from models.feature import Importing
from models.features.views import named_feeds, rules, views
from models.library.feeds import feeds
from models.library.lists.names import Names
from models.search.feed_names import key_of
from models.search.parsing import MAX_TERMS, from_first_syntax, quotable
from models.search.terms import Query

LONGEST_NAME = 100  # characters of a title that a query repeats
Hashes = Annotated[list[Hash], Field(fail_fast=True)]


class View(AccountRecord):
    type: Literal["view"] = "view"
    key: int | None = None  # by which the webhooks of the same stream name it
    name: Short
    query: Short
    syntax: Literal[1, 2] = 1  # of the query; the first has no patterns or word forms
    mark_read: bool = False
    star: bool = False
    add_tags: Few[Short] = []
    is_public: bool = False
    # The feeds that each of the query's names stands for, by the hashes of their URLs.
    feeds: Annotated[dict[Short, Hashes], Field(fail_fast=True, max_length=MAX_TERMS)] | None = None
    only_feed: Short | None = None  # the URL of a feed that the query does not name yet

    @property
    def if_left(self) -> tuple[str, str]:
        return self.name, self.query


def export(db: Database, user_id: int, url_of: Mapping[int, str]) -> Iterator[View]:
    for view in views.listed(db, user_id):
        named = named_feeds.for_export(view.meaning, url_of) or None
        yield View(
            **vars(view), key=view.id, syntax=2, is_public=bool(view.public_name), feeds=named
        )


def restore(into: Importing, record: View) -> str | None:
    """Add a view unless the user has it."""
    db, user_id = into.db, into.user_id
    if record.syntax == 1:
        record = record.model_copy(update={"query": from_first_syntax(record.query)})
    if record.only_feed is not None:
        record = _for_its_feed(into, record, urls.normalise(record.only_feed))
    wanted = views.Definition(
        record.name, record.query, record.mark_read, record.star, record.add_tags
    )
    if view_id := _same_view(into, wanted, record.feeds or {}):
        into.view_ids[record.key] = view_id
        return None
    view_id = into.view_ids[record.key] = views.save(db, user_id, wanted, url_keys=record.feeds).id
    if record.mark_read or record.star or record.add_tags:
        # What the new feeds have brought by themselves meanwhile has yet to meet the rule.
        is_fetched = (marks.c.feed_id > into.last_feed_before) & ~marks.c.is_history
        views.apply(db, user_id, view_id, is_fetched, ~rules.AWAITS_RULES)
    if record.is_public:
        views.publish(db, user_id, view_id, True)
    public = " It is public, at a new address." if record.is_public else ""
    return f"Added the view “{inputs.shortened(record.name)}”.{public}"


def _for_its_feed(into: Importing, record: View, url: str) -> View:
    with into.db.read() as tx:
        if not (feed_id := feeds.followed(tx, into.user_id, [url], or_list_at_url=True).get(url)):
            raise Conflict("Its feed was left behind.")
        feed = feeds.with_id(tx, into.user_id, feed_id)
    name = quotable(feed.title[:LONGEST_NAME]) or "feed"
    named = {key_of(name): [urls.key_of(feed.address.name).hex()]}
    return record.model_copy(update={"query": f'feed:"{name}" {record.query}', "feeds": named})


def _same_view(
    into: Importing, wanted: views.Definition, url_keys: Mapping[str, list[str]]
) -> int | None:
    values, theirs = views.checked(wanted), views.listed(into.db, into.user_id)
    text = values.pop("query")
    with into.db.read() as tx:
        meaning = partial(Names(tx, into.user_id).resolve, but_for_ages=True)
        tree = meaning(Query(text, named_feeds.for_import(tx, into.user_id, text, url_keys)))
        for view in theirs:
            has = {name: getattr(view, name) for name in values}
            has["add_tags"] = json.dumps(view.add_tags)
            if has == values and meaning(view.meaning) == tree:
                return view.id
    return None
