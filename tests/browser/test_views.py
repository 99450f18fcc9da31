from datetime import timedelta

import pytest
from playwright.sync_api import expect

from models.library.lists import articles, scanning
from tests.browser.visit import PHONE, search
from tests.support.loom import START
from tests.support.origin import item, rss

VIEWS = "{ views { name query markRead star addTags } }"


@pytest.fixture
def news(loom, reader, origin):
    """Three feeds carry "Storm". Calling it adds articles to the first."""
    own = {"Quay": ["Spring tide", "Football scores"], "Herald": ["Neap tide"], "Post": []}

    def put(name):
        storm = item("Storm", guid=name, link=f"{origin.url}/2026/storm-hits-the-coast")
        return origin.put(f"/{name}", rss(storm, *own[name], title=name))

    for name, folder in (("Quay", "Sea News/Local"), ("Herald", "Sea News"), ("Post", "Town")):
        reader.add(put(name), folders=[folder])
        loom.work(seconds=1)

    def publish(*titles):
        own["Quay"] += titles
        put("Quay")
        reader.refresh()
        loom.work(seconds=1)

    return publish


def counts(user, unread):
    for name, number in unread.items():
        place = user.sidebar.locator("a", has=user.page.get_by_text(name, exact=True))
        expect(place.locator(".count")).to_have_text(f"{number} unread" if number else "")


def test_save_a_search_mute_a_word_tag_an_article_and_see_a_story_once(visit, news, reader):
    user = visit(reader)
    expect(user.titles.filter(has_text="Storm")).to_have_count(3)

    search(user, "spring OR neap")
    user.press("Save as view")
    expect(user.dialog).to_contain_text("Matches 2 articles now")
    user.submit("Save", {"Name": "Tides"})
    expect(user.page.get_by_role("heading", level=1)).to_have_text("Tides")
    expect(user.titles).to_have_text(["Neap tide", "Spring tide"])
    counts(user, {"Tides": 2, "Unread": 6})
    user.follow("Unread")
    user.follow("Spring tide")
    user.follow("Tides")
    counts(user, {"Tides": 1, "Unread": 5})

    user.press("New view")
    user.field("Mark it read, to mute it").check()
    user.field("Also apply to what matches now").check()
    user.submit("Save", {"Name": "Sport", "Query": "football"})
    expect(user.notice).to_have_text("Applied to 1 article.")
    expect(user.titles).to_have_text(["Football scores"])
    news("More football", "High tide")

    user.follow("All articles")
    user.follow("Spring tide")
    user.keys("t", *"Later", "Enter")
    expect(user.article.get_by_role("link", name="Later")).to_be_visible()
    expect(user.page.locator(".row", has_text="Spring tide")).to_contain_text("Later")
    user.follow("Later 1 tagged")
    expect(user.titles).to_have_text(["Spring tide"])

    user.follow("Account")
    user.field("Show each story once").check()
    user.sees("Each story is shown once.")
    user.follow("Unread")
    expect(user.titles).to_have_text(["High tide", "Neap tide", "Storm"])
    user.sees("also in Herald and Post")
    counts(user, {"Unread": 3, "Tides": 1, "Sport": 0})


def test_counts_follow_a_story_before_and_after_the_server_hears(visit, news, reader):
    reader.fold_copies()
    reader.view("storm OR neap", name="Weather")
    reader.view("feed:Post", name="Posted")
    user = visit(reader, time_stands_still=True)
    user.press("Feeds in Town")
    before = {"Unread": 4, "Weather": 2, "Sea News": 4, "Town": 1, "Post": 1}
    after = {name: number - 1 for name, number in before.items()}
    counts(user, before | {"Posted": 1})
    user.follow("Weather")
    expect(user.titles).to_have_text(["Neap tide", "Storm"])

    user.follow("Storm")
    counts(user, after)
    user.article.get_by_role("link", name="Herald").click()
    expect(user.article.locator(".source")).to_have_text("Herald")
    counts(user, after)
    user.keys("m")
    counts(user, before)
    expect(user.page.locator(".row.read")).to_have_count(0)
    user.keys("m", "k")
    expect(user.article.get_by_role("heading")).to_have_text("Neap tide")
    user.keys("m")
    counts(user, after)

    def has_recounted():
        user.page.clock.run_for(3000)
        return user.sidebar.get_by_role("link", name="Posted", exact=True).count()

    user.until(has_recounted)
    counts(user, after)
    assert "Storm" not in reader.titles(read=False)


