import json
from datetime import timedelta

import pytest

from models.features.views import views
from models.features.webhooks.webhooks import VIEW_IS_GONE
from models.library.lists import unread_counts
from tests.support.loom import START
from tests.support.origin import item, rss

UPDATE = "mutation($id: ID!, $input: ViewInput!) { updateView(id: $id, input: $input) { query } }"
CREATE = "mutation($input: ViewInput!) { createView(input: $input) { id } }"
REMOVE = "mutation($id: ID!) { removeView(id: $id) }"
APPLY = "mutation($id: ID!) { applyView(id: $id) }"
HOOK = """mutation($url: String!, $view: ID) {
    addWebhook(url: $url, viewId: $view) { webhook { viewId } } }"""


def marks(client):
    found = client.articles("title read starred tags")
    return {one.pop("title"): tuple(one.values()) for one in found}


def counts(client, fold=None):
    query = "query($fold: Boolean) { views { unreadCount(fold: $fold) } }"
    return [one["unreadCount"] for one in client(query, fold=fold)]


def test_rules_act_in_order_on_their_owners_arrivals(loom, reader, other, origin):
    reader.view("football OR cricket", markRead=True, addTags=["Sport"])
    reader.view("tag:sport feed:harbour title:final", star=True, addTags=["sport", "big"])
    reader.view("is:unread", addTags=["new"])
    url = origin.put("/feed", rss("Football final", "Cricket", "Tides"))
    feed_id = reader.add(url)
    other.add(url)
    loom.work()
    assert marks(reader) == {
        "Football final": (True, True, ["big", "Sport"]),
        "Cricket": (True, False, ["Sport"]),
        "Tides": (False, False, ["new"]),
    }
    assert (reader.feed(feed_id)["unreadCount"], counts(reader)) == (1, [0, 0, 1])
    assert list(marks(other).values()) == [(False, False, [])] * 3


def test_rules_meet_a_backlog_and_what_a_pause_missed(loom, reader, other, origin):
    url = origin.put("/feed", rss("Football", "Tides"))
    other.add(url)
    loom.work()
    reader.view("football folder:Sport", markRead=True)
    feed_id = reader.add(url, folders=["Sport/Ball"])
    assert reader.titles(read=False) == ["Tides"]
    reader.update(feed_id, paused=True)
    origin.put("/feed", rss("More football", "Moon"))
    loom.work(hours=1)
    reader.update(feed_id, paused=False)
    assert reader.titles(read=False) == ["Moon", "Tides"]


def test_an_edit_does_not_undo_what_the_user_chose(loom, reader, origin):
    reader.view("football", markRead=True)
    reader.add(origin.put("/feed", rss(item("Football", text="One"))))
    loom.work()
    reader.mark(reader.ids("Football"), read=False)
    origin.put("/feed", rss(item("Football", text="Two")))
    loom.work(hours=1)
    assert reader.titles(read=False, query="two") == ["Football"]


def test_apply_acts_on_what_the_view_lists(loom, reader, origin, monkeypatch):
    monkeypatch.setattr(views, "ARTICLES_AT_ONCE", 1)
    reader.add(origin.put("/feed", rss("Rust", "Python", "Go")))
    loom.work()
    view_id = reader.view("(rust OR python) is:unread", markRead=True, star=True, addTags=["code"])
    assert (reader.titles(viewId=view_id), counts(reader)) == (["Rust", "Python"], [2])
    assert reader.titles(viewId=view_id, query="-rust") == ["Python"]
    assert [reader(APPLY, id=view_id) for _ in range(2)] == [2, 0]
    done = (True, True, ["code"])
    assert marks(reader) == {"Rust": done, "Python": done, "Go": (False, False, [])}


def test_anothers_view_is_not_found(reader, other, origin):
    view_id = reader.view("secret")
    listing = "query($id: ID) { articles(filter: {viewId: $id}) { totalCount } }"
    assert other.error(listing, id=view_id).code == "NOT_FOUND"
    assert other.error(HOOK, url=origin.url, view=view_id).code == "NOT_FOUND"


def test_changes_tell_of_views(reader, other):
    def changes(client, cursor=None):
        query = "query($c: String) { changes(after: $c) { cursor views { query } } }"
        return client(query, c=cursor)

    mine, theirs = changes(reader)["cursor"], changes(other)["cursor"]
    view_id = reader.view("one")
    reader(UPDATE, id=view_id, input={"name": "Two", "query": " two\n three "})
    assert (after := changes(reader, mine))["views"] == [{"query": "two three"}]
    assert changes(other, theirs)["views"] is changes(reader, after["cursor"])["views"] is None
    reader(REMOVE, id=view_id)
    assert changes(reader, after["cursor"])["views"] == []


