"""Following a whole list of feeds, from OPML, an archive or another server."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, astuple, dataclass, replace
from itertools import islice
from typing import TypeVar

from models.base import inputs, selectors, urls
from models.base.batches import batched
from models.base.errors import BadInput, NotFound
from models.base.inputs import shortened
from models.base.selectors import Selectors
from models.base.text.characters import one_line, storable
from models.database import Database
from models.database.tables import users
from models.database.tables.source import SourceKind
from models.features.mail import addresses as mail_addresses
from models.library.feeds import feeds, folders
from models.sources import blocklist, storage
from models.sources.addresses import (
    MAX_HEADER_BYTES,
    MAX_HEADERS,
    Address,
    checked_headers,
    checked_selectors,
)
from models.system import events
from models.workflows.following import completing, feed_edits, subscriptions
from models.workflows.following.subscriptions import Subscription

FEEDS_AT_ONCE, ARTICLES_AT_ONCE = 100, 300
STRING_OVERHEAD = 60  # bytes
NO_PASSWORD = "A feed's password, which was left out of the file. Add it to the feed's address."
NEW_ADDRESS = "A newsletter's address, which is not free on this server. The feed has a new one."


@dataclass(frozen=True, kw_only=True)
class Listed:
    """A feed as a list has it, unchecked."""

    url: str
    title: str | None = None
    folders: tuple[str, ...] = ()
    paused: bool = False
    full_text: bool = False
    interval_minutes: int | None = None
    keep_days: int | None = None
    headers: Mapping[str, str] | None = None
    lacks_password: bool | None = None  # which an export has taken out of its URL
    is_private: bool | None = None
    content_selector: str | None = None
    hide_from_unread: bool = False
    kind: SourceKind | None = None  # FEED by default
    selectors: Selectors | None = None
    mail_key: str | None = None  # which a newsletter's address follows from


AnyListed = TypeVar("AnyListed", bound=Listed)


@dataclass(frozen=True)
class Rejected:
    url: str
    reason: str


@dataclass(frozen=True)
class Imported:
    added: int
    existing: int
    completed: int  # of the existing feeds, which have taken settings that they lacked
    rejected: list[Rejected]
    left_behind: list[Rejected]  # settings that were not taken, of feeds that are followed


def trimmed(row: AnyListed) -> AnyListed:
    """Cut a row's fields to a bounded size. An address or header that was too long still is."""
    headers = islice((row.headers or {}).items(), 2 * MAX_HEADERS)
    longest = MAX_HEADER_BYTES + 1
    return replace(
        row,
        url=row.url.strip()[: 2 * urls.MAX_URL],
        title=shortened(row.title),
        mail_key=shortened(row.mail_key),
        folders=_folders(row.folders),
        content_selector=row.content_selector
        and one_line(row.content_selector)[: selectors.MAX_LENGTH + 1],
        selectors=row.selectors and Selectors(*(s and s[:longest] for s in astuple(row.selectors))),
        headers={name[:longest]: value.strip()[:longest] for name, value in headers},
    )


def size_of(row: Listed | Rejected) -> int:
    """Estimate the bytes of memory that a row's text takes."""
    if isinstance(row, Rejected):
        texts = [row.url, row.reason]
    else:
        headers = row.headers or {}
        texts = [row.url, row.title or "", *row.folders, *headers, *headers.values()]
        texts += filter(
            None, [row.content_selector, row.selectors.stored if row.selectors else None]
        )
    return sum(len(text) + STRING_OVERHEAD for text in texts)


