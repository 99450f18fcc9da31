"""What the editor saves and publishes is what its user has seen."""

import pytest
from playwright.sync_api import expect

from tests.browser.visit import search
from tests.support.origin import rss

UPDATE = "mutation($id: ID!, $input: ViewInput!) { updateView(id: $id, input: $input) { id } }"
PUBLISH = "mutation($id: ID!) { publishView(id: $id, published: true) { id } }"


@pytest.fixture
def feeds(loom, reader, origin):
    ids = {
        name: reader.add(origin.put(f"/{name}", rss(*titles, title=name)), folders=[folder])
        for name, folder, titles in [
            ("Quay", "Sea", ["Spring tide", "Fog"]),
            ("Post", "Town", ["Neap tide", "Fog in town"]),
        ]
    }
    loom.work()
    return ids


def saved(reader):
    [view] = reader("{ views { name query star addTags publicUrl } }")
    return view


def editing(visit, reader, view_id):
    user = visit(reader, f"/#/read?view={view_id}")
    user.press("Edit this view")
    expect(user.dialog).to_contain_text("Matches")
    return user


def change_elsewhere(reader, view_id, query, **more):
    reader(UPDATE, id=view_id, input={"name": "A view", "query": query, **more})


def published_titles(user):
    address = user.field("JSON Feed").input_value()
    return sorted(entry["title"] for entry in user.page.request.get(address).json()["items"])


def test_untouched_fields_keep_what_was_saved_elsewhere(visit, feeds, reader):
    view_id = reader.view("tide", addTags=["Old", "Kept"])
    user = editing(visit, reader, view_id)
    change_elsewhere(reader, view_id, "fog", star=True, addTags=["Old", "Kept", "Theirs"])

    user.field("Old").uncheck()
    user.submit("Save", {"Name": "Mist", "Give it a new tag": "Mine"})

    expect(user.dialog).to_have_count(0)
    view = saved(reader)
    assert (view["name"], view["query"], view["star"]) == ("Mist", "fog", True)
    assert sorted(view["addTags"]) == ["Kept", "Mine", "Theirs"]


def test_untouched_query_follows_a_retitled_feed(visit, feeds, reader):
    user = editing(visit, reader, reader.view("feed:Quay"))
    reader.update(feeds["Quay"], title="Pier")
    user.submit("Save", {"Name": "Harbour"})
    expect(user.dialog).to_have_count(0)
    assert saved(reader)["query"] == 'feed:"Pier"'


def test_query_that_was_changed_in_both_places_is_shown_first(visit, feeds, reader):
    view_id = reader.view("tide")
    user = editing(visit, reader, view_id)
    change_elsewhere(reader, view_id, "fog")

    user.submit("Save", {"Query": "neap"})
    user.sees_error("Query", "was changed to “fog” elsewhere", kept="neap")
    assert saved(reader)["query"] == "fog"
    user.press("Save")

    expect(user.titles).to_have_text(["Neap tide"])


def test_new_query_of_a_view_that_was_published_meanwhile_waits(visit, feeds, reader):
    view_id = reader.view("tide")
    user = editing(visit, reader, view_id)
    reader(PUBLISH, id=view_id)
    user.submit("Save", {"Query": "fog"})
    user.sees_error("Query", "the view was published elsewhere", kept="fog")
    assert published_titles(user) == ["Neap tide", "Spring tide"]


def test_publishing_saves_the_query_on_show_and_tells_what_stays_private(visit, feeds, reader):
    reader.update(feeds["Post"], isPrivate=True)
    user = editing(visit, reader, reader.view("tide", name="Shared"))
    user.page.get_by_text("Publish as a feed").click()
    user.submit("Save and publish", {"Query": "fog ("})
    user.sees_error("Query", "cannot be read", kept="fog (")
    assert saved(reader)["publicUrl"] is None

    user.submit("Save and publish", {"Query": "fog"})

    assert published_titles(user) == ["Fog"]
    expect(user.dialog).to_contain_text("Matches 2 articles now · 1 private, never published")
    expect(user.dialog.locator("li:has(.sign-private)")).to_contain_text(["Fog in town"])
    user.press("Cancel")
    expect(user.sidebar.get_by_role("link", name="Shared published")).to_be_visible()