def test_a_refused_view_is_not_kept(reader, monkeypatch):
    monkeypatch.setattr(views, "MAX_VIEWS", 2)
    monkeypatch.setattr(views, "MAX_TERMS", 4)

    def refusal(**given):
        error = reader.error(CREATE, input={"name": "A view", "query": "a", **given})
        return error.field or error.message

    reader.view("a b c")
    assert [refusal(query=typed) for typed in ("", "(a", "a\x00 OR")] == ["query"] * 3
    assert (refusal(name=" "), refusal(addTags=[*"abcdefghijk"])) == ("name", "addTags")
    assert "5 terms in all" in refusal(query="d e")
    reader.view("d")
    assert "can have 2 views" in refusal()
    assert len(counts(reader)) == 2


def test_views_follow_a_renamed_tag_or_folder(loom, reader, origin):
    reader.add(origin.put("/feed", rss("Tides")), folders=["Tech/Python"])
    reader.view('(folder:tech OR folder:Technology) -tag:"to do" tech', addTags=["To do"])
    reader.view("folder:Tech/Python", addTags=["To do"])
    loom.work()
    reader('mutation { renameTag(name: "to do", to: "Later on") { name } }')
    reader('mutation { renameFolder(name: "Tech", to: "Code", nested: true) { name } }')
    assert [tuple(one.values()) for one in reader("{ views { query addTags } }")] == [
        ('(folder:"Code" OR folder:Technology) -tag:"Later on" tech', ["Later on"]),
        ('folder:"Code/Python"', ["Later on"]),
    ]


def test_views_follow_a_feed_that_the_user_renames(loom, reader, origin):
    def after_renaming(title):
        reader.update(feed_id, title=title)
        return [one["query"] for one in reader("{ views { query } }")]

    feed_id = reader.add(origin.put("/feed", rss("Tides", title="Sea News")))
    reader.add(origin.put("/town", rss("Market", title="Town News")))
    loom.work()
    view_id = reader.view("-feed:sea")
    reader.view("feed:news OR feed:town")
    others = "feed:news OR feed:town"
    assert after_renaming("Sea Mail") == ["-feed:sea", others]
    assert after_renaming('The "Quay"') == ['-feed:"The Quay"', others]
    assert reader.titles(viewId=view_id) == ["Market"]
    assert after_renaming(None) == ['-feed:"Sea News"', others]
    assert after_renaming("Town News") == ['-feed:"Town News"', others]
    assert reader.titles(viewId=view_id) == ["Market"]


class TestAViewNamesAFeedByIdentity:
    @pytest.fixture
    def serve(self, loom, origin):
        def serve(path, title, *articles):
            url = origin.put(path, rss(*articles, title=title))
            loom.work(hours=1)
            return url

        return serve

    @pytest.mark.parametrize("is_made_first", [False, True])
    def test_its_rule_follows_a_new_title_and_spares_a_namesake(
        self, loom, reader, serve, is_made_first
    ):
        if is_made_first:
            reader.view("feed:News", markRead=True)
        reader.add(serve("/a", "News"))
        loom.work()
        if not is_made_first:
            reader.view("feed:News", markRead=True)
        reader.add(serve("/b", "News", "Namesake"))
        cursor = reader("{ changes { cursor } }")["cursor"]
        serve("/a", "The Bugle", "Muted")
        assert (reader.titles(read=True), reader.titles(read=False)) == (["Muted"], ["Namesake"])
        changed = reader("query($c: String) { changes(after: $c) { views { query } } }", c=cursor)
        assert (changed["views"], counts(reader)) == ([{"query": 'feed:"The Bugle"'}], [0])

    def test_a_host_that_stands_in_for_a_title_claims_no_name(self, loom, reader, serve):
        reader.view('feed:"127"', markRead=True)
        reader.add(serve("/a", "Gazette", "Tide"))
        loom.work()
        assert reader.titles(read=False) == ["Tide"]

    @pytest.mark.parametrize("typed", ["feed:Bugle tide", "feed:News tide"])
    def test_an_edit_keeps_the_feed_even_under_its_former_name(self, loom, reader, serve, typed):
        reader.add(serve("/a", "News", "Tide"))
        loom.work()
        view_id = reader.view("feed:News")
        serve("/a", "Bugle", "Tide")
        for path, title in (("/b", "Bugle"), ("/c", "Town News")):
            reader.add(serve(path, title, f"Tide in {path}"))
        loom.work()
        reader(UPDATE, id=view_id, input={"name": "Edited", "query": typed})
        assert reader.titles(viewId=view_id) == ["Tide"]

    def test_it_knows_a_feed_that_is_followed_again_or_merged(self, loom, reader, origin, serve):
        feed_id = reader.add(url := serve("/a", "News", "First"))
        loom.work()
        view_id = reader.view("feed:News")
        reader.remove(feed_id)
        reader.add(serve("/b", "News", "Namesake"))
        reader.add(url, title="Mine")
        reader.add(other_url := serve("/c", "Bugle", "Second"))
        loom.work()
        assert reader.titles(viewId=view_id) == ["First"]
        origin.redirect("/a", 301, other_url)
        loom.work(hours=1)
        assert sorted(reader.titles(viewId=view_id)) == ["First", "Second"]

    def test_a_name_with_a_star_takes_in_later_feeds_and_loses_none(self, loom, reader, serve):
        reader.add(serve("/a", "Clinic", "First"))
        view_id = reader.view("feed:clin*")
        reader.add(serve("/b", "Clinical Trials", "Second"))
        serve("/a", "Portal", "First")
        assert sorted(reader.titles(viewId=view_id)) == ["First", "Second"]


