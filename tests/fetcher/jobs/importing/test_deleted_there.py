"""What Miniflux has seen and deleted, and its feed still lists, arrives read."""

from datetime import timedelta

import pytest

from fetcher.jobs.importing import cleaning, servers
from models.workflows import pruning
from models.workflows.archive import export, writer
from tests.support.loom import START
from tests.support.origin import item, rss
from tests.support.other_readers import LOGIN, PASSWORD

CHECKED = START - timedelta(days=3)
UNREAD = ["Dated just before the check", "Kept unread", "Published since", "Undated"]


def ago(days):
    return START - timedelta(days=days)


@pytest.fixture
def episodes(origin, miniflux):
    """A podcast's items, of which Miniflux still has two."""
    dates = {
        "Deleted": ago(300),
        "Kept unread": ago(200),
        "Kept read": ago(20),
        "Flushed": ago(10),
        "Dated just before the check": CHECKED - timedelta(hours=5),
        "Published since": ago(1),
        "Undated": None,
    }
    links = {title: f"{origin.url}/{n}" for n, title in enumerate(dates)}
    items = [item(title, link=links[title], date=date) for title, date in dates.items()]
    url = origin.put("/feed", rss(*items))
    miniflux.feed(url, checked_at=CHECKED.isoformat(), parsing_error_count=0)
    for title, status in (("Kept unread", "unread"), ("Kept read", "read")):
        miniflux.entry(title, links[title], dates[title], title, status=status)
    return items


def unread(user):
    titles = sorted(user.titles(read=False))
    assert sum(feed["unreadCount"] for feed in user.feeds()) == len(titles)
    return titles


@pytest.mark.parametrize("fetched_by", ["nobody", "reader", "other", "other, and pruned"])
def test_only_what_miniflux_deleted_arrives_read(
    bring, loom, admin, reader, other, origin, miniflux, episodes, fetched_by
):
    if fetched_by != "nobody":
        (reader if fetched_by == "reader" else other).add(f"{origin.url}/feed")
        loom.work()
    if "pruned" in fetched_by:
        admin.configure(keepPerFeed=0)
        other.mark(other.ids("Deleted"), read=True)
        loom.work(days=100)
        assert pruning.prune(loom.db)
    theirs = other.articles()
    bring(reader, miniflux.url)
    assert other.articles() == theirs
    loom.work(minutes=1)
    assert (unread(reader), len(reader.titles())) == (UNREAD, 7)

    origin.put("/feed", rss(item("From the vault", date=ago(400)), *episodes))
    loom.work(days=1)
    assert unread(reader) == sorted([*UNREAD, "From the vault"])


@pytest.mark.parametrize("records_before", [1, 2, 3])
def test_fetch_amid_the_import_changes_nothing(
    loom, reader, miniflux, episodes, monkeypatch, records_before
):
    def with_a_fetch(stream):
        for count, record in enumerate(stream, 1):
            yield record
            if count == records_before:
                loom.work()

    monkeypatch.setattr(writer, "AT_ONCE", 0)
    stream = cleaning.cleaned(servers.records_at(loom.db.settings, miniflux.url, LOGIN, PASSWORD))
    writer.Writer(loom.db, reader.id, False, lambda _: None).write(with_a_fetch(stream))
    assert (unread(reader), len(reader.titles())) == (UNREAD, 7)


@pytest.mark.parametrize("is_shared", [False, True])
def test_paused_feed_remembers_until_it_is_resumed_also_in_an_archive(
    bring, loom, reader, other, origin, miniflux, episodes, is_shared
):
    miniflux.feeds[0]["disabled"] = True
    if is_shared:
        other.add(f"{origin.url}/feed")
    bring(reader, miniflux.url)
    loom.work(days=2)
    moved = loom.user("moved@example.com")
    assert bring(moved, b"".join(export.packed(loom.db, reader.id))).left_behind == {}
    for user in (reader, moved):
        user.update(user.feeds()[0]["id"], paused=False)
        loom.work()
        assert unread(user) == UNREAD
    assert other.titles(read=True) == []


def test_article_that_had_left_the_feed_stays_unread(
    bring, loom, reader, origin, miniflux, episodes
):
    url = origin.put("/feed", rss(item("Before Miniflux followed it", date=ago(500))))
    loom.clock.advance(days=-30)
    reader.add(url)
    loom.work()
    origin.put("/feed", rss(*episodes))
    loom.work(days=30)
    bring(reader, miniflux.url)
    assert unread(reader) == ["Before Miniflux followed it", *UNREAD]


@pytest.mark.parametrize("kind", ["sqlite"])
@pytest.mark.parametrize(
    ("feed", "entries", "read"),
    [
        ({"parsing_error_count": 3}, "kept", ["Deleted", "Kept read"]),
        ({"etag_header": "1"}, "gone", ["Deleted", "Flushed", "Kept read", "Kept unread"]),
        ({}, "gone", []),  # as of a feed that Miniflux has never fetched
        ({}, "one unreadable", ["Kept read"]),
    ],
)
def test_proof_reaches_only_as_far_as_miniflux_surely_got(
    bring, loom, reader, miniflux, episodes, feed, entries, read
):
    miniflux.feeds[0] |= feed
    if entries == "gone":
        miniflux.entries.clear()
    elif entries == "one unreadable":
        del miniflux.entries[0]["title"]
    bring(reader, miniflux.url)
    loom.work()
    assert sorted(reader.titles(read=True)) == read
