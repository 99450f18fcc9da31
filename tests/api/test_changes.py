import random
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from models.system import change_log
from models.workflows import pruning
from tests.support.databases import KINDS
from tests.support.loom import START, ApiError, until
from tests.support.origin import item, rss

ARTICLE = "id guid title content imageUrl publishedAt read starred feed { id }"
FEED = "id url title siteUrl description folders paused intervalMinutes status error { code }"
CHANGES = f"""query($after: String, $first: Int! = 500) {{ changes(after: $after, first: $first) {{
    articles {{ {ARTICLE} }} removedArticleIds feeds {{ {FEED} }} removedFeedIds cursor hasMore
}} }}"""
OLD = START - timedelta(days=60)


def by_id(rows):
    return {row["id"]: row for row in rows}


def listing(client):
    feeds = client(f"{{ feeds(first: 200) {{ nodes {{ {FEED} }} }} }}")["nodes"]
    return by_id(feeds), by_id(client.articles(ARTICLE))


class Copy:
    """An offline client, as docs/live.md describes it."""

    def __init__(self, client):
        self.client = client
        self.cursor = client(CHANGES)["cursor"]
        self.feeds, self.articles = listing(client)

    def pull(self, first=500):
        page = self.client(CHANGES, after=self.cursor, first=first)
        for feed in page["feeds"]:
            if feed["id"] not in self.feeds:
                self.articles |= by_id(self.client.articles(ARTICLE, feedIds=[feed["id"]]))
        self.feeds |= by_id(page["feeds"])
        self.articles |= by_id(page["articles"])
        for gone in page["removedFeedIds"]:
            self.feeds.pop(gone, None)
        for gone in page["removedArticleIds"]:
            self.articles.pop(gone, None)
        self.cursor = page["cursor"]
        return page

    def assert_exact(self, first=500):
        while self.pull(first)["hasMore"]:
            pass
        assert (self.feeds, self.articles) == listing(self.client)


def summary(page):
    return (
        sorted(article["title"] for article in page["articles"]),
        len(page["removedArticleIds"]),
        len(page["feeds"]),
        len(page["removedFeedIds"]),
    )


def test_without_a_cursor_there_are_no_changes(loom, reader, origin):
    reader.add(origin.put("/feed", rss("a")))
    loom.work()
    page = reader(CHANGES)
    assert (summary(page), page["hasMore"]) == (([], 0, 0, 0), False)
    assert reader(CHANGES, after=page["cursor"]) == page


def test_each_kind_of_change_is_reported_once(loom, admin, reader, origin):
    copy = Copy(reader)
    feed_id = reader.add(origin.put("/feed", rss("a", "b", item("old", date=OLD))))
    assert summary(copy.pull()) == ([], 0, 1, 0)
    loom.work()
    assert summary(copy.pull()) == (["a", "b", "old"], 0, 1, 0)
    loom.work(hours=1)
    assert summary(copy.pull()) == ([], 0, 0, 0)

    origin.put("/feed", rss(item("a2", guid="a"), "b", item("old", date=OLD)))
    loom.work(hours=1)
    assert summary(copy.pull()) == (["a2"], 0, 0, 0)
    reader.mark(reader.ids("b"), starred=True)
    reader.mark(reader.ids("a2"), read=False)
    assert summary(copy.pull()) == (["b"], 0, 0, 0)
    admin.configure(keepPerFeed=2, keepUnreadDays=0)
    loom.prune(days=30)
    assert summary(copy.pull()) == ([], 1, 0, 0)

    origin.put("/feed", status=500)
    loom.work(hours=1)
    assert [feed["status"] for feed in copy.pull()["feeds"]] == ["FAILING"]
    reader.remove(feed_id)
    assert summary(copy.pull()) == (["b"], 1, 0, 1)
    copy.assert_exact()


def test_a_page_image_is_a_change(loom, reader, origin):
    loom.configure(og_images=True)
    copy = Copy(reader)

    def page(_):
        copy.pull()
        return 200, {}, b'<html><meta property="og:image" content="/a.png">'

    reader.add(origin.put("/feed", rss(item("a", link=origin.put("/a", page)))))
    until(lambda: loom.work() or reader.articles("imageUrl")[0]["imageUrl"])
    assert [article["imageUrl"] for article in copy.pull()["articles"]] == [f"{origin.url}/a.png"]


def test_other_users_changes_and_cursors_are_not_mine(loom, reader, other, origin):
    reader.add(origin.put("/feed", rss("a")))
    other.add(origin.url + "/feed")
    loom.work()
    copy = Copy(reader)
    other.mark(other.ids("a"), read=True)
    assert summary(copy.pull()) == ([], 0, 0, 0)
    assert other.error(CHANGES, after=copy.cursor).field == "after"


@pytest.mark.parametrize("first", [1, 7, 1000])
def test_pages_cut_through_long_transactions(loom, reader, origin, monkeypatch, first):
    monkeypatch.setattr(change_log, "ENTRIES_IN_A_ROW", 5)
    reader.add(origin.put("/feed", rss()))
    loom.work()
    copy = Copy(reader)
    origin.put("/feed", rss(*map(str, range(23))))
    loom.work(hours=1)
    sizes = [len((page := copy.pull(first))["articles"])]
    while page["hasMore"]:
        sizes.append(len((page := copy.pull(first))["articles"]))
    assert (sum(sizes), max(sizes), len(copy.articles)) == (23, min(first, 23), 23)


@pytest.mark.parametrize(
    ("arguments", "field"),
    [({"first": 0}, "first"), ({"first": 1001}, "first"), ({"after": "nonsense"}, "after")],
)
def test_bad_arguments(reader, arguments, field):
    error = reader.error(CHANGES, **arguments)
    assert (error.code, error.field) == ("BAD_INPUT", field)


