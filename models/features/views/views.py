"""A user's views. `models.features.views.rules` applies their actions to what arrives."""

import json
import secrets
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

from sqlalchemy import delete, insert, select, update

from models.base import inputs
from models.base.batches import batched
from models.base.errors import BadInput, Conflict, NotFound
from models.database import AnyRow, Condition, Database, Transaction
from models.database.tables import marks, users
from models.feature import features
from models.features.views import named_feeds, rules
from models.features.views.tables import views
from models.jobs import hosts
from models.library.lists.names import Names
from models.library.lists.selection import ArticleFilter, selection
from models.library.marks import tags
from models.search import feed_names, parsing
from models.search.terms import Named, Query
from models.system import change_log

MAX_VIEWS = 100
MAX_TERMS = 1000  # in all of an account's views, which bounds their cost to the worker
MAX_TAGS = 10
ARTICLES_AT_ONCE = 1000
view = views.c


@dataclass(frozen=True)
class Definition:
    name: str
    query: str
    mark_read: bool = False
    star: bool = False
    add_tags: Sequence[str] = ()


@dataclass(frozen=True, kw_only=True)
class View(Definition):
    id: int
    user_id: int
    public_name: str | None
    named_feeds: str | None

    @property
    def meaning(self) -> Query:
        return Query(self.query, self.named_feeds)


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


def _from_row(row: AnyRow) -> View:
    return View(**row._asdict() | {"add_tags": json.loads(row.add_tags)})


def _by_id(tx: Transaction, user_id: int) -> dict[int, View]:
    rows = tx.rows(select(views).where(view.user_id == user_id).order_by(view.id))
    return {row.id: _from_row(row) for row in rows}


def listed(db: Database, user_id: int) -> list[View]:
    """Return the user's views, oldest first, which is the order of their actions."""
    with db.read() as tx:
        return list(_by_id(tx, user_id).values())


def published_as(db: Database, name: str) -> View | None:
    return next(map(_from_row, db.rows(select(views).where(view.public_name == name))), None)


def _lock(tx: Transaction, user_id: int, view_id: int) -> View:
    tx.lock_rows(users, [user_id])
    if found := _by_id(tx, user_id).get(view_id):
        return found
    raise NotFound("You have no view with this id.")


def checked(wanted: Definition) -> dict[str, Any]:
    parsing.parse(wanted.query)  # as typed, so that an error has the right place
    parsing.parse(query := inputs.line("query", wanted.query, parsing.MAX_LENGTH) or "")
    if len(names := tags.checked("addTags", wanted.add_tags)) > MAX_TAGS:
        raise BadInput("addTags", f"holds {len(names)} tags; the limit is {MAX_TAGS}.")
    return {
        "name": inputs.name("name", wanted.name),
        "query": query,
        "mark_read": wanted.mark_read,
        "star": wanted.star,
        "add_tags": json.dumps(names),
    }


def save(
    db: Database,
    user_id: int,
    wanted: Definition,
    view_id: int | None = None,
    url_keys: Mapping[str, Sequence[str]] | None = None,
    names_from: NamesFrom | None = None,
) -> View:
    """Change a view, or without an ID add one. An import gives its named feeds as `url_keys`."""
    values = checked(wanted)
    with db.write_for(user_id) as tx:
        if view_id is not None:
            before: Query | None = _lock(tx, user_id, view_id).meaning
        else:
            before = names_from.query(tx, user_id) if names_from else None
        if url_keys:
            values["named_feeds"] = named_feeds.for_import(tx, user_id, values["query"], url_keys)
        else:
            values["named_feeds"] = named_feeds.for_saving(tx, user_id, values["query"], before)
        if view_id is None:
            view_id = tx.value(insert(views).values(user_id=user_id, **values).returning(view.id))
        else:
            tx.run(update(views).where(view.id == view_id).values(values))
        if url_keys:  # their titles may have changed since the export
            meant = chain(*feed_names.read(values["named_feeds"]).values())
            named_feeds.follow_titles(tx, user_id, feed_names.followed(meant))
        theirs = _by_id(tx, user_id)
        if len(theirs) > MAX_VIEWS:
            raise Conflict(f"An account can have {MAX_VIEWS} views. Remove one first.")
        if (terms := sum(parsing.weight(each.query) for each in theirs.values())) > MAX_TERMS:
            total = f"{terms:,} terms in all; the limit is {MAX_TERMS:,}"
            raise Conflict(f"Your views would have {total}.")
        change_log.note_views(tx, user_id)
        return theirs[view_id]


