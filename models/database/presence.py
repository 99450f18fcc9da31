"""Signs that a worker's process exists, which the system takes away when the process dies.

A worker holds a lock on a file, which processes on its machine can test. On PostgreSQL it also has
a session, which other machines can look for. Neither sign fades because the worker is slow.
"""

import fcntl
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from sqlalchemy import func, select, text

from models.database import Database, Transaction
from models.database.sqlite import SqliteBackend


def _lock_file(db: Database, worker_id: int) -> Path:
    """Beside a SQLite database, the file also outlasts a container or a reboot."""
    if isinstance(db.backend, SqliteBackend):
        return Path(f"{db.backend.path}-worker-{worker_id}")
    return Path(tempfile.gettempdir(), f"feedloom-worker-{worker_id}")


@contextmanager
def holding_lock(db: Database, worker_id: int) -> Iterator[None]:
    """A worker that cannot make its file runs all the same, and its leases run out by time."""
    with ExitStack() as stack:
        try:
            fcntl.flock(stack.enter_context(_lock_file(db, worker_id).open("x")), fcntl.LOCK_EX)
        except OSError:
            remove_lock(db, worker_id)
        yield


def remove_lock(db: Database, worker_id: int) -> None:
    with suppress(OSError):
        _lock_file(db, worker_id).unlink()


def holds_lock(db: Database, worker_id: int) -> bool | None:
    """Whether the worker still runs, or None if its file is not on this machine."""
    try:
        with _lock_file(db, worker_id).open() as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except OSError:
        return None
    return False


def own_session(tx: Transaction) -> int | None:
    """The number of this transaction's session at the database server, if there is a server."""
    has_server = tx.connection.dialect.name == "postgresql"
    return int(tx.value(select(func.pg_backend_pid()))) if has_server else None


def has_session(tx: Transaction, session: int) -> bool:
    return bool(tx.run(text("SELECT 1 FROM pg_stat_get_activity(:n)"), {"n": session}).first())
