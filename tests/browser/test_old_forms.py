"""A form that has been open for a while changes only what its user changed."""

import pytest
from playwright.sync_api import expect

from tests.support.origin import rss

ADD_WEBHOOK = """mutation($url: String!, $feeds: [ID!]) {
    addWebhook(url: $url, feedIds: $feeds) { webhook { id } } }"""
UPDATE_WEBHOOK = """mutation($id: ID!, $input: UpdateWebhookInput!) {
    updateWebhook(id: $id, input: $input) { id } }"""


def test_settings_keep_what_was_changed_elsewhere(visit, admin):
    admin.configure(allowRegistration=True)
    user = visit(admin, "/#/admin?tab=settings")
    expect(user.field("Anyone may create an account")).to_be_checked()
    admin.configure(allowRegistration=False, pruneDays=0)

    def saved():
        return admin("{ globalSettings { allowRegistration pruneDays keepPerFeed } }")

    user.submit("Save settings", {"Articles always kept": "25"})
    user.sees("Settings saved.")
    assert saved() == {"allowRegistration": False, "pruneDays": 0, "keepPerFeed": 25}
    expect(user.field("Anyone may create an account")).not_to_be_checked()
    expect(user.field("Days to keep articles")).to_have_value("0")

    admin.configure(keepPerFeed=40)
    user.submit("Save settings", {"Days to keep articles": "30"})
    expect(user.field("Articles always kept")).to_have_value("40")
    assert saved() == {"allowRegistration": False, "pruneDays": 30, "keepPerFeed": 40}


def test_feed_keeps_what_was_changed_elsewhere(visit, loom, reader, origin):
    feed_id = reader.add(origin.put("/harbour", rss("Tides")), folders=["Coast", "Old", "Sea"])
    loom.work()
    user = visit(reader, "/#/feeds")

    def saved():
        expect(user.dialog).to_have_count(0)
        feed = reader.feed(feed_id)
        return feed["title"], feed["intervalMinutes"], feed["folders"]

    user.press("Edit Harbour Notes")
    reader.update(feed_id, title="Quay", folders=["Coast", "Sea"])
    user.submit("Save", {"Minutes between fetches": "90"})
    assert saved() == ("Quay", 90, ["Coast", "Sea"])

    user.press("Edit Quay")
    reader.update(feed_id, intervalMinutes=15, folders=["Coast", "Work"])
    user.field("Coast").uncheck()
    user.submit("Save", {"Name": "", "New folder": "Daily"})
    assert saved() == ("Harbour Notes", 15, ["Daily", "Work"])


def test_preferences_keep_what_another_tab_chose(visit, reader):
    first = visit(reader)
    first.press("Keyboard shortcuts")
    second = visit.new_tab("/#/account")
    second.field("Dark").check()
    first.until(lambda: "dark" in first.page.evaluate("localStorage.feedloom ?? ''"))

    first.field("Use single-key shortcuts").uncheck()
    first.page.reload()

    expect(first.page.locator("html")).to_have_css("color-scheme", "dark")


@pytest.mark.parametrize("form", ["feed", "settings", "webhook"])
def test_field_that_was_changed_in_both_places_is_shown_first(visit, loom, admin, origin, form):
    feed_id = admin.add(origin.put("/harbour", rss("Tides")))
    loom.work()
    hook = f"{origin.url}/hook"
    hook_id = admin(ADD_WEBHOOK, url=hook)["webhook"]["id"]
    address, opener, label, button, theirs, mine, change, stored = {
        "feed": (
            *("feeds", "Edit Harbour Notes", "Name", "Save", "Quay", "Pier"),
            lambda title: admin.update(feed_id, title=title),
            lambda: admin.feed(feed_id)["title"],
        ),
        "settings": (
            *("admin?tab=settings", None, "Days to keep articles", "Save settings", "90", "45"),
            lambda days: admin.configure(pruneDays=int(days)),
            lambda: str(admin("{ globalSettings { pruneDays } }")["pruneDays"]),
        ),
        "webhook": (
            *("account?tab=webhooks", f"Edit {hook}", "Address", "Save", hook + "2", hook + "3"),
            lambda url: admin(UPDATE_WEBHOOK, id=hook_id, input={"url": url}),
            lambda: admin("{ webhooks { url } }")[0]["url"],
        ),
    }[form]
    user = visit(admin, f"/#/{address}")
    if opener:
        user.press(opener)
    (user.dialog if opener else user.page).get_by_label(label, exact=True).fill(mine)
    change(theirs)

    user.press(button)
    user.sees(f"{label} was changed to “{theirs}” elsewhere.")
    assert stored() == theirs
    user.press(button)
    user.until(lambda: stored() == mine)


def test_webhook_keeps_a_feed_that_was_ticked_elsewhere(visit, loom, reader, origin):
    ids = [reader.add(origin.put(f"/{name}", rss(title=name))) for name in ("Quay", "Sky", "Town")]
    loom.work()
    hook = f"{origin.url}/hook"
    hook_id = reader(ADD_WEBHOOK, url=hook, feeds=ids[:1])["webhook"]["id"]
    user = visit(reader, "/#/account?tab=webhooks")
    user.press(f"Edit {hook}")
    user.dialog.get_by_label("Town").check()
    reader(UPDATE_WEBHOOK, id=hook_id, input={"feedIds": ids[:2]})

    user.press("Save")

    expect(user.dialog).to_have_count(0)
    assert sorted(reader("{ webhooks { feedIds } }")[0]["feedIds"]) == ids


def test_blocking_a_domain_again_keeps_its_notes(visit, admin):
    admin('mutation { blockDomain(domain: "ads.example", reason: "Ads", notes: "Ask") { domain } }')
    user = visit(admin, "/#/admin?tab=domains")
    user.submit("Block", {"Domain": "ads.example", "Reason": "Spam"})
    expect(user.dialog).to_be_visible()
    user.press("Block")
    user.sees("Blocked ads.example.")
    assert admin("{ blockedDomains { reason notes } }") == [{"reason": "Spam", "notes": "Ask"}]
