"""Which articles a digest covers, and reading them for the grouping."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from sqlalchemy import bindparam, func, select, true, union

from models.articles.drafts import UNTITLED
from models.base import urls
from models.base.batches import batched
from models.base.reports import LONGEST_TEXT, Period, Report
from models.base.text.plain_text import text_of
from models.database import Condition, Database, Transaction
from models.database.tables import articles, feeds, marks, page_texts, sources
from models.database.tables.source import SourceKind
from models.features.digests.tables import topic_preferences
from models.library.lists.selection import ArticleFilter, selection
from models.library.marks import arrival_times
from models.library.marks.marks import keepers
from models.search.terms import Query

MAX_ARTICLES, MOST_KEPT = 20_000, 500
EARLIER_OF_A_FEED, MOST_EARLIER = 8, 2000
QUIET_FOR = timedelta(days=6)
AT_ONCE, LONGEST_MARKUP = 500, 12_000
article, mark = articles.c, marks.c


class Span(NamedTuple):
    """The articles of one user and view that belong after `since` and up to `until`."""

    user_id: int
    query: Query | None
    since: datetime
    until: datetime

    def conditions(self, tx: Transaction) -> list[Condition]:
        """News belongs to the time at which it came, and a backlog to the time of its date."""
        before, by_end = (arrival_times.visible_by(tx, t, False) for t in (self.since, self.until))
        dated = tx.unindexed(mark.timeline_at)
        of_period = (
            mark.arrived_at > self.since - arrival_times.LONGEST_TRANSACTION,
            ~mark.is_muted,
            (mark.is_news & by_end & ~before)
            | (~mark.is_news & (dated > self.since) & (dated <= self.until)),
        )
        wanted = ArticleFilter(view_query=self.query, has_feed=True)
        return selection(tx, self.user_id, wanted, only=of_period).where_by_user(tx)

    def count(self, tx: Transaction) -> int:
        return tx.count(marks, *self.conditions(tx))


def load(db: Database, span: Span) -> tuple[Period, int]:
    """Return what the grouping needs, and how many articles are past the limit.

    Those are the oldest of the busiest feeds.
    """
    newest_first = (mark.timeline_at.desc(), mark.article_id.desc())
    turn = func.row_number().over(partition_by=mark.feed_id, order_by=newest_first)
    with db.read() as tx:
        drawn = select(mark.article_id).where(*span.conditions(tx)).order_by(turn, *newest_first)
        ids = tx.column(drawn.limit(MAX_ARTICLES))
        left_out = span.count(tx) - len(ids) if len(ids) == MAX_ARTICLES else 0
        kept_ids = _kept(tx, span.user_id)
    reports = reports_of(db, span.user_id, ids)
    earlier_ids, quiet_days = _earlier(db, span, reports)
    kept = [report._replace(feed_id=0) for report in reports_of(db, span.user_id, kept_ids)]
    asked = db.rows(select(topic_preferences).where(topic_preferences.c.user_id == span.user_id))
    more, less = (
        [Report(r.id, r.title, r.text) for r in asked if r.wants_more == m] for m in (1, 0)
    )
    earlier = reports_of(db, span.user_id, earlier_ids)
    return Period(reports, earlier, kept, more, less, quiet_days), left_out


def reports_of(db: Database, user_id: int, ids: Sequence[int]) -> list[Report]:
    """Read the openings of a user's articles, from the full text where they have that."""
    opening = func.coalesce(page_texts.c.content, func.nullif(article.content, ""))
    query = select(
        *mark["article_id", "feed_id", "story_id", "timeline_at"],
        *article["title", "link"],
        func.substr(opening, 1, LONGEST_TEXT).label("text"),
        func.substr(article.html, 1, LONGEST_MARKUP).label("html"),
    )
    query = query.select_from(
        marks.join(articles).outerjoin(page_texts, page_texts.c.id == mark.page_id)
    )

    def read(part: Sequence[int]) -> Iterator[Report]:
        with db.read() as tx:
            rows = tx.rows(query.where(tx.of_user(marks, user_id, part)))
        for row in rows:
            title = "" if row.title == UNTITLED else row.title
            text = row.text or text_of(_whole_tags(row.html))[:LONGEST_TEXT]
            site, hours = urls.host_of(row.link or ""), row.timeline_at.timestamp() / 3600
            yield Report(
                row.article_id, title, text, row.feed_id or 0, site, row.story_id or 0, hours
            )

    return sorted(report for part in batched(ids, AT_ONCE) for report in read(part))


def _whole_tags(html: str) -> str:
    """Drop a tag that the cut has left unfinished."""
    start = html.rfind("<")
    return html[:start] if start > html.rfind(">") else html


def _kept(tx: Transaction, user_id: int) -> list[int]:
    """Return the newest articles that the user has starred, tagged, noted or saved."""
    saved = select(feeds.c.id).join_from(feeds, sources).where(sources.c.kind == SourceKind.SAVED)
    ways = [
        select(mark.article_id).where(mark.user_id == user_id, mark.starred == true()),
        select(mark.article_id).where(mark.feed_id.in_(saved.where(feeds.c.user_id == user_id))),
        *(select(table.c.article_id).where(table.c.user_id == user_id) for table in keepers()),
    ]
    found = union(*ways).subquery().c.article_id
    return tx.column(select(found).order_by(found.desc()).limit(MOST_KEPT))


def _earlier(db: Database, span: Span, reports: list[Report]) -> tuple[list[int], dict[int, int]]:
    """Return a few earlier articles of each feed that has few now, and the quiet feeds' days."""
    counts, ids, quiet_days = Counter(report.feed_id for report in reports), list[int](), {}
    first = {r.feed_id: r.hours for r in sorted(reports, key=lambda report: -report.hours)}
    own = {report.id for report in reports}
    latest = select(mark.article_id, mark.timeline_at).where(
        mark.feed_id == bindparam("feed"), mark.timeline_at <= span.since
    )
    latest = latest.order_by(mark.timeline_at.desc()).limit(EARLIER_OF_A_FEED)
    with db.read() as tx:
        for feed_id, count in counts.items():
            if count < EARLIER_OF_A_FEED:
                rows = [
                    row for row in tx.run(latest, {"feed": feed_id}) if row.article_id not in own
                ]
                ids += [row.article_id for row in rows[: EARLIER_OF_A_FEED - count]]
                gap = (
                    timedelta(hours=first[feed_id] - rows[0].timeline_at.timestamp() / 3600)
                    if rows
                    else None
                )
                if gap and gap >= QUIET_FOR:
                    quiet_days[feed_id] = gap.days
    return ids[:MOST_EARLIER], quiet_days