@pytest.mark.parametrize("button", ["Publish", "Save"])
def test_newer_query_is_shown_before_it_is_published_or_applied(visit, feeds, reader, button):
    view_id = reader.view("spring", star=True)
    user = editing(visit, reader, view_id)
    user.page.get_by_text("Publish as a feed").click()
    user.field("Also apply to what matches now").check()
    change_elsewhere(reader, view_id, "fog", star=True)

    user.press(button)

    user.sees_error("Query", "was changed elsewhere", kept="fog")
    expect(user.dialog).to_contain_text("Fog in town")
    assert (saved(reader)["publicUrl"], reader.titles(starred=True)) == (None, [])
    user.press(button)
    user.until(lambda: saved(reader)["publicUrl"] or reader.titles(starred=True))


def test_owner_sees_that_a_public_feed_is_not_served(visit, feeds, reader):
    view_id = reader.view("-feed:Post", name="Shared")
    reader(PUBLISH, id=view_id)
    user = visit(reader, f"/#/read?view={view_id}")
    expect(user.sidebar.get_by_role("link", name="Shared published")).to_be_visible()

    reader.remove(feeds["Post"])

    expect(user.sidebar.get_by_role("link", name="published, but not served")).to_be_visible()
    expect(user.page.locator(".banner")).to_contain_text("It leaves out the feed “Post”")
    user.press("Edit this view")
    expect(user.dialog).to_contain_text("It leaves out the feed “Post”")


def test_mark_all_read_spares_what_a_newer_query_matches(visit, feeds, reader):
    view_id = reader.view("spring")
    user = visit(reader, f"/#/read?view={view_id}")
    expect(user.titles).to_have_text(["Spring tide"])
    change_elsewhere(reader, view_id, "neap")
    user.press("Mark all read")
    expect(user.titles).to_have_text(["Neap tide"])
    assert reader.titles(read=True) == []


def test_search_is_saved_within_its_folder_in_every_spelling_of_or(visit, feeds, reader):
    user = visit(reader, "/#/read?folder=Sea")
    for either in ("OR", "|", "||", "｜", "ＯＲ"):
        search(user, f"spring {either} fog")
        user.press("Save as view")
        expect(user.field("Query")).to_have_value(f"folder:Sea ~(spring {either} fog)")
        expect(user.dialog).to_contain_text("Matches 2 articles now")
        user.press("Cancel")

    user.field("Search articles").fill("spring) OR (fog")
    user.press("Save as view")
    expect(user.notice).to_contain_text("this bracket was never opened")
    expect(user.dialog).to_have_count(0)


@pytest.mark.parametrize(("scope", "title"), [("feed", "Quay"), ("view", "Quay"), ("feed", "Qu*")])
def test_search_is_saved_without_a_namesake_of_its_feed(visit, feeds, reader, scope, title):
    scopes = {"feed": feeds["Quay"], "view": reader.view("feed:Quay | feed:Nothing")}
    reader.update(feeds["Quay"], title=title)
    reader.update(feeds["Post"], title="Quay")
    user = visit(reader, f"/#/read?{scope}={scopes[scope]}")
    expect(user.page.get_by_role("heading", level=1)).to_have_text(
        title if scope == "feed" else "A view"
    )
    search(user, "tide")
    user.press("Save as view")
    expect(user.dialog).to_contain_text("Matches 1 article now")
    user.submit("Save", {"Name": "Tides"})

    expect(user.page.get_by_role("heading", level=1)).to_have_text("Tides")
    expect(user.titles).to_have_text(["Spring tide"])
    user.press("Edit this view")
    expect(user.dialog).to_contain_text("Matches 1 article now")


def test_folder_that_a_query_cannot_tell_from_another_is_not_saved(visit, feeds, reader):
    reader.update(feeds["Post"], folders=["sea"])
    user = visit(reader, "/#/read?folder=Sea&q=tide")
    expect(user.page.get_by_role("button", name="Edit this folder")).to_be_visible()
    user.press("Save as view")
    expect(user.notice).to_contain_text("A query cannot tell Sea from sea.")
