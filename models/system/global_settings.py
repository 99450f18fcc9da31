"""What an admin changes at run time. Everyone reads the row afresh, so no restart is needed."""

from collections.abc import Mapping

from sqlalchemy import select, update

from models.base import inputs
from models.database import Condition, Transaction
from models.database.tables import global_settings
from models.database.tables.system import GlobalSettings as GlobalSettings
from models.system import events

BOUNDS = {
    "fetch_interval_minutes": ("fetchIntervalMinutes", 5, 1440),
    "prune_days": ("pruneDays", 0, 365),
    "keep_per_feed": ("keepPerFeed", 0, 100_000),
    "keep_unread_days": ("keepUnreadDays", 0, 3650),
    "broken_retry_hours": ("brokenRetryHours", 0, 8760),
}
QUERY = select(global_settings)


def load(tx: Transaction) -> GlobalSettings:
    return tx.all_as(GlobalSettings, QUERY)[0]


def store(tx: Transaction, admin_id: int, changes: Mapping[str, int | bool]) -> None:
    for name in changes.keys() & BOUNDS.keys():
        field, low, high = BOUNDS[name]
        inputs.within(field, changes[name], low, high)
    if changes:
        tx.run(update(global_settings).values(changes))
        detail = ", ".join(f"{name} = {value}" for name, value in changes.items())
        events.record(tx, "settings_updated", admin_id, detail)


def note_pruning(tx: Transaction, *only: Condition, **columns: object) -> None:
    """Set the pruning's lease, its holder, or the time when it last ended."""
    tx.run(update(global_settings).where(*only).values(columns))


def keeps_starred_pages(tx: Transaction) -> bool:
    return tx.settings.og_images and load(tx).keep_starred_pages
