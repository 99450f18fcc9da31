"""Bringing a database up to this release's tables.

Alembic is loaded only when there is work for it: it would cost every process time and memory.
"""

from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy import Connection, inspect

from models.base.errors import SetupError
from models.database import Database

if TYPE_CHECKING:
    from alembic.config import Config

# The last migration; they are numbered in order.
FORMAT = max(path.name[:4] for path in Path(__file__).parent.glob("migrations/versions/0*.py"))


def alembic_config(connection: Connection | None = None) -> "Config":
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "models.database:migrations")
    return config


def migrate(db: Database) -> None:
    """Safe to run from several processes at once; those that lose the race find nothing to do."""
    from alembic import command

    with db.backend.migrating() as connection:
        if not _is_current(connection):
            command.upgrade(alembic_config(connection), "head")


def ensure_migrated(db: Database) -> None:
    """Like `migrate`, but takes no lock when there is nothing to do."""
    with db.backend.reading() as connection:
        if _is_current(connection):
            return
    migrate(db)


def _is_current(connection: Connection) -> bool:
    if not inspect(connection).has_table("alembic_version"):
        return False
    found: str = connection.exec_driver_sql("SELECT * FROM alembic_version").scalar() or ""
    if found > FORMAT:
        raise SetupError(
            f"The database (format {found}) was written by a later release. Upgrade Feedloom."
        )
    return found == FORMAT
