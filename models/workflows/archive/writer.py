"""Writes a stream of records into an account, in short transactions. A second run adds nothing."""

from collections.abc import Callable, Iterable
from itertools import groupby

from sqlalchemy import func, select

from models.articles.identity.fingerprints import Fingerprint, Traits
from models.base import inputs, urls
from models.base.errors import BadInput, Conflict, UserError
from models.database import Database, tables
from models.features.full_text import full_text
from models.features.views import views
from models.system import events
from models.workflows.archive import account, places, records
from models.workflows.archive.entries import Entry
from models.workflows.archive.history import History
from models.workflows.archive.places import Origin
from models.workflows.archive.report import Report
from models.workflows.following import lists
from models.workflows.following.lists import Listed, Rejected

AT_ONCE, BYTES_AT_ONCE, FEEDS_AT_ONCE = 200, 2 * 2**20, 20
MOST_FEED_ROWS, FEED_BYTES_AT_ONCE = 100_000, 8 * 2**20
# Of the views that wait for the end. Some may be there already, or be refused then.
MOST_VIEWS, MOST_VIEW_BYTES = 10 * views.MAX_VIEWS, 16 * 2**20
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
        self._feeds: list[Listed | Rejected] = []
        self._views: list[records.View | records.FeedRule] = []
        self._entries: list[Entry] = []
        self._pruned: list[records.Pruned] = []
        self._seen: list[records.Seen] = []
        self._bytes = self._feed_rows = self._feed_bytes = self._view_bytes = 0
        self._origins: set[Origin] = set()
        self._view_ids: dict[int | None, int] = {}
        with db.read() as tx:
            self._last_feed_before = tx.value(select(func.max(tables.feeds.c.id))) or 0
        self._history = History(user_id, keeps_all, self._last_feed_before)

    def write(self, stream: Iterable[records.Record | Entry]) -> Report:
        """If the stream breaks off, what came before is kept."""
        try:
            for record in stream:
                self._take(record)
        except UserError:
            self._add_views()
            raise
        self._add_views()
        if added := self.report.articles_added:
            with self._db.write() as tx:
                events.record(tx, "articles_imported", self._user_id, f"{added} articles")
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
            case records.Header():
                self._history.is_archive = True
            case records.Pruned():
                self._pruned.append(record)
            case records.Seen():
                self._seen.append(record)
            case records.Left():
                self.report.leave(record.reason, record.name, record.rule)
            case records.View() | records.FeedRule():
                self._put_off(record)
            case records.Webhook() | records.Digest() | records.Preferences():
                self._add_views()
                self._add_other(record)
        if (
            len(self._entries) + len(self._pruned) + len(self._seen) >= AT_ONCE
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
        while self._seen:
            seen = self._seen.pop()
            with self._db.write() as tx:
                places.note_seen(tx, self._user_id, origin_of(seen.feed), seen.before)
        self._progress(report)

    def _follow(self, feeds: list[Listed | Rejected]) -> None:
        self._feed_bytes = 0
        done = lists.follow(self._db, self._user_id, feeds, lambda: self._progress(self.report))
        private = [row.url for row in feeds if isinstance(row, Listed) and row.is_private]
        account.make_private(self._db, self._user_id, private)
        self.report.feeds_added += done.added
        self.report.feeds_existing += done.existing
        self.report.feeds_completed += done.completed
        self.report.reject(done.rejected)
        for setting in done.left_behind:
            self.report.leave(setting.reason, urls.for_admins(setting.url))

    def _put_off(self, record: records.View | records.FeedRule) -> None:
        """Views are added after the articles, so that no rule changes what the import brings."""
        view = record.view if isinstance(record, records.FeedRule) else record
        try:
            views.checked(account.definition_of(view))
            self._view_bytes += len(view.model_dump_json())
            if len(self._views) >= MOST_VIEWS or self._view_bytes > MOST_VIEW_BYTES:
                raise Conflict("The file has more views than an account can have.")
            self._views.append(record)
        except UserError as error:
            self.report.leave(f"A view: {error}", view.name, view.query)

    def _add_views(self) -> None:
        self._flush()
        waiting, self._views = self._views, []
        for record in waiting:
            self._progress(self.report)
            view = record.view if isinstance(record, records.FeedRule) else record
            try:
                if isinstance(record, records.FeedRule):
                    view = account.for_its_feed(self._db, self._user_id, record)
                self._add_view(view)
            except UserError as error:
                self.report.leave(f"A view: {error}", view.name, view.query)

    def _add_view(self, view: records.View) -> None:
        view_id, is_new = account.add_view(self._db, self._user_id, view)
        self._view_ids[view.key] = view_id
        if not is_new:
            return
        public = " It is public, at a new address." if view.is_public else ""
        self.report.notes.append(f"Added the view “{inputs.shortened(view.name)}”.{public}")
        if view.mark_read or view.star or view.add_tags:
            # What the new feeds have brought by themselves meanwhile has yet to meet the rule.
            mark = tables.marks.c
            is_fetched = (mark.feed_id > self._last_feed_before) & ~mark.is_history
            views.apply(self._db, self._user_id, view_id, is_fetched, ~full_text.AWAITS_RULES)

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
