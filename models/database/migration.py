"""Bringing a database up to this release's tables."""

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection

from models.database import Database
from models.errors import SetupError


def alembic_config(connection: Connection | None = None) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "models:migrations")
    return config


def migrate(db: Database) -> None:
    """Safe to run from several processes at once; those that lose the race find nothing to do."""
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
    revision = MigrationContext.configure(connection).get_current_revision()
    known = [s.revision for s in ScriptDirectory.from_config(alembic_config()).walk_revisions()]
    if revision not in (None, *known):
        raise SetupError(
            f"The database (format {revision}) was written by a later release. Upgrade Feedloom."
        )
    return revision == known[0]