def test_the_largest_page_fits_the_cost_limit_with_every_body(reader):
    query = CHANGES.replace("guid", "guid link author description html audioUrl createdAt")
    assert reader(query, first=1000)["hasMore"] is False


@pytest.mark.parametrize("bound", ["age", "length"])
def test_only_a_cursor_behind_the_log_must_resync(loom, reader, origin, monkeypatch, bound):
    behind = Copy(reader)
    feed_id = reader.add(origin.put("/feed", rss("a")))
    loom.work()
    idle = Copy(reader)
    if bound == "age":
        loom.clock.advance(days=31)
    else:
        monkeypatch.setattr(change_log, "KEEP_AT_MOST", 1)
    reader.update(feed_id, title="Mine")
    pruning.prune(loom.db)
    assert reader.error(CHANGES, after=behind.cursor).code == "RESYNC_REQUIRED"
    idle.assert_exact()


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind == "postgres"])
def test_a_transaction_that_commits_late_is_not_skipped(loom, reader):
    copy = Copy(reader)

    def quick():
        with loom.db.write() as tx:
            change_log.note_feeds(tx, reader.id, [2])

    with ThreadPoolExecutor() as threads, loom.db.backend.writing() as connection:
        slow = loom.db.backend.transaction(connection, loom.db.settings, loom.clock())
        change_log.note_feeds(slow, reader.id, [1])
        slow.write_deferred()
        started_later = threads.submit(quick)
        waiting = (
            "SELECT count(*) FROM pg_locks WHERE pg_backend_pid() = ANY(pg_blocking_pids(pid))"
        )
        until(lambda: started_later.done() or connection.exec_driver_sql(waiting).scalar())
        seen = copy.pull()["removedFeedIds"]
    assert sorted(seen + copy.pull()["removedFeedIds"]) == ["1", "2"]


@settings(max_examples=3, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(seed=st.integers())
def test_a_copy_kept_while_others_write_ends_exact(loom, admin, reader, other, origin, seed):
    admin.configure(keepPerFeed=2, keepUnreadDays=0)
    urls = [f"{origin.url}/{n}" for n in range(4)]
    origin.redirect("/3", 301, "/0")

    def publish(jitter):
        for n in range(3):
            items = [
                item(f"{k}.{jitter.randrange(2)}", guid=str(k), date=OLD + timedelta(days=k))
                for k in jitter.sample(range(40), 4)
            ]
            origin.put(
                f"/{n}", rss(*items, title=jitter.choice("AB")), jitter.choice([200] * 5 + [500])
            )
        loom.work(hours=1)
        if jitter.random() < 0.4:
            pruning.prune(loom.db)

    def act(jitter):
        client = jitter.choice([reader, reader, other])
        feed_id = jitter.choice([feed["id"] for feed in client.feeds()] or ["0"])
        ids = [one["id"] for one in client.articles("id") if jitter.random() < 0.3]
        action = jitter.choice(
            [
                lambda: client.add(jitter.choice(urls), folders=["f"]),
                lambda: client.add(jitter.choice(urls)),
                lambda: client.remove(feed_id),
                lambda: client.reset(feed_id),
                lambda: client.update(feed_id, url=jitter.choice(urls)),
                lambda: client.update(feed_id, title=jitter.choice([None, "t"]), folders=["g"]),
                lambda: client('mutation { renameFolder(name: "f", to: "g") { name } }'),
                lambda: client("mutation { markAllRead }"),
                lambda: client.mark(ids, read=jitter.random() < 0.5),
                lambda: client.mark(ids, starred=jitter.random() < 0.7),
            ]
        )
        try:
            action()
        except ApiError as error:
            if error.code not in ("CONFLICT", "NOT_FOUND"):
                raise

    done = threading.Event()

    def repeat(step, times, offset):
        jitter = random.Random(seed + offset)
        for _ in range(times):
            step(jitter)

    reader.add(urls[0] + f"?{seed}")
    copy = Copy(reader)
    with ThreadPoolExecutor() as threads:
        pulling = threads.submit(until, lambda: copy.pull(first=3) and done.wait(0.05), 120)
        writers = [(publish, 5, 0), (act, 15, 1), (act, 15, 2)]
        try:
            for writer in [threads.submit(repeat, *arguments) for arguments in writers]:
                writer.result()
        finally:
            done.set()
        pulling.result()
    copy.assert_exact(first=20)


def test_new_article_is_told_from_an_edited_or_marked_one(loom, reader, origin):
    def since(cursor):
        query = "query($c: String) { changes(after: $c) { articles { id } newArticleIds cursor } }"
        page = reader(query, c=cursor)
        return len(page["articles"]), page["newArticleIds"], page["cursor"]

    feed_id = reader.add(origin.put("/feed", rss("edited", "marked")))
    loom.work()
    *_, cursor = since(None)
    origin.put("/feed", rss("new", item("edited", text="Again"), "marked"))
    loom.work(hours=1)
    reader.mark(reader.ids("marked", "new"), starred=True)
    touched, new, cursor = since(cursor)
    assert (touched, new) == (3, reader.ids("new"))

    loom.user("other@example.com").add(f"{origin.url}/feed")
    reader.update(feed_id, paused=True)
    origin.put("/feed", rss("missed"))
    loom.work(hours=1)
    reader.mark(reader.ids("new"), read=True)
    reader.update(feed_id, paused=False)
    assert since(cursor)[:2] == (2, reader.ids("missed"))
