"""A user's feeds, as rows."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Any

from sqlalchemy import bindparam, case, delete, func, select, update

from models.base import inputs, urls
from models.base.errors import NotFound
from models.base.paging import Keyset, Page, Window
from models.database import AnySelect, Condition, Database, Transaction, columns_for
from models.database.tables import feeds, marks, sources
from models.database.tables.source import FeedStatus, FetchErrorCode, QueueState, SourceKind
from models.jobs import hosts
from models.library.feeds import folders
from models.search import vocabulary
from models.sources import addresses
from models.sources.addresses import Address
from models.sources.failures import RETRIED, RETRIED_ON_RESUMING
from models.system import change_log

KEYS_AT_ONCE = 500
feed, source = feeds.c, sources.c


class FeedActivity(StrEnum):
    IDLE = "IDLE"
    QUEUED = "QUEUED"
    FETCHING = "FETCHING"


@dataclass(slots=True)
class Feed:
    id: int
    source_id: int
    interval_minutes: int | None
    paused: bool
    unread_count: int
    created_at: datetime
    custom_title: str | None
    title: str
    title_key: str
    url: str
    site_url: str | None
    description: str | None
    status: FeedStatus
    error_code: FetchErrorCode | None
    error_message: str | None
    error_http_status: int | None
    attempts: int
    last_fetched_at: datetime | None
    last_success_at: datetime | None
    due_at: datetime | None
    asked_at: datetime | None
    lease_expires_at: datetime | None
    interval_seconds: int | None
    keep_days: int | None
    not_before: datetime | None
    icon_name: str | None
    image_url: str | None
    full_text: bool
    is_private: bool
    content_selector: str | None
    hide_from_unread: bool
    kind: SourceKind
    selectors: str | None
    headers: str | None = field(repr=False)

    @property
    def address(self) -> Address:
        return Address(self.url, self.headers, self.kind, self.selectors)

    @property
    def shown_error(self) -> str | None:
        """The source's stored error, which cannot know that this follower has paused."""
        if not (self.paused and self.error_message):
            return self.error_message
        return self.error_message.replace(RETRIED, RETRIED_ON_RESUMING)

    def waiting_because(self, waits_until: datetime | None) -> str | None:
        if self.paused:
            return "The feed is paused, so it is not fetched until you resume it."
        if not waits_until:
            return None
        return f"The site has asked for no requests before {waits_until:%Y-%m-%d %H:%M} UTC."

    def activity(self, now: datetime) -> FeedActivity:
        if self.lease_expires_at and self.lease_expires_at > now:
            return FeedActivity.FETCHING
        if self.due_at and not self.paused and (self.due_at <= now or self.asked_at):
            return FeedActivity.QUEUED
        return FeedActivity.IDLE

    def is_stale(self, now: datetime) -> bool:
        if self.paused or not self.address.is_fetched:
            return False
        seconds = max(self.interval_seconds or 0, 60 * (self.interval_minutes or 0))
        return now - (self.last_success_at or self.created_at) > timedelta(seconds=2 * seconds)


@dataclass(frozen=True)
class FeedFilter:
    search: str | None = None
    status: Sequence[FeedStatus] | None = None
    folder: str | None = None
    ids: Sequence[int] | None = None
    searches_passwords: bool = True  # a search that matches a password gives it away by letters


# The title that a feed is shown and named by, as columns of `feeds` joined with `sources`.
GIVEN_TITLE = func.coalesce(feed.title, source.title, feed.former_title)  # null if it has none
TITLE = func.coalesce(feed.title, source.title, feed.former_title, source.host)
_FORMER_KEY = case((source.title.is_(None), feed.former_title_key))
TITLE_KEY = func.coalesce(feed.title_key, _FORMER_KEY, source.title_key)
_LEASED_UNTIL = case((source.place == QueueState.LEASED, source.lease_expires_at))
_TITLES = {"custom_title": feed.title, "title": TITLE, "title_key": TITLE_KEY}
BY_TITLE = Keyset[Feed]("feeds", (str, int), lambda listed: (listed.title_key, listed.id))
JOINED = feeds.join(sources)
_COLUMNS = columns_for(Feed, feeds, sources, lease_expires_at=_LEASED_UNTIL, **_TITLES)
QUERY = select(*_COLUMNS).select_from(JOINED)


def waits(db: Database, rows: Sequence[Feed]) -> dict[int, datetime]:
    """Map the feeds whose sites have asked for a wait to its end. A host's usual turns are none."""
    host_of = {row.id: urls.host_of(row.url) for row in rows if row.address.is_fetched}
    with db.read() as tx:
        now, usual = tx.now, tx.now + hosts.longest_turn(tx)
        held = {host: at for host, at in hosts.busy(tx, {*host_of.values()}).items() if at > usual}
    ends = {
        row.id: max(row.not_before or now, held.get(host_of.get(row.id, ""), now)) for row in rows
    }
    return {feed_id: end for feed_id, end in ends.items() if end > now}


def _matching(user_id: int, wanted: FeedFilter) -> list[Condition]:
    conditions = [feed.user_id == user_id]
    if typed := inputs.line("search", wanted.search, vocabulary.MAX_QUERY):
        in_title = TITLE_KEY.contains(vocabulary.name_key(typed), autoescape=True)
        in_url = source.url.icontains(typed, autoescape=True)
        if not wanted.searches_passwords:
            has_login = source.url.contains("@" + source.host) | source.url.contains("@[")
            in_url = (in_url & ~has_login) | source.host.icontains(typed, autoescape=True)
        conditions.append(in_title | in_url)
    if wanted.ids is not None:
        inputs.check_ids("ids", wanted.ids)
        conditions.append(feed.id.in_(wanted.ids))
    if wanted.status is not None:
        conditions.append(source.status.in_(wanted.status))
    if wanted.folder is not None:
        conditions.append(feed.id.in_(folders.feeds_in(user_id, wanted.folder)))
    return conditions


