"""Writes a stream of records into an account, in short transactions. A second run adds nothing."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain, groupby

from sqlalchemy import func, select

from models.articles.identity.fingerprints import Fingerprint, Traits
from models.base import inputs, urls
from models.base.batches import grouped
from models.base.errors import BadInput, UserError
from models.base.records import AccountRecord
from models.database import Database, tables
from models.feature import Importing, features
from models.library.feeds import feeds as feed_rows
from models.library.feeds import folders
from models.sources import addresses
from models.system import events
from models.workflows.archive import places, records
from models.workflows.archive.entries import Entry
from models.workflows.archive.history import History
from models.workflows.archive.places import Origin
from models.workflows.archive.report import Report
from models.workflows.following import lists
from models.workflows.following.lists import Listed, Rejected

AT_ONCE, BYTES_AT_ONCE, FEEDS_AT_ONCE = 200, 2 * 2**20, 20
# Each feed in a transaction costs as much as several articles. So where a file mixes its feeds, so
# many articles wait, to be sorted by feed.
MOST_MIXED, MOST_MIXED_BYTES = 4000, 8 * 2**20
MOST_FEED_ROWS, FEED_BYTES_AT_ONCE = 100_000, 8 * 2**20
# Of the features' records, which wait for the end. Each takes a transaction then.
MOST_OF_A_KIND, MOST_WAITING_BYTES = 1000, 32 * 2**20
UNSURE_TAG = (
    "A label that may be a folder or a tag. To get the tags, import Inoreader's whole ZIP, which"
    " has the folders too."
)
Progress = Callable[[Report], object]


def origin_of(url: str | None, title: str | None = None, key: str | None = None) -> Origin:
    address = addresses.name_in(url or "")
    name = inputs.shortened(title) or (urls.host_of(address) if address else "Imported")
    return Origin(bytes.fromhex(key) if key else urls.key_of(address or name), address, name)


def _by_feed(entries: list[Entry]) -> Iterator[list[Entry]]:
    """Sort entries by feed, and cut them into parts for one transaction each."""
    part, origins, size = list[Entry](), set[Origin](), 0
    for entry in chain(*grouped((entry.origin, entry) for entry in entries).values()):
        is_one_feed_more = entry.origin not in origins and len(origins) >= FEEDS_AT_ONCE
        if part and (len(part) >= AT_ONCE or size >= BYTES_AT_ONCE or is_one_feed_more):
            yield part
            part, origins, size = [], set(), 0
        part.append(entry)
        origins.add(entry.origin)
        size += entry.size
    if part:
        yield part


class Writer:
    def __init__(self, db: Database, user_id: int, keeps_all: bool, progress: Progress) -> None:
        self.report = Report()
        self._db, self._user_id, self._progress = db, user_id, progress
        self._feeds: list[Listed | Rejected] = []
        self._waiting = defaultdict[type, list[AccountRecord]](list)
        self._entries: list[Entry] = []
        self._pruned: list[records.Pruned] = []
        self._seen: list[records.Seen] = []
        self._bytes = self._feed_rows = self._feed_bytes = self._waiting_bytes = 0
        self._origins: set[Origin] = set()
        self._listed_folders, self._followed = set[str](), set[str]()
        self._folder_names: set[str] | None = None  # set once tags have to be told from them
        with db.read() as tx:
            self._last_feed_before = tx.value(select(func.max(tables.feeds.c.id))) or 0
        self._history = History(user_id, keeps_all, self._last_feed_before)

    def write(self, stream: Iterable[records.Record | Entry]) -> Report:
        """Write the records, and return the report. If they break off, what came before is kept."""
        try:
            for record in stream:
                self._take(record)
        except UserError:
            self._finish()
            raise
        self._finish()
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
                self._feed_bytes += lists.size_of(row := self._feeds[-1])
                if isinstance(row, Listed) and len(self._listed_folders) < MOST_FEED_ROWS:
                    self._listed_folders.update(row.folders)
            case records.FoldersAmongTags():
                own = (folder.name for folder in folders.listed(self._db, self._user_id))
                self._followed = {feed.url for feed in feed_rows.every(self._db, self._user_id)}
                names = {*own, *self._listed_folders}
                self._folder_names = names.union(*map(folders.parts, names))
            case Entry():
                self._entries.append(self._without_folders(record))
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
            case AccountRecord():
                self._put_off(record)
        if self._is_full():
            self._flush()

    def _is_full(self) -> bool:
        others = len(self._pruned) + len(self._seen)
        if self._feed_bytes >= FEED_BYTES_AT_ONCE:
            return True
        if len(self._origins) < FEEDS_AT_ONCE:
            return len(self._entries) + others >= AT_ONCE or self._bytes >= BYTES_AT_ONCE
        is_only_articles = not (self._feeds or others)
        has_room = len(self._entries) < MOST_MIXED and self._bytes < MOST_MIXED_BYTES
        return not (is_only_articles and has_room)

    def _without_folders(self, entry: Entry) -> Entry:
        """Take folders out of an article's tags. Of an unknown feed, any tag may be one."""
        if (names := self._folder_names) is None:
            return entry
        if self._feed_rows or entry.origin.url in self._followed:
            return replace(entry, tags=[tag for tag in entry.tags if tag not in names])
        for tag in entry.tags:
            self.report.leave(UNSURE_TAG, tag)
        return replace(entry, tags=[])

    def _flush(self) -> None:
        """Store what waits. A feed is followed just before its articles, so a fetch finds them."""
        feeds, entries, pruned, report = self._feeds, self._entries, self._pruned, self.report
        self._feeds, self._entries, self._pruned, self._origins, self._bytes = [], [], [], set(), 0
        if feeds:
            self._follow(feeds)
        for part in _by_feed(entries):
            with self._db.write() as tx:
                outcome = self._history.store(tx, part)
            report.articles_added += outcome.added
            report.articles_existing += outcome.existing
            for reason, name in outcome.left:
                report.leave(reason, name)
            self._progress(report)
        for url, of_feed in groupby(pruned, lambda record: record.feed):
            prints = [
                Fingerprint(gone.identity, gone.likeness, Traits(*gone.traits)) for gone in of_feed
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
        if valid := [*filter(None, map(urls.if_valid, private))]:
            with self._db.write() as tx:  # a feed that the user had gets a private feed's articles
                tx.lock_rows(tables.users, [self._user_id])
                ids = feed_rows.followed(tx, self._user_id, valid, or_list_at_url=True).values()
                feed_rows.make_private(tx, self._user_id, ids)
        self.report.feeds_added += done.added
        self.report.feeds_existing += done.existing
        self.report.feeds_completed += done.completed
        self.report.reject(done.rejected)
        for setting in done.left_behind:
            self.report.leave(setting.reason, urls.for_admins(setting.url))

    def _put_off(self, record: AccountRecord) -> None:
        """Hold a feature's record until the end, so that no rule changes what the import brings."""
        alike, size = self._waiting[type(record)], len(record.model_dump_json())
        if len(alike) < MOST_OF_A_KIND and self._waiting_bytes + size <= MOST_WAITING_BYTES:
            alike.append(record)
            self._waiting_bytes += size
        else:
            reason = f"A {record.type}: The file has more of them than an account can have."
            self.report.leave(reason, *record.if_left)

    def _finish(self) -> None:
        self._flush()
        into = Importing(self._db, self._user_id, self._last_feed_before)
        for kind in filter(None, (feature.account_records for feature in features())):
            for record in self._waiting.pop(kind.model, ()):
                self._progress(self.report)
                try:
                    if note := kind.restore(into, record):
                        self.report.notes.append(note)
                except UserError as error:
                    self.report.leave(f"A {record.type}: {error}", *record.if_left)
