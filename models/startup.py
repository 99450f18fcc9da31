"""What every process does first."""

import logging

from models import upgrades
from models.base import telemetry
from models.base.settings import load_settings
from models.database import Database
from models.database.migration import ensure_migrated

EPHEMERAL_DISK = (
    "WARNING: DATA WILL BE LOST. This host's disk does not outlast a restart and is not shared"
    " between web and worker, but the database is SQLite. Point DATABASE_URL at PostgreSQL."
)


def open_database(log_level: int = logging.INFO) -> Database:
    """Read the settings, start logging, and bring the tables up to date."""
    db = set_up(log_level)
    bring_up_to_date(db)
    return db


def set_up(log_level: int = logging.INFO) -> Database:
    """Read the settings and start logging. The database is not connected to yet."""
    settings = load_settings()
    telemetry.set_up(settings, log_level)
    if settings.dyno and settings.database_url.startswith("sqlite"):
        telemetry.tell(logging.CRITICAL, "ephemeral_disk", message=EPHEMERAL_DISK)
    return Database(settings)


def bring_up_to_date(db: Database) -> None:
    ensure_migrated(db)
    upgrades.at_start(db)
