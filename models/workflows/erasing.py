"""Deleting an account: it is closed at once, and then erased in steps that nobody waits for."""

from collections.abc import Iterator
from contextlib import suppress

from sqlalchemy import Table, delete, select

from models.accounts import users as accounts
from models.accounts.users import User
from models.base.database_errors import OUTAGES
from models.database import Database, tables
from models.database.tables import feeds, upload_parts, uploads, users
from models.feature import features
from models.library.feeds import former_sources
from models.sources import storage
from models.workflows.following import subscriptions

MARKS_AT_ONCE = 2000
FEEDS_AT_ONCE = 100


def _tables_of_users() -> list[Table]:
    """The tables whose rows go with their account, before its feeds and its own row do."""
    of_features = (table for feature in features() for table in feature.tables)
    of_core = (tables.tokens, tables.identities, tables.marks, tables.tags, tables.dropped_stars)
    return [*of_core, *(t for t in of_features if "user_id" in t.c)]


def delete_account(db: Database, by: User, user_id: int) -> None:
    """Close an account at once, which ends its sign-ins, posts and public feeds, and erase it."""
    with db.write() as tx:
        accounts.close(tx, by, user_id)
        for table in _tables_of_users():
            if "article_id" not in table.c:  # the others can be large
                tx.run(delete(table).where(table.c.user_id == user_id))
    with suppress(*OUTAGES):  # it is deleted for all that anyone sees, and a worker finishes it
        for _ in erase(db, user_id):
            pass


def erase_closed(db: Database) -> Iterator[None]:
    """Finish the deletions that were interrupted."""
    user_ids = db.column(select(users.c.id).where(users.c.is_deleted))
    for user_id in user_ids:
        yield from erase(db, user_id)


def erase(db: Database, user_id: int) -> Iterator[None]:
    """Erase a closed account, yielding between commits. It may stop, or run in two processes."""
    yield from _erase_upload(db, user_id)
    for table in _tables_of_users():
        while "article_id" in table.c and _erase_some(db, table, user_id):
            yield
    while source_ids := _erase_some_feeds(db, user_id):
        yield
        for _ in subscriptions.clear_in_steps(db, source_ids):
            yield


def _erase_upload(db: Database, user_id: int) -> Iterator[None]:
    part = upload_parts.c
    theirs = part.upload_id.in_(select(uploads.c.id).where(uploads.c.user_id == user_id))
    numbers = db.column(select(part.number).where(theirs))
    for number in numbers:
        with db.write() as tx:
            tx.run(delete(upload_parts).where(theirs, part.number == number))
        yield
    with db.write_for(user_id) as tx:  # which stops an import that is under way
        tx.run(delete(uploads).where(uploads.c.user_id == user_id))


def _erase_some(db: Database, table: Table, user_id: int) -> bool:
    with db.write_for(user_id) as tx:
        some = select(table.c.article_id).where(table.c.user_id == user_id).limit(MARKS_AT_ONCE)
        ids = tx.column(some)
        tx.run(delete(table).where(tx.of_user(table, user_id, ids)))
        return bool(ids)


def _erase_some_feeds(db: Database, user_id: int) -> list[int]:
    """Erase some feeds, and return their sources. With no feed left, the account's row goes."""
    with db.write(lock=storage.LOCK) as tx:
        theirs = select(*feeds.c["id", "source_id"]).where(feeds.c.user_id == user_id)
        source_of = tx.pairs(theirs.limit(FEEDS_AT_ONCE))
        source_ids = [*source_of.values(), *former_sources.of_feeds(tx, source_of)]
        with subscriptions.changing(tx, source_ids, [user_id], clear_at_most=0):
            tx.run(delete(feeds).where(tx.among(feeds.c.id, source_of)))
            if not source_of:
                tx.run(delete(users).where(users.c.id == user_id))
        return source_ids
