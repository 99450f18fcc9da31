from playwright.sync_api import expect

from models.sources import health
from tests.browser.visit import PHONE, opml, use_up_allowance
from tests.support.origin import item, rss


def test_feed_is_edited_paused_and_deleted(visit, loom, reader, origin):
    url, taken = origin.put("/harbour", rss("Tides")), origin.put("/sky", rss(title="Sky"))
    feed_id = reader.add(url, folders=["Coast, north"])
    reader.add(taken)
    loom.work()
    user = visit(reader, "/#/feeds")

    user.press("Edit Harbour Notes")
    expect(user.field("Name")).to_have_value("")
    for label, typed, error, good in [
        ("Address", "ftp://example.com", "Address must start with http", url),
        ("Address", taken, "already follow", url),
        ("Minutes between fetches", "soon", "must be a whole number", ""),
        ("Minutes between fetches", "0", "must be from 1 to 10,080", "90"),
        ("Days to keep articles", "36501", "must be from 0 to 36,500", "0"),
        ("Name", "n" * 256, "the limit is 255", "Quay"),
    ]:
        user.submit("Save", {label: typed})
        user.sees_error(label, error, kept=typed)
        user.field(label).fill(good)
    user.submit("Save", {"New folder": "Daily"})
    user.press("Pause Quay")
    user.sees("It gets nothing new until you resume it.")
    expect(user.page.get_by_role("button", name="Resume Quay")).to_be_focused()
    feed = reader.feed(feed_id)
    assert (feed["title"], feed["intervalMinutes"], feed["paused"]) == ("Quay", 90, True)
    assert (feed["folders"], feed["status"]) == (["Coast, north", "Daily"], "OK")

    user.press("Edit Quay")
    expect(user.field("Days to keep articles")).to_have_value("0")
    with loom.db.write() as tx:
        health.beat(tx, 1)
    origin.redirect("/moved", 301, taken)
    with user.page.expect_response(lambda reply: "discover(" in (reply.request.post_data or "")):
        user.submit("Save", {"Address": f"{origin.url}/moved"})
    loom.work()
    user.sees("That address leads to Sky, which you follow.")
    user.keys("Escape")
    user.submit("Save", {"Address": url, "Days to keep articles": ""})
    expect(user.dialog).to_have_count(0)
    assert [reader.feed(feed_id)[name] for name in ("url", "keepDays")] == [url, None]

    user.follow("Daily")
    user.press("Edit this folder")
    user.submit("Rename", {"Name": "Weekly"})
    expect(user.page.get_by_role("heading", level=1)).to_have_text("Weekly")
    user.press("Edit this folder")
    user.press("Remove folder")
    user.press("Remove")
    expect(user.dialog).to_have_count(0)
    assert reader.feed(feed_id)["folders"] == ["Coast, north"]

    user.follow("Manage feeds")
    user.press("Delete Quay")
    user.keys("Enter")  # lands on Cancel
    expect(user.dialog).to_have_count(0)
    assert len(reader.feeds()) == 2
    user.press("Delete Quay")
    user.press("Delete")
    expect(user.page.locator(".feed")).to_have_count(1)
    assert [feed["title"] for feed in reader.feeds()] == ["Sky"]


def test_large_library_is_paged_sorted_and_changed_in_bulk(visit, loom, reader, origin):
    old = item("Old", date="1 Feb 2020 08:00 GMT")
    reader.add(origin.put("/fresh", rss("New", title="Fresh")))
    reader.add(origin.put("/quiet", rss(old, title="Quiet")))
    loom.work()
    rows = [f'<outline text="Feed {n:03}" xmlUrl="{origin.url}/{n}"/>' for n in range(210)]
    reader("mutation($opml: String!) { importOpml(opml: $opml) { added } }", opml=opml(*rows))
    visit.page.set_viewport_size(PHONE)
    user = visit(reader, "/#/feeds?page=4", time_stands_still=True)
    titles, main = user.page.locator(".feed a"), user.page.locator("main")

    expect(titles).to_have_text([f"Feed {n}" for n in range(150, 200)])
    user.page.get_by_role("link", name="Next").scroll_into_view_if_needed()
    top = main.evaluate("one => one.scrollTop")
    user.page.get_by_role("link", name="Next").dispatch_event("click")
    user.sees("201–212 of 212")
    user.page.go_back()
    expect(main).to_have_js_property("scrollTop", top)
    user.follow("Working 2")
    user.field("Order").select_option("Oldest last article")
    expect(titles).to_have_text(["Quiet", "Fresh"])

    user.go("#/feeds?status=pending&q=feed+1")
    user.field("Select Feed 100").check()
    user.field("Select Feed 102").click(modifiers=["Shift"])
    user.press("Move")
    user.submit("Move", {"New folder": "Shelf"})
    user.sees("Moved 3 feeds.")
    user.press("Pause")
    user.sees("Paused 3 feeds.")
    assert [feed["paused"] for feed in reader.feeds(folder="Shelf")] == [True] * 3

    user.press("Menu")
    user.press("Show more")
    listed = user.page.locator(".tree li > a .label")
    expect(listed).to_have_count(209)
    user.keys("Escape")
    reader.update(reader.feeds(search="Feed 001")[0]["id"], title="Last")
    user.field("Select the feeds on this page").check()
    user.press("Select all 97")
    user.press("Delete")
    user.sees("and 92 more will go")
    user.press("Cancel")
    user.field("Select the feeds on this page").uncheck()
    user.field("Select Feed 103").check()
    user.field("Select Feed 117").click(modifiers=["Shift"])
    user.press("Delete")
    user.press("Delete")
    user.sees("Deleted 15 feeds.")
    left = [f"Feed {n:03}" for n in (0, *range(2, 100), *range(118, 210))]
    expect(listed).to_have_text([*left, "Fresh", "Last", "Quiet"])

    use_up_allowance(loom, reader)
    user.press("Delete Feed 118")
    user.press("Delete")
    expect(user.dialog).to_contain_text("Try again in")
