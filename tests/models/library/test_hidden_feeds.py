"""A feed that is hidden from the list of all that is unread."""

import pytest

from tests.api.greader.protocol import ALL, READ, App
from tests.support.origin import item, rss

COUNTS = "{ me { unreadCount folded: unreadCount(fold: true) all: unreadCount(withHidden: true) } }"


@pytest.fixture
def loud(loom, reader, other, origin):
    story = item("Tide", link="http://dead.example/tide")
    url = origin.put("/loud", rss("Noise", story))
    feed_id = reader.add(url, folders=["Sea"], hideFromUnread=True)
    other.add(url)
    loom.work()
    reader.add(origin.put("/calm", rss("Calm", story)))
    loom.work(minutes=1)
    return feed_id


def test_only_the_list_of_all_unread_lacks_it(reader, other, loud):
    for fold in (False, True):
        assert sorted(reader.titles(read=False, fold=fold)) == ["Calm", "Tide"]
    assert reader(COUNTS) == {"unreadCount": 2, "folded": 2, "all": 4}
    noise = reader.ids("Noise")
    for scope in (
        {"feedIds": [loud]},
        {"underFolder": "Sea"},
        {"search": "noise"},
        {"viewId": reader.view("noise")},
        {"ids": noise},
        {"withHidden": True},
    ):
        assert "Noise" in reader.titles(read=False, **scope)
    assert reader.titles(ids=noise, withHidden=False) == []
    assert reader("{ folders { unreadCount } }") == [{"unreadCount": 2}]
    assert (len(other.titles(read=False)), other(COUNTS)["unreadCount"]) == (2, 2)


def test_marking_the_list_spares_it_and_clients_hear_when_it_is_shown(reader, loud):
    assert reader("mutation { markAllRead(filter: {read: false}) }") == 2
    cursor = reader("{ changes { cursor } }")["cursor"]
    reader.update(loud, hideFromUnread=False)
    changed = reader(
        "query($c: String) { changes(after: $c) { feeds { hideFromUnread } } }", c=cursor
    )
    assert changed["feeds"] == [{"hideFromUnread": False}]
    assert "Noise" in reader.titles(read=False)


def test_apps_get_its_articles_as_unread(loom, reader, loud):
    (app := App(loom)).log_in()
    counts = {row["id"]: row["count"] for row in app.json("unread-count")["unreadcounts"]}
    assert set(app.ids(f"feed/{loud}", xt=READ)) < set(unread := app.ids(ALL, xt=READ))
    assert len(unread) == counts[ALL]
