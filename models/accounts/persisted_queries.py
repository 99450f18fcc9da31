"""GraphQL documents by their hashes. Each user has their own, and a client resends a lost one."""

from contextlib import suppress

from sqlalchemy import delete, select

from models.base.database_errors import OUTAGES
from models.base.text.characters import storable
from models.database import Database
from models.database.tables import persisted_queries, users

MOST_FOR_A_USER = 200
LONGEST = 20_000  # characters
stored = persisted_queries.c


def find(db: Database, user_id: int, sha256: str) -> str | None:
    theirs = select(stored.query).where(stored.user_id == user_id, stored.sha256 == sha256)
    return next(iter(db.column(theirs)), None)


def keep(db: Database, user_id: int, sha256: str, query: str) -> None:
    """Store a query under its hash. Past the limit, the oldest query goes."""
    if len(query) > LONGEST or storable(query) != query or find(db, user_id, sha256):
        return
    is_theirs = stored.user_id == user_id
    newest_first = select(stored.sha256).where(is_theirs).order_by(stored.created_at.desc())
    surplus = stored.sha256.in_(newest_first.offset(MOST_FOR_A_USER - 1))
    with suppress(*OUTAGES), db.write() as tx:  # reading goes on when the disk is full
        tx.lock_rows(users, [user_id])
        tx.run(delete(persisted_queries).where(is_theirs, surplus))
        row = {"user_id": user_id, "sha256": sha256, "query": query, "created_at": tx.now}
        tx.run(tx.upsert(persisted_queries).values(row).on_conflict_do_nothing())
