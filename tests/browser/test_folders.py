from playwright.sync_api import expect

from tests.support.origin import rss


def test_tree_adds_up_folds_by_keyboard_and_is_remembered(visit, loom, reader, origin):
    both = ["Tech / Python", "Tech/Rust"]
    reader.add(origin.put("/a", rss("Wheels", "Crates", title="Both")), folders=both)
    reader.add(origin.put("/b", rss("Types", title="Snakes")), folders=["Tech/Python"])
    reader.add(origin.put("/c", rss("Looms", title="Mills")), folders=["Technology"])
    loom.work()
    user = visit(reader, "/#/read?folder=Tech", time_stands_still=True)
    rows = user.sidebar.locator("li a")
    expect(rows).to_have_text(["Tech3 unread", "Technology1 unread"])
    expect(user.titles).to_have_count(3)

    rows.first.focus()
    user.keys("ArrowRight", "ArrowDown", "ArrowRight", "ArrowDown")
    expect(user.sidebar.get_by_role("link", name="Both")).to_be_focused()
    user.follow("Wheels")
    unfolded = ["Tech2", "Python2", "Both1", "Snakes1", "Rust1", "Technology1"]
    expect(rows).to_have_text([f"{row} unread" for row in unfolded])
    user.page.reload()
    expect(rows).to_have_text([f"{row} unread" for row in unfolded])
    rows.nth(3).focus()
    user.keys(*["ArrowLeft"] * 4)
    expect(rows).to_have_count(2)
    expect(rows.first).to_be_focused()

    user.press("Edit this folder")
    user.submit("Rename", {"Name": "Work/"})
    user.sees_error("Name", "has an empty part", kept="Work/")
    user.submit("Rename", {"Name": "Work"})
    expect(rows).to_have_text(["Technology1 unread", "Work2 unread"])
    assert reader.feeds(search="Both")[0]["folders"] == ["Work/Python", "Work/Rust"]
    user.press("Edit this folder")
    user.press("Remove folder")
    user.sees("The folders under it go too")
    user.press("Remove")
    expect(rows).to_have_text(["Technology1 unread", "Both1 unread", "Snakes1 unread"])
    user.press("Feeds")
    expect(rows).to_have_count(1)
