import pytest
from playwright.sync_api import expect

from tests.browser.visit import DESK, PHONE
from tests.support.origin import item, rss

BODY = f"""<h1>PollingRules</h1><p>Mind <a href="/more">the tide</a>.</p><pre>{"wide " * 60}</pre>
    <a href="/big"><img src="/small.png"></a><blockquote>Turn back.</blockquote>"""
# An address, and a text that shows that it has loaded.
SCREENS = {
    "#/today": "The tide is high.",
    "#/save": "Save from anywhere",
    "#/notes": "Check the tables.",
    "#/recent": "Recently read",
    "#/account": "Change password",
    "#/account?tab=tokens": "Tests",
    "#/account?tab=webhooks": "nothing delivered yet",
    "#/account?tab=assistants": "Connect an assistant",
    "#/admin": "Fetches in the last day",
    "#/admin?tab=settings": "Save settings",
    "#/admin?tab=users": "reader@example.com",
    "#/admin?tab=sources": "HTTP 404",
    "#/admin?tab=domains": "ads.example",
    "#/read?feed=0": "No such feed",
    "#/feeds": "Broken",
}


@pytest.fixture
def stocked(loom, admin, reader, origin, model):
    audio = f'<enclosure url="{origin.url}/tides.mp3" type="audio/mpeg"/>'
    articles = rss(item("Tides", link=f"{origin.url}/tides", text=BODY, extra=audio))
    admin.add(origin.put("/harbour", articles), folders=["Coast/North"])
    loom.work()
    admin.add(origin.put("/copy", rss(item("Tides", link=f"{origin.url}/tides"), title="Echo")))
    admin.update(admin.feeds(search="Harbour")[0]["id"], isPrivate=True)
    admin.fold_copies()
    view_id = admin.view("tides", name="Water")
    admin("mutation($id: ID!) { publishView(id: $id, published: true) { id } }", id=view_id)
    admin.tag(admin.ids("Tides"), add=["Later"])
    admin.note(admin.ids("Tides")[0], quote="Mind the tide.", text="Check the tables.")
    admin.add(f"{origin.url}/almanac")
    admin("mutation($url: String!) { addWebhook(url: $url) { secret } }", url=f"{origin.url}/hook")
    admin('mutation { blockDomain(domain: "ads.example") { domain } }')
    admin.configure(allowRegistration=True)
    model("The tide is high.")
    loom.work()
    admin("mutation { generateSummary { id } }")
    loom.work()
    admin.add(f"{origin.url}/pending")


@pytest.mark.parametrize(("theme", "size"), [("light", DESK), ("dark", PHONE)])
def test_no_screen_has_a_violation(visit, stocked, admin, theme, size):
    page, faults = visit.page, {}
    page.emulate_media(color_scheme=theme)
    page.set_viewport_size(size)

    def audit(text, within="html"):
        user.sees(text)
        if found := user.violations(within):
            faults[text] = found

    user = visit()
    user.submit("Sign in", {"E-mail": "nobody@example.com"})
    audit("Password is missing")
    user.press("Create an account")
    audit("At least 8 characters")

    visit(admin)
    audit("also in Echo")
    user.follow("Tides")
    audit("Turn back.")
    user.press("Play audio")
    audit("The file is missing", ".player")
    user.press("Close the player")
    user.article.get_by_role("button", name="More").click()
    audit("Text size", "dialog")
    user.keys("Escape", "?")
    audit("Use single-key shortcuts", "dialog")
    user.keys("Escape", "c")
    audit("An article with a note", "dialog")
    user.keys("Escape")
    user.choose("Tag")
    audit("This article has", "dialog")
    user.press("Cancel")
    user.go("#/read?q=(tides")
    audit("is never closed", "main")
    user.go("#/read?q=tides&show=all")
    user.page.locator("#query-error:empty").wait_for(state="attached")
    user.choose("Reading options")
    audit("Compact", "dialog")
    user.press("Done")
    audit("Tides", "main")
    user.press("Save as view")
    user.page.get_by_text("How to write a query").click()
    user.submit("Save", {"Query": "tides"})
    audit("Matches 2 articles now", "dialog")
    user.press("Cancel")
    for fragment, text in SCREENS.items():
        user.go(fragment)
        audit(text, "main")  # the frame around it is the same as above
    user.field("Select Echo").check()
    audit("1 selected", ".selection")
    user.press("Add feed")
    user.press("Find feeds")
    audit("must not be blank", "dialog")
    user.press("Cancel")
    for tool, text in {
        "Export": "With passwords and tokens",
        "Import": "OPML",
        "Edit Harbour Notes": "Days to keep articles",
        "Delete Harbour Notes": "Delete this feed?",
    }.items():
        user.choose(tool)
        audit(text, "dialog")
        user.keys("Escape")
    user.go("#/today")
    user.sees("The tide is high.")
    user.choose("Schedules and ranking")
    audit("Add the schedule", "dialog")
    user.keys("Escape")
    if size == PHONE:
        user.press("Menu")
        user.press("Feeds in Coast")
        audit("Manage feeds")
        user.follow("Account")
        expect(user.sidebar).to_be_hidden()

    assert faults == {}