def test_a_view_narrows_a_webhook_which_is_off_once_it_goes(loom, reader, origin, elsewhere):
    view_id = reader.view("storm is:unread")
    reader.view("teacup", markRead=True)
    added = reader(HOOK, url=elsewhere.put("/hook"), view=view_id)
    assert added["webhook"]["viewId"] == view_id
    reader.add(origin.put("/feed", rss("Old storm")))
    loom.work()
    origin.put("/feed", rss("Storm warning", "Storm in a teacup", "Calm"))
    loom.work(hours=1)
    [post] = elsewhere.seen
    assert [one["title"] for one in json.loads(post.body)["data"]["articles"]] == ["Storm warning"]
    reader(REMOVE, id=view_id)
    [hook] = reader("{ webhooks { viewId enabled lastError } }")
    assert hook == {"viewId": None, "enabled": False, "lastError": VIEW_IS_GONE}


def test_a_view_narrows_a_digest(loom, reader, origin, elsewhere):
    reply = {"choices": [{"message": {"content": "A digest"}}]}
    elsewhere.put("/chat/completions", json.dumps(reply).encode())
    loom.configure(llm_url=elsewhere.url)
    reader.add(origin.put("/feed", rss("Storm warning", "Cricket")))
    loom.work()
    ask = "mutation($id: ID) { generateSummary(viewId: $id) { articleCount } }"
    assert "This view has no" in reader.error(ask, id=reader.view("hail")).message
    assert reader(ask, id=reader.view("storm")) == {"articleCount": 1}
    loom.work()
    assert [title in elsewhere.seen[0].body for title in (b"Storm", b"Cricket")] == [True, False]


@pytest.mark.parametrize("most_changes", [0, 100])
def test_remembered_counts_follow_every_change(
    loom, reader, other, origin, monkeypatch, most_changes
):
    monkeypatch.setattr(unread_counts, "LARGE_BACKLOG", 0)
    monkeypatch.setattr(unread_counts, "MOST_CHANGES", most_changes)
    queries = ("tide", "tag:x OR is:starred", "folder:Sea", "after:1d")
    ids, seen = [reader.view(query) for query in queries], []

    def check():
        for fold in (False, True):
            listed = [len(reader.titles(viewId=id_, read=False, fold=fold)) for id_ in ids]
            assert counts(reader, fold) == listed
            seen.append(tuple(listed))

    copy = item("Tide table", link="https://example.org/table", date=START - timedelta(hours=23.5))
    other.add(shared := origin.put("/shared", rss(copy, "Tide again")))
    feed_id = reader.add(origin.put("/feed", rss(copy, "Tide", "Moon")))
    for change in (
        loom.work,
        lambda: reader.add(shared),
        lambda: reader.tag(reader.ids("Moon"), add=["x"]),
        lambda: reader.mark(reader.ids("Tide"), read=True),
        lambda: reader.update(feed_id, folders=["Sea"]),
        lambda: origin.put("/feed", rss(item("Moon and tide", guid="Moon"), "Neap tide")),
        lambda: loom.work(minutes=45),
        lambda: reader.remove(feed_id),
    ):
        change()
        check()
    assert len(set(seen)) > 10


def test_a_mute_does_not_spread_to_the_feed_that_the_muted_one_merges_into(loom, reader, origin):
    for title in ("Gazette", "Sport"):
        reader.add(origin.put(f"/{title}", rss(f"Old {title}", title=title)))
    loom.work()
    reader.view("feed:Sport", markRead=True)
    origin.redirect("/Sport", 301, "/Gazette")
    loom.work(hours=1)
    origin.put("/Gazette", rss("Flood", "Old Gazette", title="Gazette"))
    loom.work(hours=2)
    assert (len(reader.feeds()), reader.titles(search="flood", read=False)) == (1, ["Flood"])
