"""Writes a stream of records into an account, in short transactions. A second run adds nothing."""

from collections.abc import Callable, Iterable
from datetime import timedelta
from itertools import groupby

from sqlalchemy import func, select

from models.articles import marks
from models.articles.fingerprints import Fingerprint, Traits
from models.base import inputs, urls
from models.base.errors import BadInput, UserError
from models.database import Database, tables
from models.feeds import lists
from models.feeds.lists import Listed, Rejected
from models.system import events, global_settings
from models.workflows.moving import account, records
from models.workflows.moving.history import Entry, History
from models.workflows.moving.places import Origin
from models.workflows.moving.report import Report

AT_ONCE, BYTES_AT_ONCE, FEEDS_AT_ONCE = 200, 2 * 2**20, 20
MOST_FEED_ROWS, FEED_BYTES_AT_ONCE = 100_000, 8 * 2**20
UNNAMED = "A feed's filters, since no title names that feed alone. Rename it, and import again."
Progress = Callable[[Report], object]


def origin_of(url: str | None, title: str | None = None, key: str | None = None) -> Origin:
    try:
        address = urls.normalise(url or "")
    except BadInput:
        address = None
    name = inputs.shortened(title) or (urls.host_of(address) if address else "Imported")
    return Origin(bytes.fromhex(key) if key else urls.key_of(address or name), address, name)


class Writer:
    def __init__(self, db: Database, user_id: int, keeps_all: bool, progress: Progress) -> None:
        self.report = Report()
        self._db, self._user_id, self._progress = db, user_id, progress
        self._history = History(user_id, keeps_all)
        self._feeds: list[Listed | Rejected] = []
        self._rules: list[records.FeedRule] = []
        self._entries: list[Entry] = []
        self._pruned: list[records.Pruned] = []
        self._bytes = self._feed_rows = self._feed_bytes = 0
        self._origins: set[Origin] = set()
        self._view_ids: dict[int | None, int] = {}

    def write(self, stream: Iterable[records.Record | Entry]) -> Report:
        """If the stream breaks off, what came before is kept."""
        try:
            for record in stream:
                self._take(record)
        except UserError:
            self._flush()
            raise
        self._flush()
        if added := self.report.articles_added:
            with self._db.write() as tx:
                events.record(tx, "articles_imported", self._user_id, f"{added} articles")
        if self._history.source_ids:
            self._warn_of_pruning()
        return self.report

    def _take(self, record: records.Record | Entry) -> None:
        match record:
            case Listed() | Rejected():
                self._feed_rows += 1
                if self._feed_rows > MOST_FEED_ROWS:
                    raise BadInput("file", f"lists over {MOST_FEED_ROWS:,} feeds.")
                self._feeds.append(lists.trimmed(record) if isinstance(record, Listed) else record)
                self._feed_bytes += lists.size_of(self._feeds[-1])
            case Entry():
                self._entries.append(record)
                self._origins.add(record.origin)
                self._bytes += record.size
            case records.Pruned():
                self._pruned.append(record)
            case records.Left():
                self.report.leave(record.reason, record.name, record.rule)
            case records.FeedRule():
                self._rules.append(record)
            case records.View():
                self._add_view(record)
            case records.Webhook() | records.Digest() | records.Preferences():
                self._flush()
                self._add_other(record)
        if (
            len(self._entries) + len(self._pruned) >= AT_ONCE
            or self._bytes >= BYTES_AT_ONCE
            or self._feed_bytes >= FEED_BYTES_AT_ONCE
            or len(self._origins) >= FEEDS_AT_ONCE
        ):
            self._flush()

    def _flush(self) -> None:
        """A feed is followed just before its first articles are stored, so a fetch finds them."""
        feeds, entries, pruned, report = self._feeds, self._entries, self._pruned, self.report
        self._feeds, self._entries, self._pruned, self._origins, self._bytes = [], [], [], set(), 0
        if feeds:
            self._follow(feeds)
        if entries:
            with self._db.write() as tx:
                outcome = self._history.store(tx, entries)
            report.articles_added += outcome.added
            report.articles_existing += outcome.existing
            for reason, name in outcome.left:
                report.leave(reason, name)
        for url, of_feed in groupby(pruned, lambda one: one.feed):
            prints = [
                Fingerprint(one.identity, one.likeness, Traits(*one.traits)) for one in of_feed
            ]
            with self._db.write() as tx:
                self._history.store_pruned(tx, origin_of(url), prints)
        self._progress(report)

    def _follow(self, feeds: list[Listed | Rejected]) -> None:
        self._add_rules([one for one in feeds if isinstance(one, Listed)])
        self._feed_bytes = 0
        done = lists.follow(self._db, self._user_id, feeds, lambda: self._progress(self.report))
        self.report.feeds_added += done.added
        self.report.feeds_existing += done.existing
        self.report.feeds_completed += done.completed
        self.report.reject(done.rejected)
        for setting in done.left_behind:
            self.report.leave(setting.reason, urls.for_admins(setting.url))

    def _add_rules(self, coming: list[Listed]) -> None:
        """Before their feeds are followed, so that they meet the first articles too."""
        rules, self._rules = self._rules, []
        terms = account.feed_terms(self._db, self._user_id, coming) if rules else {}
        for rule in rules:
            if term := terms.get(rule.url):
                self._add_view(rule.view.model_copy(update={"query": f"{term} {rule.view.query}"}))
            else:
                self.report.leave(UNNAMED, rule.view.name, rule.view.query)

    def _add_view(self, view: records.View) -> None:
        try:
            self._view_ids[view.key], is_new = account.add_view(self._db, self._user_id, view)
        except UserError as error:
            self.report.leave(f"A view: {error}", view.name, view.query)
            return
        if is_new:
            name = inputs.shortened(view.name)
            public = " It is public, at a new address." if view.is_public else ""
            self.report.notes.append(f"Added the view “{name}”.{public}")

    def _add_other(self, record: records.Webhook | records.Digest | records.Preferences) -> None:
        db, user_id = self._db, self._user_id
        try:
            if isinstance(record, records.Preferences):
                account.set_preferences(db, user_id, record)
            elif isinstance(record, records.Digest):
                account.add_digest(db, user_id, record)
            else:
                view_id = None if record.view is None else self._view_ids.get(record.view)
                if account.add_webhook(db, user_id, record, view_id):
                    host = origin_of(record.url).title
                    self.report.notes.append(f"Added a webhook that posts to {host}.")
        except UserError as error:
            self.report.leave(f"A {record.type}: {error}")

    def _warn_of_pruning(self) -> None:
        article, mark, feed = tables.articles.c, tables.marks.c, tables.feeds.c
        with self._db.read() as tx:
            chosen = global_settings.load(tx)
            old = select(func.count()).join_from(tables.marks, tables.feeds)
            count = tx.value(
                old.join(tables.articles, mark.article_id == article.id).where(
                    mark.user_id == self._user_id,
                    tx.among(article.source_id, self._history.source_ids),
                    mark.timeline_at < tx.now - timedelta(days=chosen.prune_days),
                    mark.read | (not chosen.keep_unread_days),
                    ~marks.IS_KEPT,
                    feed.keep_days.is_distinct_from(0),
                )
            )
        if chosen.prune_days and count:
            self.report.notes.append(
                f"Tonight's pruning will remove up to {count:,} of these articles: they are over"
                f" {chosen.prune_days} days old, and have no star or tag. To prevent that, import"
                " again and keep the history (--keep-history)."
            )
