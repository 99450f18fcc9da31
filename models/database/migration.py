"""Bringing a database up to this release's tables.

Alembic is loaded only when there is work for it: it would cost every process time and memory.
"""

import time
from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy import Connection, inspect

from models.base import telemetry
from models.base.errors import SetupError
from models.database import Database

if TYPE_CHECKING:
    from alembic.config import Config

# The last migration; they are numbered in order.
FORMAT = max(path.name[:4] for path in Path(__file__).parent.glob("migrations/versions/0*.py"))
SAFE = "A large database takes minutes. If this is interrupted, nothing has changed: start again."


def alembic_config(connection: Connection | None = None) -> "Config":
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "models.database:migrations")
    return config


def migrate(db: Database) -> None:
    """In one transaction. Of processes that run it at once, all but one find nothing to do."""
    from alembic import command

    with db.backend.migrating() as connection:
        if not (found := _format_of(connection)):
            command.upgrade(alembic_config(connection), "head")
            return
        steps, started = range(int(found) + 1, int(FORMAT) + 1), time.monotonic()
        for done, number in enumerate(steps):
            step = f"{done + 1}/{len(steps)}"  # told as a warning, which every command shows
            telemetry.warn("upgrading", step=step, message=None if done else SAFE)
            command.upgrade(alembic_config(connection), f"{number:04}")
    if steps:
        telemetry.warn("upgraded", seconds=round(time.monotonic() - started))


def ensure_migrated(db: Database) -> None:
    """Like `migrate`, but takes no lock when there is nothing to do."""
    with db.backend.reading() as connection:
        if _format_of(connection) == FORMAT:
            return
    migrate(db)


def _format_of(connection: Connection) -> str:
    if not inspect(connection).has_table("alembic_version"):
        return ""
    found: str = connection.exec_driver_sql("SELECT * FROM alembic_version").scalar() or ""
    if found > FORMAT:
        raise SetupError(
            f"The database (format {found}) was written by a later release. Upgrade Feedloom."
        )
    return found
