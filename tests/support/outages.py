"""Trouble for a test's own database, and for no other."""

import fcntl
from contextlib import contextmanager

import psycopg
from sqlalchemy import make_url

from tests.support.databases import POSTGRES


def _url(db):
    return make_url(db.settings.database_url)


def _is_sqlite(db):
    return _url(db).get_backend_name() == "sqlite"


@contextmanager
def _turning_everyone_away(name):
    with psycopg.connect(POSTGRES, autocommit=True) as server:
        server.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
        theirs = "SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE datname = %s"
        server.execute(theirs, [name])
        try:
            yield
        finally:
            server.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")


@contextmanager
def unreachable(db):
    """On SQLite, only while no other thread uses the database."""
    if not _is_sqlite(db):
        with _turning_everyone_away(_url(db).database):
            yield
        return
    db.close()
    path = db.backend.path
    moved = path.rename(path.with_name("moved"))
    path.mkdir()
    try:
        yield
    finally:
        path.rmdir()
        moved.rename(path)


@contextmanager
def unwritable(db):
    """PostgreSQL seems to restart; SQLite is held by a writer that does not finish."""
    if not _is_sqlite(db):
        with _turning_everyone_away(_url(db).database):
            yield
        return
    with open(f"{db.backend.path}-lock", "a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


@contextmanager
def failing(db, table, condition):
    """PostgreSQL answers each write to the table with this error condition."""
    with db.write() as tx:
        tx.connection.exec_driver_sql(
            f"CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql"
            f" AS 'BEGIN RAISE {condition}; END';"
            f"CREATE TRIGGER refuse BEFORE INSERT OR UPDATE ON {table}"
            f" FOR EACH ROW EXECUTE FUNCTION refuse()"
        )
    yield
    with db.write() as tx:
        tx.connection.exec_driver_sql("DROP FUNCTION refuse CASCADE")


@contextmanager
def full_disk(db):
    """There is no room for a large article, but small rows still fit their pages."""
    if not _is_sqlite(db):
        with failing(db, "articles", "disk_full"):
            yield
        return
    with db.write() as tx:  # the limit belongs to the connection, and there is one for writing
        tx.connection.exec_driver_sql("PRAGMA max_page_count = 1").all()
    yield
    with db.write() as tx:
        tx.connection.exec_driver_sql("PRAGMA max_page_count = 1000000").all()
