"""Asking for feeds to be fetched now."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from sqlalchemy import select

from models.base.inputs import MAX_FEED_IDS, check_ids
from models.database import Database
from models.database.tables import feeds, sources
from models.database.tables.source import FeedStatus
from models.sources.addresses import IS_FETCHED
from models.sources.queue import schedule


class PassOverReason(StrEnum):
    PAUSED = "PAUSED"
    BLOCKED = "BLOCKED"
    BROKEN = "BROKEN"
    NOT_FOUND = "NOT_FOUND"
    NOT_FETCHED = "NOT_FETCHED"


@dataclass(frozen=True)
class Refresh:
    """Each of the user's feeds that was asked for is in one of the two, by ID."""

    queued: list[int]
    passed_over: dict[int, PassOverReason]


def refresh(db: Database, user_id: int, feed_ids: Sequence[int] | None) -> Refresh:
    """Ask for a fetch of these feeds, or of all of the user's."""
    check_ids("feedIds", feed_ids or (), MAX_FEED_IDS)
    query = select(*feeds.c["id", "source_id", "paused"], sources.c.status)
    query = query.add_columns(IS_FETCHED.label("is_fetched"))
    query = query.join_from(feeds, sources).where(feeds.c.user_id == user_id).order_by(feeds.c.id)
    with db.write() as tx:
        theirs = tx.rows(query if feed_ids is None else query.where(tx.among(feeds.c.id, feed_ids)))
        active = [followed.source_id for followed in theirs if not followed.paused]
        asked = set(schedule.ask(tx, user_id, active))
    done = Refresh([], {})
    for followed in theirs:
        if not followed.is_fetched:
            done.passed_over[followed.id] = PassOverReason.NOT_FETCHED
        elif followed.source_id in asked:
            done.queued.append(followed.id)
        elif followed.paused:
            done.passed_over[followed.id] = PassOverReason.PAUSED
        elif followed.status is FeedStatus.BLOCKED:
            done.passed_over[followed.id] = PassOverReason.BLOCKED
        else:
            done.passed_over[followed.id] = PassOverReason.BROKEN
    return done
