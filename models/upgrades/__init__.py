"""Repairs to the data of older releases, which need more of the product than a migration has.

A migration lists the repairs that are due. Each goes through a table by ID in short transactions,
so one that is interrupted goes on where it was. No process starts its work until all are done.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from sqlalchemy import delete, select, update

from models.base import telemetry
from models.database import Database, Transaction
from models.database.backend import AnySelect
from models.database.tables import repairs
from models.upgrades import pages, privacy, reading, tails


class Repair(NamedTuple):
    ids: AnySelect  # of what it goes through
    mend: Callable[[Transaction, Sequence[int]], None]
    at_once: int


REPAIRS = {
    "page_index": Repair(pages.PAGES, pages.index_apart, 200),
    "private_feeds": Repair(privacy.USERS, privacy.find_private_feeds, 1),
    "private_stars": Repair(privacy.USERS, privacy.find_private_stars, 1),
    "borrowed_pages": Repair(pages.PAGES, pages.take_back_borrowed, 200),
    "histories": Repair(reading.RETIRED_SOURCES, reading.keep_histories, 10),
    "views": Repair(privacy.USERS, reading.settle_views, 1),
    "stories": Repair(reading.STORIES, reading.part_wrong_stories, 500),
    "stars": Repair(privacy.USERS, pages.fetch_for_old_stars, 1),
    "tails": Repair(tails.ARTICLES, tails.index_anew, 50),
}


def finish(db: Database) -> None:
    """Carry out the repairs that are due. Processes that start together share the work."""
    with db.read() as tx:
        due = tx.column(select(repairs.c.name))
    for name in (name for name in REPAIRS if name in due):
        telemetry.log.warning(telemetry.fields("repairing", what=name))
        while _next_batch(db, name):
            pass


def _next_batch(db: Database, name: str) -> bool:
    repair, this = REPAIRS[name], repairs.c.name == name
    with db.write() as tx:
        tx.lock_name("repairs")
        if (last_id := tx.value(select(repairs.c.last_id).where(this))) is None:
            return False
        [id_] = repair.ids.selected_columns
        if ids := tx.column(repair.ids.where(id_ > last_id).order_by(id_).limit(repair.at_once)):
            repair.mend(tx, ids)
        tx.run(
            update(repairs).where(this).values(last_id=ids[-1])
            if ids
            else delete(repairs).where(this)
        )
        return bool(ids)
