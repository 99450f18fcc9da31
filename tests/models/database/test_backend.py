import fcntl
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta

import pytest
from sqlalchemy import insert, select, text, update
from sqlalchemy.exc import DBAPIError, IntegrityError

from models.base.paging import Window
from models.base.settings import Settings
from models.database import Database
from models.database.migration import ensure_migrated
from models.database.tables import feed_folders, global_settings, sources, users
from models.jobs import hosts
from models.library.feeds import feeds
from models.library.lists import articles
from models.library.lists.selection import ArticleFilter
from models.library.marks import marks
from models.sources.queue.tickets import Ticket
from models.workflows.following import feed_edits
from tests.support.loom import until
from tests.support.origin import rss

KEEP = select(global_settings.c.keep_per_feed)


def test_foreign_keys_are_enforced(loom):
    with pytest.raises(IntegrityError), loom.db.write() as tx:
        tx.run(insert(feed_folders).values(feed_id=7, user_id=7, name="Orphan"))


def test_reader_neither_waits_for_a_writer_nor_sees_what_is_rolled_back(loom):
    def kept():
        with loom.db.read() as tx:
            return tx.value(KEEP)

    def write_and_fail():
        with loom.db.write() as tx:
            tx.run(update(global_settings).values(keep_per_feed=99))
            assert (tx.value(KEEP), kept()) == (99, 10)
            raise KeyError

    with pytest.raises(KeyError):
        write_and_fail()
    assert kept() == 10


def test_writers_with_their_own_connections_take_turns(loom):
    def count_up(_):
        with closing(Database(loom.db.settings)) as db:
            for _ in range(20):
                with db.write() as tx:
                    tx.lock_name("counting")
                    tx.run(update(global_settings).values(keep_per_feed=tx.value(KEEP) + 1))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(count_up, range(4)))
    with loom.db.read() as tx:
        assert tx.value(KEEP) == 10 + 80


def test_counts_stay_true_while_users_and_the_worker_write_at_once(loom, reader, other, origin):
    def growing(_):
        return 200, {}, rss(*[f"Article {n}" for n in range(5 * len(origin.seen))])

    url = origin.put("/feed", growing)
    reader.add(url)
    loom.work()

    def fetch(_):
        for _ in range(4):
            loom.work(hours=1)

    def mark(db):
        for n in range(12):
            page = articles.page(db, reader.id, ArticleFilter(), Window(7))
            marks.set_marks(db, reader.id, [row.id for row in page.rows], n % 3 > 0, None)

    def come_and_go(db):
        for _ in range(4):
            feed_edits.remove(db, other.id, feed_edits.add(db, other.id, url).id)
        feed_edits.add(db, other.id, url)

    with closing(Database(loom.db.settings, loom.clock)) as web, ThreadPoolExecutor(4) as pool:
        for running in [pool.submit(job, web) for job in (fetch, mark, mark, come_and_go)]:
            running.result()
    assert len(reader.articles()) == len(other.articles()) == 5 * len(origin.seen)
    for user in (reader, other):
        [feed] = feeds.every(loom.db, user.id)
        assert feed.unread_count == len(user.articles(read=False))


@pytest.mark.parametrize("kind", ["sqlite"])
def test_new_sqlite_file_is_for_its_owner_alone(empty_database_url):
    with closing(Database(Settings(DATABASE_URL=empty_database_url))) as db:
        ensure_migrated(db)
        assert db.backend.path.stat().st_mode & 0o777 == 0o600


def test_snapshot_outlives_a_failed_read(loom):
    with loom.db.snapshot() as db:
        with pytest.raises(DBAPIError), db.read() as tx:
            tx.run(text("SELECT * FROM missing"))
        with db.read() as tx:
            assert tx.value(text("SELECT 1")) == 1
    assert loom.db.backend.readers.pool.checkedout() == 0


@pytest.mark.parametrize(
    "second",
    [
        lambda tx: tx.lock_rows(users, [1]),
        lambda tx: tx.lock_rows(sources, [9]),
        lambda tx: tx.lock_name("x"),
    ],
)
def test_locks_out_of_order_are_caught(loom, second):
    with loom.db.write() as tx:
        tx.lock_rows(users, [2])
        tx.lock_rows(users, [2, 3])
        with pytest.raises(AssertionError):
            second(tx)


def test_a_missing_lock_is_caught(loom):
    with loom.db.write() as tx, pytest.raises(AssertionError, match="has to lock queue"):
        hosts.postpone(tx, {"a.test": tx.now + timedelta(seconds=1)})


def test_rows_are_bound_by_name(loom):
    with loom.db.read() as tx:
        assert tx.first_as(Ticket, text("SELECT 0 AS other, 2 AS token, 1 AS source_id")) == (1, 2)


@pytest.mark.parametrize("kind", ["sqlite"])
def test_a_writer_that_waits_goes_before_one_that_comes_straight_back(loom):
    def write(name):
        with loom.db.write():
            order.append(name)

    def is_waiting():
        with open(f"{loom.db.backend.path}-next") as next_in_line:
            try:
                return fcntl.flock(next_in_line, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return True

    order = []
    with ThreadPoolExecutor(1) as thread:
        with loom.db.write():
            thread.submit(write, "waiting")
            until(is_waiting)
        write("back")
    assert order == ["waiting", "back"]
