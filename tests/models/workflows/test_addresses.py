"""A feed's address changes, by its user's hand or by a redirect."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from models.database.tables import articles, sources
from models.workflows import pruning
from tests.support.loom import START, ApiError
from tests.support.origin import item, rss

PAGE = b'<html><link rel="alternate" type="application/rss+xml" href="/feed"></html>'


def post(title, site="old", days=1):
    link = f"https://{site}.test/{title}"
    return item(title, guid=link, link=link, text=f"On {title}", date=START - timedelta(days=days))


def state(user):
    """Also checks the unread count against the list."""
    found = user.articles("title read starred")
    assert user("{ me { unreadCount } }")["unreadCount"] == len(user.titles(read=False))
    return sorted(one["title"] + "+" * one["read"] + "*" * one["starred"] for one in found)


@pytest.mark.parametrize("is_shared", [False, True])
def test_typo_that_is_put_right_changes_nothing(loom, admin, reader, other, origin, is_shared):
    admin.configure(keepPerFeed=2)
    url = origin.put("/feed", rss(post("a"), post("b"), post("pruned", days=50)))
    feed_id = reader.add(url)
    loom.work()
    reader.mark(reader.ids("a", "pruned"), read=True)
    assert loom.prune(days=31) == 1
    if is_shared:
        other.add(url)
    before = reader.articles()
    reader.update(feed_id, url=url + "x")
    origin.put("/feed", rss(post("b"), post("pruned", days=50), post("meanwhile")))
    loom.work(days=1)
    pruning.prune(loom.db)
    assert reader.articles() == before
    reader.update(feed_id, url=url)
    loom.work()
    assert state(reader) == ["a+", "b", "meanwhile"]


@pytest.mark.parametrize("is_followed", [False, True])
@pytest.mark.parametrize("site", ["old", "new"])
def test_new_address_repeats_nothing(loom, admin, reader, other, origin, site, is_followed):
    admin.configure(keepPerFeed=0)
    feed_id = reader.add(origin.put("/old", rss(post("a"), post("private"), post("b", days=50))))
    new = origin.put("/new", rss(post("c", site), post("a", site), post("b", site, days=50)))
    if is_followed:
        other.add(new)
    loom.work()
    reader.mark(reader.ids("a", "b"), read=True)
    reader.mark(reader.ids("a"), starred=True)
    loom.prune(days=31)
    reader.update(feed_id, url=new)
    loom.work()
    assert state(reader) == ["a+*", "c", "private"]
    admin.add(new)
    assert state(admin) == ["a", "b", "c"]

    reader.remove(feed_id)
    reader.add(new)
    assert state(reader) == ["a+*", "b", "c"]


@pytest.mark.parametrize("by", ["user", "redirect"])
def test_a_new_site_may_change_all_but_titles_and_dates(loom, reader, origin, by):
    def posts(site, footer, *titles):
        dated = {"a": 3, "b": 2, "c": 1, "Twice": 5}
        return [
            item(
                title,
                guid=(link := f"https://{site}.test/{n}"),
                link=link,
                text=f"On {title}, part {n if title == 'Twice' else 1}. {footer}",
                date=START - timedelta(days=dated[title]),
            )
            for n, title in enumerate(titles)
        ]

    feed_id = reader.add(origin.put("/old", rss(*posts("old", "", "b", "a", "Twice"))))
    loom.work()
    reader("mutation { markAllRead }")
    new = origin.put("/new", rss(*posts("new", "Join us.", "c", "b", "a", "Twice", "Twice")))
    if by == "user":
        assert reader.update(feed_id, url=new)["title"] == "Harbour Notes"
        assert [feed["id"] for feed in reader.feeds(search="harbour")] == [feed_id]
    else:
        origin.redirect("/old", 301, new)
    loom.work(hours=1)
    # Two new articles with one title and date: nothing tells which of them was read.
    assert state(reader) == ["Twice", "Twice", "Twice+", "a+", "b+", "c"]


def test_a_paused_feed_is_merged_when_its_address_is_changed(loom, reader, origin):
    kept = reader.add(url := origin.put("/feed", rss("a")))
    paused = reader.add(origin.put("/other", rss("b")))
    loom.work()
    reader.update(paused, paused=True)
    reader.update(paused, url=origin.redirect("/alias", 301, url))
    loom.work(seconds=1)
    assert [(feed["id"], feed["paused"]) for feed in reader.feeds()] == [(kept, False)]
    assert state(reader) == ["a", "b"]


def test_a_paused_feed_tries_a_new_address_once_and_gets_nothing(loom, reader, origin):
    loom.configure(host_spacing_seconds=3)
    feed_id = reader.add(origin.put("/old", rss("a")))
    loom.work()
    reader.update(feed_id, paused=True, url=origin.put("/new", rss("b")))
    for _ in range(2):
        loom.work(days=1)
    assert (origin.paths.count("/new"), state(reader)) == (1, ["a"])
    reader.update(feed_id, paused=False)
    assert state(reader) == ["a", "b"]


def test_two_sites_that_both_count_from_one_lose_nothing(loom, reader, origin):
    feed_id = reader.add(origin.put("/old", rss(item("Tides", guid="1", text="More", date=START))))
    loom.work()
    reader.update(
        feed_id,
        url=origin.put(
            "/new", rss(item("Stars", guid="1", text="More", date=START - timedelta(1)))
        ),
    )
    loom.work()
    assert state(reader) == ["Stars", "Tides"]


@pytest.mark.parametrize("removed", [0, 1])
def test_old_address_may_be_followed_beside_the_new(loom, reader, origin, removed):
    old = origin.put("/old", rss("a"))
    both = [reader.add(old)]
    loom.work()
    reader.mark(reader.ids("a"), read=True)
    reader.update(both[0], url=origin.put("/new", rss("b", "a")))
    loom.work()
    origin.put("/old", rss("c", "a"))
    both.append(reader.add(old))
    loom.work()
    assert state(reader) == ["a+", "b", "c"]
    reader.remove(both[removed])
    assert state(reader) == ["a+", "cb"[removed]]


@pytest.mark.parametrize("is_followed", [False, True])
def test_paused_feed_that_moves_gets_all_that_it_missed_once(
    loom, reader, other, admin, origin, is_followed
):
    feed_id = reader.add(old := origin.put("/old", rss("1")))
    other.add(old)
    loom.work()
    reader.update(feed_id, paused=True)
    origin.put("/old", rss("3", "2", "1"))
    new = origin.put("/new", rss("4", "3"))
    if is_followed:
        admin.add(new)
    loom.work(hours=1)
    reader.update(feed_id, url=new)
    reader.update(feed_id, paused=False)
    loom.work()
    assert state(reader) == ["1", "2", "3", "4"]


def test_star_rejoins_a_feed_that_is_added_by_its_first_address(loom, reader, origin):
    feed_id = reader.add(old := origin.put("/old", rss("a")))
    loom.work()
    reader.mark(reader.ids("a"), read=True, starred=True)
    origin.redirect("/old", 301, origin.put("/new", rss("b", "a")))
    loom.work(hours=1)
    reader.remove(feed_id)
    reader.add(old)
    loom.work()
    assert state(reader) == ["a+*", "b"]


def test_star_that_is_dropped_and_restored_around_following_again_stays_read(loom, reader, origin):
    feed_id = reader.add(url := origin.put("/feed", rss("a")))
    loom.work()
    reader.mark(ids := reader.ids("a"), read=True, starred=True)
    reader.remove(feed_id)
    reader.mark(ids, starred=False)
    reader.add(url)
    reader.mark(ids, starred=True)
    assert state(reader) == ["a+*"]


def test_merge_brings_no_pruned_article_back_unread(loom, admin, reader, origin):
    admin.configure(keepPerFeed=0)
    reader.add(origin.put("/old", rss(post("a", days=50))))
    loom.work()
    reader.mark(reader.ids("a"), read=True)
    pruning.prune(loom.db)
    reader.add(new := origin.put("/new", rss(post("a", days=50))))
    loom.work()
    origin.redirect("/old", 301, new)
    loom.work(hours=1)
    assert (len(reader.feeds()), state(reader)) == (1, ["a+"])


@pytest.mark.parametrize("at_once", [False, True])
def test_three_addresses_of_one_feed_make_one(loom, admin, reader, other, origin, at_once):
    url = origin.put("/feed", rss("a", "b"))
    ways = [origin.put("/", PAGE), origin.put("/post", PAGE), origin.redirect("/rss", 301, url)]
    for n, way in enumerate(ways):
        reader.add(way, folders=[str(n)])
        if not at_once:
            loom.work()
    other.add(ways[1])
    loom.work()
    assert [(feed["url"], feed["folders"]) for feed in reader.feeds()] == [(url, ["0", "1", "2"])]
    assert state(reader) == state(other) == ["a", "b"]
    assert admin("{ sources { totalCount } }")["totalCount"] == 1


def test_feed_that_moves_onto_another_is_merged_with_its_marks(loom, reader, other, origin):
    old, new = origin.put("/old", rss("a", "b", "only old")), origin.put("/new", rss("a", "b"))
    moving, kept = reader.add(old, title="Mine"), reader.add(new)
    other.add(old)
    loom.work()
    hook = "mutation($u: String!, $f: [ID!]) { addWebhook(url: $u, feedIds: $f) { secret } }"
    reader(hook, u=origin.put("/hook"), f=[moving])
    for feed_id, mark in ((moving, "starred"), (kept, "read")):
        [found] = reader.articles("id", feedIds=[feed_id], search="a")
        reader.mark([found["id"]], **{mark: True})
    origin.redirect("/old", 301, new)
    origin.put("/new", rss("c", "a", "b"))
    loom.work(hours=1)
    assert [(feed["id"], feed["title"]) for feed in reader.feeds()] == [(kept, "Mine")]
    assert state(reader) == ["a+*", "b", "c", "only old"]
    assert state(other) == ["a", "b", "c", "only old"]
    assert reader("{ webhooks { feedIds } }") == [{"feedIds": [kept]}]


@pytest.mark.parametrize("way", ["update", "add"])
def test_redirect_that_is_taken_back(loom, reader, other, origin, way):
    feed_id = reader.add(url := origin.put("/blog", rss("a")))
    loom.work()
    reader.mark(reader.ids("a"), read=True)
    origin.redirect("/blog", 301, origin.put("/tmp", rss("b", "a")))
    loom.work(hours=1)
    with pytest.raises(ApiError, match="has moved since"):
        reader.add(url)
    origin.put("/tmp", status=404)
    origin.put("/blog", rss("c", "b", "a"))
    loom.work(hours=1)
    other.add(url)
    if way == "add":
        assert reader.add(url) == feed_id
    else:
        reader.update(feed_id, url=url)
    loom.work()
    assert (state(reader), state(other)) == (["a+", "b", "c"], ["a", "b", "c"])


def test_what_a_cookie_unlocked_is_not_shared(loom, reader, other, origin):
    url = origin.put("/feed", lambda got: (200, {}, rss(got.headers["Cookie"] or "public")))
    reader.add(origin.redirect("/login", 301, url, {"Set-Cookie": "who=reader"}))
    loom.work()
    other.add(url)
    loom.work()
    assert (reader.titles(), other.titles()) == (["who=reader"], ["public"])


def test_deleting_the_account_leaves_nothing_of_former_addresses(loom, admin, reader, origin):
    feed_id = reader.add(origin.put("/old", rss("a")))
    loom.work()
    reader.update(feed_id, url=origin.put("/new", rss("b")))
    loom.work()
    admin("mutation($id: ID!) { deleteUser(id: $id) }", id=reader.id)
    with loom.db.read() as tx:
        assert (tx.count(sources), tx.count(articles)) == (0, 0)


@pytest.mark.parametrize("kind", ["postgres"])
def test_moving_beside_another_users_refresh_never_deadlocks(loom, reader, other, origin):
    addresses = [origin.put(f"/{n}", rss()) for n in range(2)]
    for url in addresses:
        other.add(url)
    feed_id = reader.add(addresses[0])
    with ThreadPoolExecutor(1) as thread:
        refreshes = [thread.submit(other.refresh) for _ in range(120)]
        for n in range(1, 41):
            assert reader.update(feed_id, url=addresses[n % 2])["url"] == addresses[n % 2]
    assert {one.result() for one in refreshes} == {2}
