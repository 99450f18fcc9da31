"""A form that has been open for a while changes only what its user changed."""

from playwright.sync_api import expect

from tests.support.origin import rss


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
