"""A database of its own for each test."""

import os
import secrets
import shutil
from contextlib import contextmanager

import psycopg
from sqlalchemy import make_url

from models.base.settings import Settings
from models.database import Database
from models.database.migration import migrate

POSTGRES = os.environ.get("TEST_POSTGRES_URL")
KINDS = ["sqlite", "postgres"] if POSTGRES else ["sqlite"]


def _administer(statement):
    with psycopg.connect(POSTGRES, autocommit=True) as connection:
        connection.execute(statement)


@contextmanager
def scratch(kind, folder, template=None):
    """The URL of an empty database, or of a copy of the one at `template`."""
    name = f"feedloom_{secrets.token_hex(6)}"
    source = template and make_url(template).database
    if kind == "sqlite":
        if source:
            shutil.copy(source, folder / name)
        yield f"sqlite:///{folder / name}"
        return
    with psycopg.connect(POSTGRES, autocommit=True) as connection:
        quickly = "STRATEGY FILE_COPY" if connection.info.server_version >= 150_000 else ""
        connection.execute(f"CREATE DATABASE {name} TEMPLATE {source or 'template0'} {quickly}")
    try:
        yield make_url(POSTGRES).set(database=name).render_as_string(hide_password=False)
    finally:
        _administer(f"DROP DATABASE {name} WITH (FORCE)")


@contextmanager
def migrated(kind, folder):
    with scratch(kind, folder) as url:
        db = Database(Settings(DATABASE_URL=url))
        migrate(db)
        db.close()
        yield url