def page(db: Database, user_id: int, wanted: FeedFilter, window: Window) -> Page[Feed]:
    query = BY_TITLE.cut(QUERY.where(*_matching(user_id, wanted)), window, TITLE_KEY, feed.id)
    return BY_TITLE.within(window, db.all_as(Feed, query))


def count(db: Database, user_id: int, wanted: FeedFilter) -> int:
    return db.count(select(feed.id).select_from(JOINED).where(*_matching(user_id, wanted)))


def every(db: Database, user_id: int) -> list[Feed]:
    return db.all_as(Feed, QUERY.where(feed.user_id == user_id).order_by(TITLE_KEY, feed.id))


def with_ids(db: Database, user_id: int, ids: Collection[int]) -> list[Feed]:
    with db.read() as tx:
        return _with_ids(tx, user_id, ids)


def with_id(tx: Transaction, user_id: int, feed_id: int) -> Feed:
    if found := _with_ids(tx, user_id, [feed_id]):
        return found[0]
    raise NotFound("You have no feed with this id.")


def _with_ids(tx: Transaction, user_id: int, ids: Collection[int]) -> list[Feed]:
    return tx.all_as(Feed, tx.built_once(_by_ids), {"user": user_id, "ids": list(ids)})


def _by_ids(tx: Transaction) -> AnySelect:
    theirs = tx.unindexed(feed.user_id) == bindparam("user")
    return QUERY.where(theirs, tx.among_named(feed.id, "ids")).order_by(feed.id)


def last_article_dates(db: Database, feed_ids: Collection[int]) -> dict[int, datetime | None]:
    """Return each feed's newest date. The caller was already allowed to list the feeds."""
    newest = select(func.max(marks.c.timeline_at)).where(marks.c.feed_id == feed.id)
    dates = select(feed.id, newest.scalar_subquery())
    with db.read() as tx:
        return tx.pairs(dates.where(tx.among(feed.id, feed_ids)))


def unnamed(tx: Transaction, user_id: int) -> set[int]:
    """The feeds whose title is only their host, as neither user nor publisher has named them."""
    nameless = (feed.user_id == user_id, GIVEN_TITLE.is_(None))
    return set(tx.column(select(feed.id).select_from(JOINED).where(*nameless)))


def unread_counts(db: Database, user_ids: Collection[int], with_hidden: bool) -> dict[int, int]:
    """Return each user's number of unread articles."""
    with db.read() as tx:
        totals = select(feed.user_id, func.sum(feed.unread_count)).group_by(feed.user_id)
        totals = totals if with_hidden else totals.where(~feed.hide_from_unread)
        rows = tx.rows(totals.where(tx.among(feed.user_id, user_ids)))
    return dict.fromkeys(user_ids, 0) | {user_id: int(total) for user_id, total in rows}


def make_private(tx: Transaction, user_id: int, feed_ids: Collection[int]) -> None:
    """Keep feeds out of public views, since they have gained a secret or a private article."""
    if feed_ids:
        public = update(feeds).where(tx.among(feed.id, feed_ids), ~feed.is_private)
        changed = tx.column(public.values(is_private=True).returning(feed.id))
        change_log.note_feeds(tx, user_id, changed)


def followed(
    tx: Transaction, user_id: int, wanted: Collection[str], *, or_list_at_url: bool = False
) -> dict[str, int]:
    """Map each `Address.name` to the user's feed that has that name, or was added under it.

    `or_list_at_url` is for other readers' files, which name a page's list by its URL alone.
    """
    keys = {urls.key_of(name): name for name in wanted}
    query = select(feed.id, feed.address_key, *addresses.COLUMNS).join_from(feeds, sources)
    if len(keys) <= KEYS_AT_ONCE:
        at_url = source.url.in_({*map(addresses.url_in, wanted)})
        query = query.where(feed.address_key.in_(keys) | at_url)
    rows = tx.rows(query.where(feed.user_id == user_id))
    found = {keys[row.address_key]: row.id for row in rows if row.address_key in keys}
    found |= {Address(*row[2:]).name: row.id for row in rows}
    if or_list_at_url:
        found = {row.url: row.id for row in rows} | found
    return {name: found[name] for name in wanted if name in found}


def titled(title: str | None) -> dict[str, str | None]:
    """The columns that hold a title of the user's own."""
    return {"title": title, "title_key": title and vocabulary.name_key(title)}


def add(tx: Transaction, rows: Sequence[Mapping[str, Any]]) -> None:
    tx.insert_many(feeds, rows)
    for row in rows:
        change_log.note_feeds(tx, row["user_id"], [row["id"]])


def amend(tx: Transaction, user_id: int, feed_id: int, **columns: object) -> None:
    tx.run(update(feeds).where(feed.id == feed_id).values(columns))
    change_log.note_feeds(tx, user_id, [feed_id])


def remove(tx: Transaction, user_id: int, feed_ids: Collection[int]) -> None:
    """Delete feeds, with any marks that they still have."""
    tx.run(delete(feeds).where(tx.among(feed.id, feed_ids)))
    change_log.note_feeds(tx, user_id, feed_ids)
