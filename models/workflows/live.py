"""What open streams ask of the database."""

from collections.abc import Collection
from datetime import datetime, timedelta

from sqlalchemy import func, select

from models.accounts.tokens import is_in_force
from models.base.paging import MAX_FIRST
from models.database import Database, Transaction
from models.database.tables import change_heads, feeds, marks, sync_logs, tokens
from models.library.lists import articles
from models.library.lists.selection import ArticleFilter, selection
from models.system import change_log

LONGEST_COMMIT = timedelta(minutes=1)
MOST_IN_FLIGHT = 2000  # log rows that have their IDs and are not yet committed
MOST_AWAITED = 1000
log, feed, mark = sync_logs.c, feeds.c, marks.c


def positions(tx: Transaction, token_ids: Collection[int]) -> dict[int, int]:
    """For each token that is still in force, where its user's change log ends."""
    joined = tokens.outerjoin(change_heads, change_heads.c.user_id == tokens.c.user_id)
    query = select(tokens.c.id, func.coalesce(change_heads.c.position, 0)).select_from(joined)
    return tx.pairs(query.where(tx.among(tokens.c.id, token_ids), is_in_force(tx)))


class ArrivalReader:
    """Follows a user's change log from its present end, for the articles that arrive."""

    def __init__(self, db: Database, user_id: int, wanted: ArticleFilter) -> None:
        self._user_id = user_id
        self._awaited: list[int] = []  # they did not match, but their full text is still to come
        with db.read() as tx:
            self._position = change_log.read(tx, user_id, None, 0).position
            selection(tx, user_id, wanted, among=[])  # which refuses a bad filter

    def read(self, db: Database, wanted: ArticleFilter) -> tuple[list[articles.Article], bool]:
        """The matching articles, in the order of their storing, and whether there are more."""
        with db.read() as tx:
            entries = change_log.read(tx, self._user_id, self._position, MAX_FIRST)
            ids = entries.arrived_ids
            if wanted != ArticleFilter():
                ids = self._matching(tx, wanted, ids, entries.article_ids)
        self._position = entries.position
        return articles.with_ids(db, self._user_id, ids) if ids else [], entries.has_more

    def _matching(
        self, tx: Transaction, wanted: ArticleFilter, new: list[int], changed: list[int]
    ) -> list[int]:
        if not (ids := {*new, *set(self._awaited).intersection(changed)}):
            return []
        asked = select(mark.article_id, mark.page_id).where(mark.wants_full_text)
        page_of = tx.pairs(asked.where(tx.of_user(marks, self._user_id, ids)))
        due = {*new, *(id_ for id_ in page_of if page_of[id_])}
        matching = selection(tx, self._user_id, wanted, among=due).where(tx)
        found = sorted(tx.column(select(mark.article_id).where(*matching)))
        awaited = [id_ for id_ in new if page_of.get(id_, 0) is None and id_ not in found]
        still_awaited = [id_ for id_ in self._awaited if id_ not in due]
        self._awaited = [*still_awaited, *awaited][-MOST_AWAITED:]
        return found


class AttemptReader:
    """Follows the sync log from its present end.

    On PostgreSQL, two workers can commit their rows out of order. So an ID that was passed over is
    looked for again, until its transaction must have been rolled back.
    """

    def __init__(self, tx: Transaction) -> None:
        self._last: int = max(0, (tx.value(select(func.max(log.id))) or 0) - MOST_IN_FLIGHT)
        self._missing: dict[int, datetime] = {}
        self.read(tx, [])

    def read(self, tx: Transaction, user_ids: Collection[int]) -> list[tuple[int, int]]:
        """The user's and the feed's ID, for each of these users' active feeds that was tried."""
        is_new = (log.id > self._last) | tx.among(log.id, self._missing)
        new = tx.pairs(select(log.id, log.source_id).where(is_new))
        theirs = select(feed.user_id, feed.id).where(
            tx.among(feed.source_id, set(new.values())),
            tx.among(tx.unindexed(feed.user_id), user_ids),
            ~feed.paused,
        )
        found = [(user_id, feed_id) for user_id, feed_id in tx.rows(theirs)] if new else []
        last = max([self._last, *new])
        recent = range(max(self._last, last - MOST_IN_FLIGHT) + 1, last)
        self._missing = {
            log_id: since
            for log_id, since in (self._missing | dict.fromkeys(recent, tx.now)).items()
            if log_id not in new and tx.now - since < LONGEST_COMMIT
        }
        self._last = last
        return found