def test_view_from_a_bad_query_to_publishing_and_removal(visit, news, reader):
    visit.page.set_viewport_size(PHONE)
    user = visit(reader, "/#/read?folder=Sea+News")
    box = user.field("Search articles")
    for _ in range(2):
        search(user, "tide (spring")
        expect(box).to_have_accessible_description(
            "The query cannot be read at character 6: this bracket is never closed."
        )
        expect(box).to_be_focused()
    search(user, "spring OR storm")
    expect(user.titles).to_have_count(3)
    expect(box).to_have_accessible_description("")

    user.press("Save as view")
    expect(user.field("Query")).to_have_value('folder:"Sea News" ~(spring OR storm)')
    expect(user.dialog).to_contain_text("Matches 3 articles now")
    user.submit("Save", {"Name": "Sea", "Query": "is:wet"})
    user.sees_error("Query", "is: takes one of", kept="is:wet")
    user.submit("Save", {"Query": "spring"})
    expect(user.titles).to_have_text(["Spring tide"])

    user.choose("Edit this view")
    user.field("Star it").check()
    user.submit("Save", {"Query": "neap", "Give it a new tag": "Moon"})
    expect(user.titles).to_have_text(["Neap tide"])
    assert reader(VIEWS) == [
        {"name": "Sea", "query": "neap", "markRead": False, "star": True, "addTags": ["Moon"]}
    ]
    assert reader.titles(starred=True) == []

    address = user.page.url
    user.choose("Edit this view")
    user.page.get_by_text("Publish as a feed").click()
    user.press("Publish")
    feeds = [user.field(label).input_value() for label in ("Atom", "RSS", "JSON Feed")]
    assert all("Neap tide" in user.page.request.get(feed).text() for feed in feeds)
    user.press("Unpublish")
    user.press("Stop publishing")
    expect(user.page.get_by_role("button", name="Publish", exact=True)).to_be_focused()
    assert user.page.request.get(feeds[0]).status == 404
    user.press("Remove view")
    user.press("Remove")
    expect(user.titles).to_have_count(6)
    user.page.goto(address)
    user.sees("No such view")


def test_tags_are_changed_renamed_and_removed(visit, news, reader):
    neap = reader.ids("Neap tide")
    reader.tag(neap, add=["Moon", "Old"])
    user = visit(reader, "/#/read?tag=Moon&show=all")
    user.follow("Neap tide")
    user.press("Tag")
    reader.tag(neap, add=["Meanwhile"])
    expect(user.page.locator("article .tag")).to_have_count(3)
    user.field("Old").uncheck()
    user.submit("Save", {"New tag": "x" * 256})
    user.sees_error("New tag", "the limit is 255", kept="x" * 256)
    user.submit("Save", {"New tag": ""})
    expect(user.article.locator(".tag")).to_have_text(["Meanwhile", "Moon"])

    user.press("Edit this tag")
    user.submit("Rename", {"Name": "Luna"})
    expect(user.article.locator(".tag")).to_have_text(["Luna", "Meanwhile"])
    user.press("Edit this tag")
    user.press("Remove tag")
    user.press("Remove")
    expect(user.sidebar.get_by_role("link", name="tagged")).to_have_text(["Meanwhile1 tagged"])

    user.go("#/read?tag=meanwhile&show=all")
    expect(user.titles).to_have_text(["Neap tide"])
    reader.tag(neap, remove=["Meanwhile"])
    expect(user.page.locator(".banner")).to_contain_text("No such tag")
    expect(user.page.get_by_role("button", name="Mark all read")).to_be_disabled()
    expect(user.page.get_by_role("button", name="Edit this tag")).to_have_count(0)
    user.go("#/read?tag=Luna")
    expect(user.page.get_by_role("heading", name="No such tag")).to_be_visible()


def test_view_narrows_a_webhook_and_a_digest(visit, news, loom, reader, origin):
    view_id = reader.view("tide", name="Tides")
    user = visit(reader, "/#/digest")
    user.sees("No worker is running")
    user.page.get_by_role("combobox", name="View").select_option(label="Tides")
    user.until(lambda: len(reader("{ summaries { id } }")) == 2)
    loom.work()
    user.sees("Today in Tides")
    user.sees("2 articles in")

    hook = origin.put("/hook", b"")
    user.go("#/account?tab=webhooks")
    user.field("Only this view").select_option(label="Tides")
    user.submit("Add webhook", {"Address": hook})
    user.press("Close")
    user.sees("only Tides")
    news("High tide", "Fog")
    [post] = [seen.body.decode() for seen in origin.seen if seen.path == "/hook"]
    assert ("High tide" in post, "Fog" in post) == (True, False)

    user.press(f"Edit {hook}")
    chosen = user.dialog.get_by_label("Only this view")
    expect(chosen).to_have_value(view_id)
    chosen.select_option(label="All articles")
    user.press("Save")
    expect(user.dialog).to_have_count(0)
    assert reader("{ webhooks { viewId } }") == [{"viewId": None}]


def test_search_finds_other_forms_and_says_where_a_pattern_stopped(
    visit, loom, origin, reader, monkeypatch
):
    monkeypatch.setattr(articles, "MOST_SCANNED", 1)
    monkeypatch.setattr(articles, "SCANNED_AT_ONCE", 1)
    old = item("A tariff", date=START - timedelta(days=9))
    reader.add(origin.put("/feed", rss(*(f"Tide {n}" for n in range(60)), old)))
    loom.work()
    monkeypatch.setattr(scanning, "MOST_BODIES", 5)
    reader.view("/tide/", name="Tides")
    user = visit(reader)
    counts(user, {"Tides": "5+"})
    search(user, "tariffs")
    expect(user.titles).to_have_text(["A tariff"])
    search(user, '"tariffs"')
    expect(user.titles).to_have_count(0)
    search(user, "title:/rif+$/")
    expect(user.page.get_by_text("The pattern has been tried as far as")).to_be_visible()
    user.press("Search further")
    expect(user.titles).to_have_text(["A tariff"])
