from playwright.sync_api import expect

from tests.support.origin import item, rss
from tests.support.pages import PNG

PRIVATE = "Private: never show its articles in a published view"


def find(user, loom, values):
    user.submit("Find feeds", values)
    user.sees("No worker is running")
    loom.work()


def test_from_a_site_with_three_feeds_to_reading_one_under_its_icon(visit, loom, reader, origin):
    loom.configure(og_images=True)
    names = ("Posts", "Notes", "Comments")
    for name in names:
        origin.put(f"/{name}", rss(item(f"Latest of {name}", text="High water."), title=name))
    links = "".join(f'<link rel="alternate" type="application/rss+xml" href="/{n}">' for n in names)
    origin.put("/logo", PNG)
    site = origin.put("/", f'<html><link rel="icon" href="/logo">{links}</html>'.encode())
    reader.add(origin.url + "/Posts")
    user = visit(reader, "/#/feeds")

    user.press("Add feed")
    find(user, loom, {"Address": site + "typo"})
    user.sees_error("Address", "404", kept=site + "typo")
    find(user, loom, {"Address": site})
    expect(user.dialog.locator(".entry-title")).to_have_text(names)
    expect(user.dialog.get_by_role("link", name="Following")).to_have_count(1)
    user.sees("Latest of Notes")
    assert len(reader.feeds()) == 1
    user.press("Follow Notes")
    user.sees("Fetching it now")
    loom.work()
    user.follow("Start reading")
    user.follow("Latest of Notes")
    expect(user.article).to_contain_text("High water.")
    expect(user.article.locator(".source img")).to_have_js_property("naturalWidth", 2)


def test_secrets_are_sent_and_not_shown(visit, loom, reader, origin):
    def private(asked):
        return (
            (200 if asked.headers["X-Key"] and asked.headers["Authorization"] else 401),
            {},
            rss(),
        )

    url = origin.put("/feed", private).replace("//", "//me:hush@")
    user = visit(reader, "/#/feeds")
    user.press("Add feed")
    user.dialog.get_by_text("Send a cookie or other headers").click()
    user.submit("Find feeds", {"Address": url, "Headers": "no colon"})
    user.sees_error("Headers", "a colon", kept="no colon")
    find(user, loom, {"Headers": "X-Key: hush"})
    user.press("Follow Harbour Notes")
    user.press("Done")
    loom.work()

    user.press("Edit Harbour Notes")
    shown = url.replace("hush", "***")
    expect(user.field("Address")).to_have_value(shown)
    user.sees("Sends X-Key")
    assert "hush" not in user.page.content()
    user.submit("Save", {"Address": shown + "?page=1"})
    expect(user.dialog).to_have_count(0)
    loom.work()
    assert [(feed["url"], feed["status"]) for feed in reader.feeds()] == [(url + "?page=1", "OK")]
    assert reader.feeds()[0]["isPrivate"]


def test_privacy_is_sent_only_when_its_box_was_changed(visit, loom, reader, origin):
    url = origin.put("/feed", rss("Tides"))
    user = visit(reader, "/#/feeds")
    box, sign = user.field(PRIVATE), user.page.locator(".feed .pill", has_text="Private")
    user.press("Add feed")
    box.check()
    find(user, loom, {"Address": url})
    user.press("Follow Harbour Notes")
    user.press("Done")
    loom.work()
    expect(sign).to_be_visible()

    user.press("Edit Harbour Notes")
    box.uncheck()
    user.press("Save")
    expect(sign).to_have_count(0)

    user.press("Edit Harbour Notes")
    expect(box).not_to_be_checked()
    user.submit("Save", {"Address": url.replace("//", "//me:hush@")})
    expect(sign).to_be_visible()


def test_address_that_cannot_be_checked_is_not_merged_unasked(visit, loom, reader, origin):
    url, taken = origin.put("/harbour", rss("Tides")), origin.put("/sky", rss(title="Sky"))
    feed_id = reader.add(url)
    reader.add(taken)
    loom.work()
    moved = origin.redirect("/moved", 301, taken)
    user = visit(reader, "/#/feeds")
    user.press("Edit Harbour Notes")

    user.submit("Save", {"Address": moved})  # no worker is running

    user.sees("Where it leads could not be found out.")
    assert reader.feed(feed_id)["url"] == url
    user.press("Change it")
    expect(user.dialog).to_have_count(0)
    assert reader.feed(feed_id)["url"] == moved
