import json
from datetime import timedelta

import pytest

from models.workflows.attempts import older_pages
from tests.support.loom import START
from tests.support.origin import item, rss
from tests.support.workers import claim_jobs

on_sqlite = pytest.mark.parametrize("kind", ["sqlite"])


def paged(*items, then=None, rel="next"):
    link = f'<link xmlns="http://www.w3.org/2005/Atom" rel="{rel}" href="{then}"/>'
    return rss(*items, extra=link if then else "")


def test_older_pages_come_once_and_change_nothing_known(loom, reader, origin, elsewhere):
    loom.configure(og_images=True)
    hook = "mutation($url: String!) { addWebhook(url: $url) { __typename } }"
    reader(hook, url=elsewhere.put("/hook"))
    origin.put("/2", paged(item("E, as it was", guid="E"), "D", "C", then="3", rel="prev-archive"))
    origin.put("/3", paged("C", "B", item("A", link=f"{origin.url}/a"), then="/feed"))
    feed_id = reader.add(origin.put("/feed", paged("F", "E", then="/2")), fullText=True)
    loom.work()
    assert (reader.titles(), elsewhere.seen) == (list("FEDCBA"), [])
    origin.put("/feed", paged("G", "F", "E", "D", then="/2"))
    loom.work(hours=1)
    assert (reader.titles(), reader.feed(feed_id)["unreadCount"]) == (list("GFEDCBA"), 7)
    assert [origin.paths.count(path) for path in ("/feed", "/2", "/3", "/a")] == [2, 1, 1, 0]
    assert len(elsewhere.seen) == 1


@on_sqlite
def test_json_feed_with_an_empty_first_page(loom, reader, origin):
    def feed(*names, **more):
        items = [{"id": name, "title": name} for name in names]
        return json.dumps({"version": "https://jsonfeed.org/version/1.1", "items": items, **more})

    origin.put("/2", feed("B", "A").encode())
    reader.add(origin.put("/feed", feed(next_url="/2").encode()))
    loom.work()
    origin.put("/feed", feed("C", "B").encode())
    loom.work(hours=1)
    assert reader.titles() == list("CBA")


@on_sqlite
@pytest.mark.parametrize(
    ("limits", "is_endless", "titles", "requests"),
    [
        ({"MAX_PAGES": 2}, True, "0a 0b 1a 1b 2a 2b", 3),
        ({"MAX_ARTICLES": 3}, True, "0a 0b 1a 1b 2a", 3),
        ({}, False, "0a 0b", 2),
    ],
)
def test_history_ends(loom, reader, origin, monkeypatch, limits, is_endless, titles, requests):
    def page(handler):
        number = int(handler.path.partition("?")[2] or 0)
        name = number if is_endless else 0
        return 200, {}, paged(f"{name}a", f"{name}b", then=f"/feed?{number + 1}")

    for name, value in limits.items():
        monkeypatch.setattr(older_pages, name, value)
    reader.add(origin.put("/feed", page))
    loom.work()
    assert (reader.titles(), len(origin.seen)) == (titles.split(), requests)


@on_sqlite
def test_spaced_pages_outlast_a_crash_and_failures(loom, clock, reader, origin):
    loom.configure(host_spacing_seconds=3)
    feed_id = reader.add(origin.put("/feed", paged("C", then="/2")), intervalMinutes=1440)
    loom.work()
    assert origin.paths == ["/feed"]
    clock.advance(seconds=3)
    assert [job.kind for job in claim_jobs(loom.db)] == ["older_page"]
    for status in (503, 429, 200, 200, 200):
        origin.put("/2", paged("B", then="/missing"), status)
        loom.work(minutes=61)
    assert origin.paths == ["/feed", "/2", "/2", "/2", "/missing"]
    assert (reader.titles(), reader.feed(feed_id)["status"]) == (["C", "B"], "OK")


@on_sqlite
def test_secrets_stay_in_the_feeds_origin(loom, reader, origin, elsewhere):
    origin.put("/2", paged("C", then=elsewhere.put("/3", paged("B", then=f"{origin.url}/4"))))
    origin.put("/4", paged("A"))
    url = origin.put("/feed", paged("D", then="/2")).replace("//", "//me:hush@")
    reader.add(url, headers=[{"name": "X-Key", "value": "k"}])
    loom.work()
    sent = {
        seen.path: sum(name in seen.headers for name in ("X-Key", "Authorization"))
        for seen in origin.seen + elsewhere.seen
    }
    assert sent == {"/feed": 2, "/2": 2, "/3": 0, "/4": 0}


@on_sqlite
def test_feeds_with_a_past_get_no_history(loom, reader, origin):
    origin.put("/2", paged("A"))
    feed_id = reader.add(origin.put("/feed", paged("B")))
    loom.work()
    origin.put("/feed", paged("C", "B", then="/2"))
    loom.work(hours=1)
    reader.update(feed_id, url=origin.put("/moved", paged("C", "B", then="/2")))
    loom.work(hours=1)
    assert (reader.titles(), "/2" in origin.paths) == (["C", "B"], False)


@on_sqlite
def test_older_page_revives_nothing_pruned(loom, admin, reader, origin):
    admin.configure(pruneDays=1, keepPerFeed=1, keepUnreadDays=1)
    dated = {name: item(name, date=START - timedelta(9 - n)) for n, name in enumerate("ABC")}
    origin.put("/2", status=503)
    reader.add(origin.put("/feed", paged(dated["C"], dated["B"], then="/2")))
    loom.work()
    assert loom.prune(hours=25) == 1
    origin.put("/2", paged(dated["B"], dated["A"]))
    loom.work()
    assert reader.titles() == ["C", "A"]
