"""What a user does to their feeds."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from typing import Any

from sqlalchemy import select

from models.base import inputs, urls
from models.base.errors import BadInput, Conflict, Forbidden, NotFound
from models.base.inputs import KEEP, Keep, check_ids
from models.base.selectors import Selectors, check_css
from models.database import Database, Transaction
from models.database.tables import feeds as feed_table
from models.database.tables.source import FeedStatus, SourceKind
from models.feature import features
from models.library.feeds import feeds, folders
from models.library.feeds.feeds import Feed
from models.library.marks import marks
from models.library.marks.delivery import Cause
from models.sources import addresses, blocklist, storage
from models.sources.addresses import Address, checked_headers, checked_selectors
from models.sources.privacy import holds_secret
from models.sources.queue import schedule
from models.system import events
from models.workflows.following import backlog, subscriptions
from models.workflows.following.subscriptions import Subscription

MAX_INTERVAL_MINUTES = 10_080
MAX_KEEP_DAYS = 36_500
MAX_AT_ONCE = 200
OPTIONAL_SETTINGS = (
    *("paused", "full_text", "interval_minutes", "keep_days"),
    *("content_selector", "hide_from_unread"),
)
IN_TROUBLE = (FeedStatus.FAILING, FeedStatus.BROKEN, FeedStatus.BLOCKED)
feed = feed_table.c
# From a feed's folders to its new ones. It runs under the user's lock, so no edit undoes another.
Refile = Callable[[list[str]], Iterable[str]]
Headers = Iterable[tuple[str, str]]


def _interval(minutes: int | None) -> int | None:
    if minutes is None:
        return None
    return inputs.within("intervalMinutes", minutes, 1, MAX_INTERVAL_MINUTES)


def _already_followed(existing: Feed, url: str) -> Conflict:
    message = "url is one that you already follow."
    if existing.url != url:
        message += " That feed has moved since; to go back, change its address."
    return Conflict(message, field="url", feedId=str(existing.id))


def room_left(tx: Transaction, user_id: int) -> int:
    return max(0, tx.settings.max_feeds - tx.count(feed_table, feed.user_id == user_id))


def no_room(tx: Transaction) -> str:
    return f"An account can follow {tx.settings.max_feeds:,} feeds. Remove one first."


def add(
    db: Database,
    user_id: int,
    url: str,
    title: str | None = None,
    in_folders: Iterable[str] = (),
    interval_minutes: int | None = None,
    headers: Headers = (),
    full_text: bool = False,
    is_private: bool | None = None,
    content_selector: str | None = None,
    hide_from_unread: bool = False,
    kind: SourceKind = SourceKind.FEED,
    selectors: Selectors | None = None,
) -> Feed:
    address = addresses.checked(url, headers, kind, selectors)
    wanted = Subscription(
        **asdict(address),
        title=inputs.line("title", title),
        folders=folders.checked(in_folders),
        interval_minutes=_interval(interval_minutes),
        full_text=full_text,
        is_private=is_private,
        content_selector=check_css("contentSelector", content_selector),
        hide_from_unread=hide_from_unread,
    )
    with db.write() as tx:
        tx.lock_name(storage.LOCK)
        blocklist.load(tx).refuse(wanted.url)
        if feed_id := feeds.followed(tx, user_id, [address.name]).get(address.name):
            existing = feeds.with_id(tx, user_id, feed_id)
            if existing.url == wanted.url or existing.status not in IN_TROUBLE:
                raise _already_followed(existing, wanted.url)
            # The site seems to have taken a redirect back.
            return _change(
                tx,
                user_id,
                existing,
                wanted.address,
                {},
                lambda now: [*now, *wanted.folders],
            )
        if not room_left(tx, user_id):
            raise Forbidden(no_room(tx))
        [feed_id] = subscriptions.subscribe(tx, user_id, [wanted])
        added = feeds.with_id(tx, user_id, feed_id)
        events.record(
            tx, "feed_added", user_id, f"source {added.source_id} {urls.origin_of(added.url)}"
        )
        return added


def change(
    db: Database,
    user_id: int,
    feed_id: int,
    *,
    url: str | None = None,
    title: str | Keep | None = KEEP,
    refile: Refile | None = None,
    interval_minutes: int | Keep | None = KEEP,
    keep_days: int | Keep | None = KEEP,
    paused: bool | None = None,
    headers: Headers | None = None,
    full_text: bool | None = None,
    is_private: bool | None = None,
    content_selector: str | Keep | None = KEEP,
    hide_from_unread: bool | None = None,
    selectors: Selectors | Keep | None = KEEP,
) -> Feed:
    flags = {"paused": paused, "full_text": full_text, "is_private": is_private}
    flags["hide_from_unread"] = hide_from_unread
    values: dict[str, Any] = {name: flag for name, flag in flags.items() if flag is not None}
    if title is not KEEP:
        values |= feeds.titled(inputs.line("title", title))
    if interval_minutes is not KEEP:
        values["interval_minutes"] = _interval(interval_minutes)
    if content_selector is not KEEP:
        values["content_selector"] = check_css("contentSelector", content_selector)
    if keep_days is not KEEP:
        values["keep_days"] = keep_days and inputs.within("keepDays", keep_days, 0, MAX_KEEP_DAYS)
    with db.write() as tx:
        tx.lock_name(storage.LOCK)
        before = feeds.with_id(tx, user_id, feed_id)
        address = _edited(before.address, url, headers, selectors)
        if (name := address.name) != before.address.name:
            if (other := feeds.followed(tx, user_id, [name]).get(name, feed_id)) != feed_id:
                raise _already_followed(feeds.with_id(tx, user_id, other), address.url)
            blocklist.load(tx).refuse(address.url)
        return _change(tx, user_id, before, address, values, refile)


def _edited(
    address: Address, url: str | None, headers: Headers | None, selectors: Selectors | Keep | None
) -> Address:
    if not address.is_fetched and (url not in (None, address.url) or headers):
        raise BadInput("headers" if headers else "url", "cannot be set on a feed of this kind.")
    if url is not None and address.is_fetched:
        address = address.moved_to(addresses.checked(url, kind=address.kind).url)
    if headers is not None:
        address = replace(address, headers=checked_headers(headers))
    if selectors is not KEEP:
        address = replace(address, selectors=checked_selectors(address.kind, selectors))
    return address


def _change(
    tx: Transaction,
    user_id: int,
    before: Feed,
    address: Address,
    values: dict[str, Any],
    refile: Refile | None,
) -> Feed:
    source_id, values = before.source_id, values | _turned_off(tx, before, address, values)
    if address != before.address:
        [source_id] = storage.at(tx, [address], also_lock=[before.source_id])
        is_private = before.is_private or holds_secret(address)
        values = {"is_private": is_private, **values, "address_key": urls.key_of(address.name)}
    with subscriptions.changing(tx, {before.source_id, source_id}, [user_id]):
        if values:
            feeds.amend(tx, user_id, before.id, **values)
        for feature in features() if "title" in values else ():
            feature.on_title(tx, {user_id: [before.id]})
        if values.get("keep_days") not in (None, 0, before.keep_days):
            marks.end_history(tx, before.id)
        if refile:
            names = refile(folders.of_feeds(tx, [before.id])[before.id])
            folders.file(tx, user_id, {before.id: folders.checked(names)})
        if source_id != before.source_id:
            subscriptions.move(tx, user_id, before.id, before.source_id, source_id)
        elif before.paused:
            backlog.catch_up(tx, user_id, [before.id], Cause.RESUMED)
    if source_id != before.source_id:
        schedule.ask_anew(tx, user_id, [source_id])
        schedule.ask(tx, user_id, [source_id])
        # Only a fetch can tell that the address leads to another of the user's feeds.
        schedule.try_once(tx, source_id)
    return feeds.with_id(tx, user_id, before.id)


def _turned_off(
    tx: Transaction, before: Feed, address: Address, values: dict[str, Any]
) -> dict[str, str]:
    """Return the column that notes the settings that this edit undoes, if it undoes any."""
    names = {
        name
        for name in OPTIONAL_SETTINGS
        if name in values and is_set(getattr(before, name)) and not is_set(values[name])
    }
    if before.address.header_values().keys() - address.header_values().keys():
        names.add("headers")
    if not names:
        return {}
    earlier = tx.value(select(feed.turned_off).where(feed.id == before.id)) or ""
    return {"turned_off": " ".join(sorted(names.union(earlier.split())))}


def is_set(setting: object) -> bool:
    """Whether a setting has a value. A `keep_days` of 0 counts."""
    return setting is not None and setting is not False


def remove(db: Database, user_id: int, feed_id: int) -> None:
    with db.write() as tx:
        tx.lock_name(storage.LOCK)
        subscriptions.unsubscribe(tx, user_id, feeds.with_id(tx, user_id, feed_id))


def change_many(
    db: Database,
    user_id: int,
    feed_ids: Sequence[int],
    paused: bool | None,
    in_folders: Sequence[str] | None,
    also_in: Sequence[str],
    keep_days: int | Keep | None = KEEP,
) -> list[Feed]:
    def refile(now: list[str]) -> list[str]:
        return [*(now if in_folders is None else in_folders), *also_in]

    refiling = refile if in_folders is not None or also_in else None
    done = _each(
        feed_ids,
        lambda feed_id: change(
            db, user_id, feed_id, paused=paused, refile=refiling, keep_days=keep_days
        ),
    )
    return feeds.with_ids(db, user_id, done)


def remove_many(db: Database, user_id: int, feed_ids: Sequence[int]) -> list[int]:
    return _each(feed_ids, lambda feed_id: remove(db, user_id, feed_id))


def _each(feed_ids: Sequence[int], edit: Callable[[int], object]) -> list[int]:
    """Change each feed in a commit of its own, and return the feeds that were found."""
    check_ids("ids", feed_ids, MAX_AT_ONCE)
    done = []
    for feed_id in dict.fromkeys(feed_ids):
        with suppress(NotFound):
            edit(feed_id)
            done.append(feed_id)
    return done


def reset(db: Database, user_id: int, feed_id: int) -> Feed:
    with db.write() as tx:
        if (before := feeds.with_id(tx, user_id, feed_id)).address.is_fetched:
            schedule.reset(tx, user_id, before.source_id)
        return feeds.with_id(tx, user_id, feed_id)
