"""The backfills that convert the data of older releases."""

import logging
from collections.abc import Callable

from models.base import telemetry
from models.database import Database
from models.upgrades import first_release, pages, privacy, reading
from models.workflows import backfill
from models.workflows.backfill import Backfill

# No process starts its work until these are done.
AT_START = (
    Backfill("page_index", pages.PAGES, pages.index_apart, 200),
    Backfill("private_feeds", privacy.USERS, privacy.find_private_feeds, 1),
    Backfill("private_stars", privacy.USERS, privacy.find_private_stars, 1),
    Backfill("borrowed_pages", pages.PAGES, pages.take_back_borrowed, 200),
    Backfill("histories", reading.RETIRED_SOURCES, reading.keep_histories, 10),
    Backfill("query_signs", reading.VIEWS, reading.quote_signs, 500),
    Backfill("views", privacy.USERS, reading.settle_views, 1),
    Backfill("stories", reading.STORIES, reading.part_wrong_stories, 500),
    Backfill("stars", privacy.USERS, pages.fetch_for_old_stars, 1),
    Backfill("tails", reading.LONG_ARTICLES, reading.index_tails, 50),
    Backfill("doubled_feeds", privacy.USERS, first_release.merge_doubled_feeds, 1),
)
# A start does some batches of these, which is all of a small database. The worker goes on.
GRADUAL = (Backfill("first_index", first_release.ARTICLES, first_release.index_anew, 200),)
BATCHES_IN_A_ROW = 25


def at_start(db: Database) -> None:
    due = backfill.due(db)
    for repair in (repair for repair in AT_START if repair.name in due):
        telemetry.warn("repairing", what=repair.name)
        while repair.next_batch(db):
            pass
    go_on(db, logging.WARNING)  # which every command shows, since this takes seconds


def go_on(db: Database, level: int = logging.INFO, is_stopping: Callable[[], bool] = bool) -> None:
    """Do a few seconds of the gradual backfills. `is_stopping` is asked between batches."""
    due = backfill.due(db)
    for repair in (repair for repair in GRADUAL if repair.name in due):
        telemetry.tell(level, "reindexing", at_most_left=due[repair.name])
        for _ in range(BATCHES_IN_A_ROW):
            if not repair.next_batch(db) or is_stopping():
                break
