from playwright.sync_api import expect

from api.credentials import COOKIE
from tests.support.loom import PASSWORD
from tests.support.origin import item, rss


def test_from_sign_in_to_a_digest(visit, loom, reader, origin, model):
    harbour = rss(item("Tides", text="Mind the spring tide."), item("Nets", text="Tar and tea."))
    user = visit()
    user.submit("Sign in", {"E-mail": "reader@example.com"})
    user.sees_error("Password", "is missing", kept="")
    assert not any("login" in query for query in user.queries)
    user.submit("Sign in", {"Password": "a wrong one"})
    user.sees_error("Password", "is wrong", kept="a wrong one")
    user.submit("Sign in", {"Password": PASSWORD})

    user.press("Add your first feed")
    user.submit("Find feeds", {"Address": origin.put("/harbour", harbour), "New folder": "Coast"})
    user.sees("No worker is running")
    loom.work()
    user.press("Follow Harbour Notes")
    expect(user.dialog).to_contain_text("Pending")
    loom.work()
    expect(user.dialog).to_contain_text("Working")
    user.follow("Start reading")
    expect(user.page.get_by_role("heading", level=1)).to_have_text("Harbour Notes")
    expect(user.sidebar.get_by_role("link", name="Coast")).to_have_text("Coast2 unread")

    user.follow("Tides")
    expect(user.article).to_contain_text("Mind the spring tide.")
    expect(user.sidebar.get_by_role("link", name="Coast")).to_have_text("Coast1 unread")
    user.press("Star")
    user.follow("Starred")
    expect(user.titles).to_have_text(["Tides"])
    assert reader.titles(read=True, starred=True) == ["Tides"]

    user.follow("All articles")
    expect(user.titles).to_have_count(2)
    user.field("Search articles").fill("tar")
    user.keys("Enter")
    expect(user.titles).to_have_text(["Nets"])

    broken = reader.add(f"{origin.url}/almanac", title="Almanac")
    loom.work()
    user.follow("Manage feeds")
    almanac = user.page.locator(".feed", has_text="Almanac")
    for text in ("Broken", "HTTP 404", "Next try in"):
        expect(almanac).to_contain_text(text)
    expect(almanac.get_by_role("img")).to_have_accessible_name("Of the last 1 attempt, 1 failed.")
    user.press("Refresh")
    user.sees("Reset it to try again")
    origin.put("/almanac", rss("Frost"))
    user.press("Reset")
    expect(almanac).to_contain_text("Pending")
    loom.work()
    expect(almanac).to_contain_text("Working")
    assert reader.feed(broken)["attempts"] == 0

    model("The tide is high.\n\nFrost is coming.")
    reader("mutation { generateSummary { id } }")
    user.follow("Today")
    user.sees("No worker is running")
    loom.work()
    expect(user.page.locator(".day .prose p")).to_have_text(
        ["The tide is high.", "Frost is coming."]
    )

    user.press("Sign out")
    expect(user.page.get_by_role("heading", name="Sign in")).to_be_visible()
    assert COOKIE not in [cookie["name"] for cookie in user.page.context.cookies()]
