import re

from playwright.sync_api import expect

from tests.browser.visit import PHONE
from tests.support.origin import rss


def opml(*rows):
    return f"<opml><body>{''.join(rows)}</body></opml>"


def upload(user, content):
    file = {"name": "feeds.opml", "mimeType": "text/xml", "buffer": content}
    user.field("File").set_input_files(file)
    user.press("Import")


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


def test_days_to_keep_are_set_and_cleared(visit, loom, reader, origin):
    reader.add(origin.put("/harbour", rss("Tides")))
    loom.work()
    user = visit(reader, "/#/feeds")
    days, shown = "Days to keep articles", ""

    for typed, saved in [("0", 0), ("36500", 36_500), ("", None)]:
        user.press("Edit Harbour Notes")
        expect(user.field(days)).to_have_value(shown)
        user.submit("Save", {days: "36501"})
        user.sees_error(days, "must be from 0 to 36,500", kept="36501")
        user.submit("Save", {days: typed})
        expect(user.dialog).to_have_count(0)
        assert reader("{ feeds { nodes { keepDays } } }") == {"nodes": [{"keepDays": saved}]}
        user.page.reload()
        shown = typed


def test_large_library_is_paged_filtered_and_kept_in_the_address(visit, loom, reader, origin):
    reader.add(f"{origin.url}/missing", title="Missing")
    loom.work()
    rows = [
        f'<outline text="Feed {n:03}" xmlUrl="{origin.url}/{n}" category="Shelf {n // 10:02}"/>'
        for n in range(250)
    ]
    reader("mutation($opml: String!) { importOpml(opml: $opml) { added } }", opml=opml(*rows))
    visit.page.set_viewport_size(PHONE)
    user = visit(reader, "/#/feeds?page=12", time_stands_still=True)
    titles = user.page.locator(".feed a")

    expect(titles).to_have_text([f"Feed {n}" for n in range(220, 240)])
    user.follow("Next")
    user.sees("241–251 of 251")
    user.page.go_back()
    user.sees("221–240 of 251")
    user.follow("Error 1")
    expect(titles).to_have_text(["Missing"])
    user.follow("Pending 250")
    user.field("Search feeds").fill("feed 24")
    user.keys("Enter")
    expect(user.page).to_have_url(re.compile(r"#/feeds\?status=pending&q=feed\+24$"))
    user.page.reload()
    expect(titles).to_have_text([f"Feed {n}" for n in range(240, 250)])
    expect(user.field("Search feeds")).to_have_value("feed 24")

    user.press("Menu")
    user.press("Show more")
    every_feed = user.sidebar.locator("ul:not(.inside) > li > a .label")
    expect(every_feed).to_have_count(251)
    reader.update(reader.feeds(search="Feed 001")[0]["id"], title="Last")
    user.page.clock.run_for(60_000)
    moved = [f"Feed {n:03}" for n in range(250) if n != 1]
    expect(every_feed).to_have_text([*moved, "Last", "Missing"])

    # Each open folder is one more page for the sidebar to keep current, within the cost limit.
    listed = user.page.locator(".inside a")
    expect(user.page.locator(".folder")).to_have_count(25)
    user.page.evaluate("for (const one of document.querySelectorAll('.folder button')) one.click()")
    expect(listed).to_have_count(250)
    reader.update(reader.feeds(search="Feed 000")[0]["id"], title="Feed 000, renamed")
    user.page.clock.run_for(60_000)
    expect(listed.first).to_have_text("Feed 000, renamed")


def test_opml_is_imported_with_progress_and_exported(visit, loom, reader, origin):
    good = origin.put("/cafe", rss("Tides"))
    document = '<?xml version="1.0" encoding="ISO-8859-1"?>' + opml(
        f'<outline text="Café" xmlUrl="{good}"/>', '<outline xmlUrl="ftp://example.com/feed"/>'
    )
    user = visit(reader)
    user.press("Import")
    upload(user, b"no list of feeds")
    user.sees_error("File", "is not OPML", kept=re.compile("feeds.opml"))

    upload(user, document.encode("latin-1"))
    user.sees("1 feed added, 0 already followed, 1 rejected.")
    user.sees("ftp://example.com/feed")
    user.sees("Fetched 0 of 1.")
    loom.work()
    user.sees("Fetched 1 of 1.")
    user.press("Done")
    expect(user.titles).to_have_text(["Tides"])

    user.follow("Manage feeds")
    user.press("Export")
    with user.page.expect_download() as download:
        user.press("Download OPML")
    assert f'title="Café" xmlUrl="{good}"' in download.value.path().read_text("utf-8")
