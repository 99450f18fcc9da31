"""Asking the worker for pictures, and keeping each user's latest within a limit."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import delete, func, select, update

from models.base import mail, urls
from models.base.batches import batched
from models.base.errors import BadInput
from models.base.inputs import row_id
from models.base.pictures import Picture
from models.database import AnyRow, Database, Transaction
from models.database.tables import users
from models.database.tables.job import JobStatus
from models.features.picture_cache import named
from models.features.picture_cache.tables import cached_pictures
from models.features.pictures import kept_pictures
from models.jobs import queue
from models.jobs.queue import NewJob
from models.library.lists import articles

MOST_WANTED, FIRST_OF_AN_ARTICLE = 50, 3
MOST_PENDING = 300  # of one user
# A picture that has failed, or whose job has been lost or is far back, is then asked for anew.
ASK_AGAIN_AFTER, KEEP_FOR = timedelta(minutes=5), timedelta(days=7)
cached = cached_pictures.c
_STATE = cached["id", "url_key", "status", "is_awaited", "asked_at", "width", "height"]


@dataclass(frozen=True)
class Wanted:
    article_id: int
    url: str | None  # None stands for its first few
    is_awaited: bool


@dataclass(frozen=True)
class State:
    url: str
    status: JobStatus = JobStatus.PENDING
    src: str | None = None
    width: int | None = None
    height: int | None = None


def _rows(tx: Transaction, user_id: int, addresses: Collection[str]) -> dict[str, AnyRow]:
    by_key = {urls.key_of(url): url for url in addresses}
    theirs = select(*_STATE).where(cached.user_id == user_id)
    parts = (tx.rows(theirs.where(cached.url_key.in_(keys))) for keys in batched([*by_key], 500))
    return {by_key[row.url_key]: row for rows in parts for row in rows}


def states(db: Database, user_id: int, addresses: Collection[str]) -> dict[str, State]:
    """Tell how far the pictures of a user's articles are, given addresses or kept ones' paths."""
    paths = {url: url.rpartition("/")[2] for url in addresses if url.startswith("/")}
    with db.read() as tx:
        sizes = kept_pictures.dimensions_of(tx, set(paths.values()))
        rows = _rows(tx, user_id, set(addresses) - paths.keys())

    def state(url: str) -> State:
        if url in paths or not db.settings.picture_cache_bytes:
            return State(url, JobStatus.READY, url, *sizes.get(paths.get(url, ""), ()))
        if not (row := rows.get(url)) or row.status is not JobStatus.READY:
            return State(url, row.status if row else JobStatus.PENDING)
        path = f"{db.settings.base_path}/pictures/cached/{row.id}-{row.url_key[:8].hex()}"
        return State(url, JobStatus.READY, path, row.width, row.height)

    return {url: state(url) for url in addresses}


def ask(db: Database, user_id: int, wanted: Sequence[Wanted]) -> list[State]:
    """Queue the pictures that are not here. One that its article does not name has failed."""
    if len(wanted) > MOST_WANTED:
        raise BadInput("wanted", f"holds {len(wanted):,} pictures; the limit is {MOST_WANTED}.")
    rows = articles.with_ids(db, user_id, [one.article_id for one in wanted])
    theirs = named.of_articles(db, user_id, rows)
    # A newsletter's pictures tell its sender that it was opened, so none is fetched before.
    messages = {row.id for row in rows if mail.came_by_mail(row.guid)}
    valid = dict[str, Wanted]()
    for one in sorted(wanted, key=lambda one: one.is_awaited):
        if one.article_id in messages and not one.is_awaited:
            continue
        its = theirs.get(one.article_id, [])
        chosen = its[:FIRST_OF_AN_ARTICLE] if one.url is None else {one.url}.intersection(its)
        valid |= {url: one for url in chosen if url.startswith("/") or urls.if_valid(url)}
    remote = {url: one for url, one in valid.items() if not url.startswith("/")}
    with db.read() as tx:
        is_lacking = db.settings.picture_cache_bytes and _lacking(tx, user_id, remote)
    if is_lacking:
        with db.write_for(user_id) as tx:
            _queue(tx, user_id, _lacking(tx, user_id, remote))
    asked = (one.url for one in wanted if one.url and one.article_id in theirs)
    refused = {url: State(url, JobStatus.FAILED) for url in asked}
    return list((refused | states(db, user_id, valid)).values())


def _lacking(tx: Transaction, user_id: int, wanted: dict[str, Wanted]) -> dict[str, Wanted]:
    known = _rows(tx, user_id, wanted)

    def needs_job(row: AnyRow, one: Wanted) -> bool:
        is_urgent_now = row.status is JobStatus.PENDING and one.is_awaited and not row.is_awaited
        is_stale = row.status is not JobStatus.READY and row.asked_at <= tx.now - ASK_AGAIN_AFTER
        return bool(is_urgent_now or is_stale)

    return {url: n for url, n in wanted.items() if url not in known or needs_job(known[url], n)}


def _queue(tx: Transaction, user_id: int, wanted: dict[str, Wanted]) -> None:
    """A picture that somebody waits for has a key of its own, so it does not wait for its host."""
    is_live = (cached.status == JobStatus.PENDING, cached.asked_at > tx.now - ASK_AGAIN_AFTER)
    room = MOST_PENDING - tx.count(cached_pictures, cached.user_id == user_id, *is_live)
    for url, one in wanted.items():
        if (room := room - 1) < (0 if one.is_awaited else MOST_PENDING // 2):
            continue
        state = {"status": JobStatus.PENDING, "is_awaited": one.is_awaited, "asked_at": tx.now}
        new = tx.upsert(cached_pictures).values(
            user_id=user_id, url_key=urls.key_of(url), size=0, **state
        )
        put = new.on_conflict_do_update(index_elements=["user_id", "url_key"], set_=state)
        id_ = tx.value(put.returning(cached.id))
        kind, key = "picture_ahead", urls.host_of(urls.canonical(url))
        if one.is_awaited:
            kind, key = "picture_now", f"picture {id_}"
        details = {"url": url, "article_id": one.article_id}
        queue.add(tx, [NewJob(kind, id_, user_id, key, details)])


def is_pending(db: Database, picture_id: int, is_awaited: bool) -> bool:
    """Whether a job of this urgency is still the one that the picture waits for."""
    its = (cached.id == picture_id, cached.is_awaited == is_awaited)
    return bool(db.count(select(cached.id).where(*its, cached.status == JobStatus.PENDING)))


def store(tx: Transaction, user_id: int, picture_id: int, picture: Picture) -> None:
    """Store a picture, and drop the user's oldest that no longer fit."""
    tx.lock_rows(users, [user_id])
    values = vars(picture) | picture.dimensions() | {"size": len(picture.content)}
    its = update(cached_pictures).where(cached.id == picture_id)
    tx.run(its.values(status=JobStatus.READY, asked_at=tx.now, **values))
    total = func.sum(cached.size).over(order_by=(cached.asked_at.desc(), cached.id.desc()))
    sized = select(cached.id, total.label("total")).where(
        cached.user_id == user_id, cached.size > 0
    )
    over = select((older := sized.subquery()).c.id)
    over = over.where(older.c.total > tx.settings.picture_cache_bytes)
    tx.run(delete(cached_pictures).where(cached.id.in_(over)))


def note_failure(tx: Transaction, user_id: int, picture_id: int) -> None:
    tx.lock_rows(users, [user_id])
    its = (cached.id == picture_id, cached.status == JobStatus.PENDING)
    tx.run(update(cached_pictures).where(*its).values(status=JobStatus.FAILED))


def for_reader(db: Database, user_id: int, name: str) -> Picture | None:
    """The name's end only keeps a browser's cache right after a database has been restored."""
    picture_id = row_id(name.partition("-")[0])
    theirs = (cached.id == picture_id, cached.user_id == user_id, cached.status == JobStatus.READY)
    return db.first_as(Picture, select(cached.media_type, cached.content).where(*theirs))


def purge_old(tx: Transaction) -> None:
    keep_for = KEEP_FOR if tx.settings.picture_cache_bytes else timedelta(0)
    old = select(cached.id).where(cached.asked_at <= tx.now - keep_for)
    tx.run(delete(cached_pictures).where(cached.id.in_(old.with_for_update(skip_locked=True))))
