"""From a filter to conditions on the marks table, shaped so that the right index is used."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime

from sqlalchemy import false, select, true

from models.articles import folder_names, search
from models.base import inputs
from models.base.errors import BadInput
from models.database import Transaction
from models.database.backend import Condition
from models.database.tables import feed_folders, feeds, marks, tags

MAX_IDS = 1000
MAX_FEED_IDS = 10_000
# Up to this many search hits are sorted by date. With more, it is quicker to walk the timeline.
FEW_HITS = 2000
mark = marks.c


@dataclass(frozen=True)
class ArticleFilter:
    ids: Sequence[int] | None = None
    feed_ids: Sequence[int] | None = None
    folder: str | None = None
    read: bool | None = None
    starred: bool | None = None
    search: str | None = None
    since: datetime | None = None
    until: datetime | None = None
    under_folder: str | None = None
    tag: str | None = None


@dataclass
class Selection:
    user_id: int
    feed_ids: list[int] | None = None  # all are the user's
    article_ids: Sequence[int] | None = None
    starred_only: bool = False
    conditions: list[Condition] = field(default_factory=list)

    def where(self, tx: Transaction) -> list[Condition]:
        if self.feed_ids is not None and self.article_ids is None and not self.starred_only:
            return [tx.among(mark.feed_id, self.feed_ids), *self.conditions]
        return self.where_by_user(tx)

    def where_by_user(self, tx: Transaction) -> list[Condition]:
        """The same marks, read through an index of the user's and never one of a feed's."""
        found = [mark.user_id == self.user_id, *self.conditions]
        if self.article_ids is not None:
            found.append(tx.among(mark.article_id, self.article_ids))
        if self.feed_ids is not None:
            found.append(tx.among(tx.unindexed(mark.feed_id), self.feed_ids))
        return found


def tag_key(name: str) -> str:
    return name.casefold()


def check_ids(name: str, ids: Sequence[int], most: int = MAX_IDS) -> None:
    if len(ids) > most:
        raise BadInput(name, f"holds {len(ids):,} IDs; the limit is {most:,}.")


def selection(tx: Transaction, user_id: int, wanted: ArticleFilter) -> Selection:
    check_ids("ids", wanted.ids or ())
    check_ids("feedIds", wanted.feed_ids or (), MAX_FEED_IDS)
    chosen = Selection(user_id, _feed_ids(tx, user_id, wanted), wanted.ids, bool(wanted.starred))
    # Written as literals, which is how the planners recognise the partial indexes.
    for column, value in ((mark.read, wanted.read), (mark.starred, wanted.starred)):
        if value is not None:
            chosen.conditions.append(column == (true() if value else false()))
    if wanted.read is False and not wanted.starred and wanted.tag is None:
        # No unread count includes the stars of a removed feed.
        chosen.conditions.append(tx.unindexed(mark.feed_id).is_not(None))
    if wanted.since is not None:
        chosen.conditions.append(mark.timeline_at >= wanted.since)
    if wanted.until is not None:
        chosen.conditions.append(mark.timeline_at < wanted.until)
    if wanted.under_folder is not None:
        parent = inputs.line("underFolder", wanted.under_folder) or ""
        filed = select(*feed_folders.c["feed_id", "name"]).where(feed_folders.c.user_id == user_id)
        inside = {id_ for id_, name in tx.rows(filed) if folder_names.is_under(name, parent)}
        chosen.feed_ids = list(inside if chosen.feed_ids is None else inside & {*chosen.feed_ids})
    if wanted.tag is not None:
        key = tag_key(inputs.line("tag", wanted.tag) or "")
        tagged = select(tags.c.article_id).where(tags.c.user_id == user_id, tags.c.key == key)
        chosen.conditions.append(mark.article_id.in_(tagged))
    if wanted.search and not wanted.search.isspace():
        _narrow_by_words(tx, chosen, search.read_query(wanted.search))
    return chosen


def _feed_ids(tx: Transaction, user_id: int, wanted: ArticleFilter) -> list[int] | None:
    if wanted.folder is not None:
        feed_id = feed_folders.c.feed_id
        query = select(feed_id).where(
            feed_folders.c.user_id == user_id,
            feed_folders.c.name == (inputs.line("folder", wanted.folder) or ""),
        )
    elif wanted.feed_ids is not None:
        feed_id = feeds.c.id
        query = select(feed_id).where(tx.unindexed(feeds.c.user_id) == user_id)
    else:
        return None
    if wanted.feed_ids is not None:
        query = query.where(tx.among(feed_id, wanted.feed_ids))
    return tx.column(query)


def _narrow_by_words(tx: Transaction, chosen: Selection, query: search.Query) -> None:
    if query.wanted:
        hits = tx.having_phrases(query.wanted, all_of=True)
        few = tx.first_hits(hits, FEW_HITS + 1)
        if len(few) > FEW_HITS:
            chosen.conditions.append(tx.is_hit(mark.article_id, hits))
        elif chosen.article_ids is None:
            chosen.article_ids = few
        else:
            chosen.article_ids = list(set(few).intersection(chosen.article_ids))
    elif not query.excluded:
        chosen.article_ids = []
    if query.excluded:
        unwanted = tx.having_phrases(query.excluded, all_of=False)
        chosen.conditions.append(~tx.is_hit(mark.article_id, unwanted))
