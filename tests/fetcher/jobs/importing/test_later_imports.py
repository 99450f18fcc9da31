"""An import of feeds that are already followed."""

import pytest

from fetcher.jobs.importing.apis.miniflux import basic
from models.workflows.following import completing, lists
from tests.support.origin import rss

LOGIN = {"username": "me", "password": "secret"}


def listing(url, attributes=""):
    return f'<opml><body><outline xmlUrl="{url}" {attributes}/></body></opml>'.encode()


def settings(user):
    fields = "paused fullText intervalMinutes keepDays"
    return [
        tuple(feed.values()) for feed in user(f"{{ feeds {{ nodes {{ {fields} }} }} }}")["nodes"]
    ]


def test_live_account_completes_what_opml_brought(bring, loom, reader, origin, miniflux):
    def members_only(request):
        is_member = request.headers["Authorization"] == basic(*LOGIN.values())
        return (200, {}, rss("Tides")) if is_member else (401, {}, b"")

    miniflux.feed(url := origin.put("/club", members_only), user_agent="Old/1.0", **LOGIN)
    miniflux.feed(off := origin.put("/off", rss()), disabled=True, crawler=True)
    bring(reader, listing(url, 'text="Club" userAgent="Mine/2.0"'))
    bring(reader, listing(off, 'text="Off"'))
    loom.work()
    report = bring(reader, miniflux.url)
    loom.work()
    assert reader.titles() == ["Tides"]
    assert origin.seen[-1].headers["User-Agent"] == "Mine/2.0"
    assert settings(reader) == [(False, False, None, None), (True, True, None, None)]
    assert (report.feeds_existing, report.feeds_completed) == (2, 2)
    [(reason, left)] = report.left_behind.items()
    assert (reason, left.examples) == (completing.DIFFERS.format("password or headers"), [url])

    cursor = reader("{ changes { cursor } }")["cursor"]
    assert bring(reader, miniflux.url).feeds_completed == 0
    assert reader("{ changes { cursor } }")["cursor"] == cursor


def test_import_undoes_no_choice_that_was_made_since(bring, loom, reader, origin, miniflux):
    miniflux.feed(origin.put("/feed", rss()), disabled=True, crawler=True, **LOGIN)
    bring(reader, miniflux.url)
    for change in ({"paused": False}, {"fullText": False}, {"headers": []}):
        reader.update(reader.feeds()[0]["id"], **change)
    report = bring(reader, miniflux.url)
    loom.work()
    assert settings(reader) == [(False, False, None, None)]
    assert [request.headers["Authorization"] for request in origin.seen] == [None]
    assert (report.feeds_completed, len(report.left_behind)) == (0, 3)


def test_password_does_not_follow_a_feed_to_another_site(
    bring, loom, reader, origin, elsewhere, miniflux
):
    new_home = elsewhere.put("/feed", rss())
    feed_id = reader.add(url := origin.redirect("/feed", 301, new_home))
    loom.work()
    assert reader.feed(feed_id)["url"] == new_home
    miniflux.feed(url, **LOGIN)
    report = bring(reader, miniflux.url)
    assert (report.feeds_completed, list(report.left_behind)) == (0, [completing.MOVED])


@pytest.mark.parametrize(
    ("own", "offered", "result", "conflicts"),
    [
        ({}, {"interval_minutes": 30, "keep_days": 0}, (30, 0), 0),
        ({}, {"keep_days": 7}, (None, None), 1),
        ({"intervalMinutes": 60, "keepDays": 0}, {"interval_minutes": 30}, (60, 0), 1),
    ],
)
def test_feed_takes_no_number_that_replaces_its_own_or_costs_articles(
    loom, reader, own, offered, result, conflicts
):
    reader.update(reader.add("https://sea.example/"), **own)
    done = lists.follow(loom.db, reader.id, [lists.Listed(url="https://sea.example/", **offered)])
    assert (settings(reader)[0][2:], len(done.left_behind)) == (result, conflicts)