def remove(db: Database, user_id: int, view_id: int) -> None:
    with db.write(lock=hosts.QUEUE_LOCK) as tx:
        _lock(tx, user_id, view_id)
        for feature in features():
            feature.on_remove_view(tx, user_id, view_id)
        tx.run(delete(views).where(view.id == view_id))
        change_log.note_views(tx, user_id)


def follow_renaming(
    tx: Transaction, user_id: int, kind: str, renamed: Callable[[str], str | None]
) -> None:
    """Write the new names of folders or tags into the user's views."""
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


def narrowed(
    db: Database,
    user_id: int,
    wanted: ArticleFilter,
    view_id: int | None,
    names_from: NamesFrom | None,
) -> ArticleFilter:
    """Give a filter a view's query, and the meaning that its own `feed:` names have elsewhere."""
    if view_id is None and not names_from:
        return wanted
    with db.read() as tx:
        if view_id is not None:
            wanted = replace(wanted, view_query=query_of_view(tx, user_id, view_id))
        text = wanted.query or ""
        if text.strip() and names_from and (basis := names_from.query(tx, user_id)):
            wanted = replace(wanted, named_feeds=named_feeds.for_saving(tx, user_id, text, basis))
    return wanted


def apply(db: Database, user_id: int, view_id: int, *only: Condition) -> int:
    """Apply a view's actions to the marks that it matches, and return how many those are.

    Other writers get their turns meanwhile.
    """
    with db.read() as tx:
        wanted = ArticleFilter(view_query=query_of_view(tx, user_id, view_id))
        matching = selection(tx, user_id, wanted, only=only).where(tx)
        ids = sorted(tx.column(select(marks.c.article_id).where(*matching)), reverse=True)
    for number, part in enumerate(batched(ids, ARTICLES_AT_ONCE)):
        with db.write() as tx:
            rule = _lock(tx, user_id, view_id)
            read, starred = (part if is_on else () for is_on in (rule.mark_read, rule.star))
            tagged = dict.fromkeys(rule.add_tags, part)
            rules.act(tx, user_id, read, starred, tagged, keeps_pages=number == 0)
    return len(ids)


def publish(db: Database, user_id: int, view_id: int, is_public: bool) -> View:
    """Publish a view or withdraw it. A withdrawn address is never given out again."""
    with db.write() as tx:
        name = _lock(tx, user_id, view_id).public_name or secrets.token_urlsafe(24)
        chosen = update(views).where(view.id == view_id)
        tx.run(chosen.values(public_name=name if is_public else None))
        change_log.note_views(tx, user_id)
        return _by_id(tx, user_id)[view_id]


def names_used(db: Database, theirs: Sequence[View]) -> dict[int, dict[Named, bool]]:
    """For some of one user's views, what `Names.used` says of their queries."""
    with db.read() as tx:
        names = Names(tx, theirs[0].user_id)
        return {each.id: names.used(each.meaning) for each in theirs}


def publishing_problems(db: Database, theirs: Sequence[View]) -> dict[int, str]:
    """Why some of one user's published views are not served, by view.

    What a view leaves out may be private. If that has gone, it may have come back by another name.
    """
    if not (published := [each for each in theirs if each.public_name]):
        return {}
    with db.read() as tx:
        names = Names(tx, published[0].user_id)
        return {
            checked.id: f"It leaves out the {term.kind} “{term.name}”, which you do not have."
            " It is served again once its query is corrected."
            for checked in published
            for term, feed_ids in names.left_out(checked.meaning).items()
            if not feed_ids
        }