def follow(
    db: Database,
    user_id: int,
    rows: Iterable[Listed | Rejected],
    after_step: Callable[[], object] = lambda: None,
) -> Imported:
    """Follow a list's feeds. A followed feed takes only settings that it lacks: a rerun is safe."""
    with db.read() as tx:
        blocked = blocklist.load(tx)
    wanted: dict[str, Subscription] = {}
    rejected, left_behind, stripped = [], [], set[str]()
    mail_keys: dict[str, str | None] = {}
    for row in rows:
        if isinstance(row, Rejected):
            rejected.append(row)
            continue
        try:
            headers, problems = _usable_headers(row)
            address = _address_of(row, user_id, headers)
            blocked.refuse(url := address.url)
            first = wanted.get(address.name) or _checked(address, row)
            left_behind += [Rejected(url, f"A feed's header: {problem}") for problem in problems]
            try:
                selector = selectors.check_css("content selector", row.content_selector)
                first = replace(first, content_selector=first.content_selector or selector)
            except BadInput as error:
                left_behind.append(Rejected(url, f"A feed's {error}"))
            if address.kind is SourceKind.MAIL:
                mail_keys[url] = row.mail_key
            stripped.update([address.name] if row.lacks_password else [])
            wanted[address.name] = replace(first, folders=_folders([*first.folders, *row.folders]))
        except BadInput as error:
            rejected.append(Rejected(storable(row.url[: urls.MAX_URL]), str(error)))
    added = existing = completed = 0
    aliases = _but_for_passwords(db, user_id, wanted, stripped)
    for step in _in_steps(db, list(wanted.values())):
        with db.write(lock=storage.LOCK) as tx:
            if not tx.count(users, users.c.id == user_id, ~users.c.is_deleted):
                raise NotFound("The account was deleted during the import.")
            named = {feed.address.name: feed for feed in step}
            followed = {name: aliases[name] for name in named if name in aliases}
            followed |= feeds.followed(tx, user_id, named)
            new = [feed for name, feed in named.items() if name not in followed]
            room = feed_edits.room_left(tx, user_id)
            rejected += [Rejected(feed.url, feed_edits.no_room(tx)) for feed in new[room:]]
            if fitting := new[:room]:
                subscriptions.subscribe(tx, user_id, fitting, ahead=added)
            for feed in (feed for feed in fitting if feed.url in mail_keys):
                if not mail_addresses.give(tx, user_id, feed.address, mail_keys[feed.url]):
                    left_behind.append(Rejected(feed.url, NEW_ADDRESS))
        added, existing = added + len(fitting), existing + len(followed)
        left_behind += [Rejected(f.url, NO_PASSWORD) for f in fitting if f.address.name in stripped]
        offered = {feed_id: wanted[name] for name, feed_id in followed.items()}
        for feed_id, gaps in completing.complete(db, user_id, offered).items():
            completed += bool(gaps.changes)
            left_behind += [Rejected(offered[feed_id].url, why) for why in gaps.conflicts]
        after_step()
    if added:
        with db.write() as tx:
            events.record(tx, "feeds_imported", user_id, f"{added} feeds")
    return Imported(added, existing, completed, rejected, left_behind)


def _but_for_passwords(
    db: Database, user_id: int, wanted: Collection[str], stripped: Collection[str]
) -> dict[str, int]:
    """Map URLs to the followed feeds from which they differ only by a password that one lacks."""
    with_password = {urls.without_userinfo(url): url for url in wanted if "@" in url}
    found = {}
    for feed in feeds.every(db, user_id) if stripped or with_password else ():
        bare = urls.without_userinfo(feed.address.name)
        if bare in stripped:
            found[bare] = feed.id
        elif bare in with_password and completing.is_waiting_for_password(feed):
            found[with_password[bare]] = feed.id
    return found


def _in_steps(db: Database, wanted: Sequence[Subscription]) -> Iterator[list[Subscription]]:
    """Split a list into short transactions. A feed is never parted from its articles."""
    for part in batched(wanted, FEEDS_AT_ONCE):
        with db.read() as tx:
            sizes = subscriptions.articles_waiting(tx, part)
        step, total = list[Subscription](), 0
        for feed, size in zip(part, sizes, strict=True):
            if step and total + size > ARTICLES_AT_ONCE:
                yield step
                step, total = [], 0
            step.append(feed)
            total += size
        yield step


def _address_of(row: Listed, user_id: int, headers: str | None) -> Address:
    if row.kind is SourceKind.SAVED:
        return Address.of_saved_pages(user_id)
    if row.kind is SourceKind.MAIL:
        return Address.of_newsletter(row.url, user_id)
    address = Address(urls.normalise(row.url), headers, row.kind or SourceKind.FEED)
    if not address.is_fetched:
        raise BadInput("kind", "is not that of a feed which can be followed.")
    return replace(address, selectors=checked_selectors(address.kind, row.selectors))


def _checked(address: Address, row: Listed) -> Subscription:
    minutes, days = row.interval_minutes, row.keep_days
    if minutes is not None:
        inputs.within("interval_minutes", minutes, 1, feed_edits.MAX_INTERVAL_MINUTES)
    return Subscription(
        **asdict(address),
        title=shortened(row.title),
        interval_minutes=minutes,
        full_text=row.full_text,
        paused=row.paused,
        hide_from_unread=row.hide_from_unread,
        is_private=row.is_private,
        keep_days=days and inputs.within("keep_days", days, 0, feed_edits.MAX_KEEP_DAYS),
    )


def _usable_headers(row: Listed) -> tuple[str | None, list[str]]:
    """Return the valid headers as they are stored, and what is wrong with the others."""
    good, problems = list[tuple[str, str]](), []
    for pair in (row.headers or {}).items():
        try:
            checked_headers([*good, pair])
            good.append(pair)
        except BadInput as error:
            problems.append(str(error))
    return checked_headers(good), problems


def _folders(names: Sequence[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, map(shortened, names))))[: folders.MAX_PER_FEED]
