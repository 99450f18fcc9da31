"""Reload, Back and Refresh leave the reader where they were."""

import pytest
from playwright.sync_api import expect

from tests.browser.visit import shows
from tests.support.origin import item, rss

LONG = "<p>A line.</p>" * 60


def test_list_scroll_row_and_article_are_kept(visit, publish, loom, reader):
    publish(82, item("Long", text=LONG, date=loom.clock.now.replace(year=2020)))
    user = visit(reader, "/#/read?show=all")
    user.follow("Unread")
    steps = user.page.evaluate("history.length")
    selected, text = user.page.locator(".row[aria-current]"), user.article.locator(".scroller")
    user.follow("Note 0")
    shows(user, 0)
    user.keys("Escape", "j", "Escape")
    expect(user.row("Note 1")).to_be_focused()
    for loaded in (80, 83):
        user.titles.last.scroll_into_view_if_needed()
        expect(user.titles).to_have_count(loaded)
    user.follow("Note 71")
    shows(user, 71)
    assert user.page.evaluate("history.length") == steps + 1
    place = selected.bounding_box()

    def is_in_place():
        shows(user, 71)
        expect(user.titles).to_have_count(83)  # though some are no longer unread
        expect(selected).to_contain_text("Note 71")
        assert selected.bounding_box() == pytest.approx(place, abs=1)

    user.page.reload()
    is_in_place()
    user.press("Refresh")
    user.sees("Checking 1 feed")
    is_in_place()
    user.follow("Account")
    user.sees("Change password")
    user.page.go_back()
    is_in_place()
    user.keys("k")
    shows(user, 70)

    user.follow("Long")
    user.sees("A line.")
    text.evaluate("one => one.scrollTop = 900")
    user.keys("m")
    user.page.reload()
    expect(text).to_have_js_property("scrollTop", 900)
    expect(user.page.get_by_role("button", name="Keep unread")).to_have_attribute(
        "aria-pressed", "true"
    )
    user.keys("Escape")
    expect(user.page).to_have_url("/#/read")
    user.page.go_back()
    expect(user.page.get_by_role("heading", level=1)).to_have_text("All articles")


def test_reading_options_and_keys_for_unread_feeds(visit, publish, loom, reader, origin):
    for name in ("Almanac", "Beacon", "Chart"):
        reader.add(origin.put(f"/{name}", rss(*[f"{name} news"] * (name != "Beacon"), title=name)))
    publish(12)
    user = visit(reader, time_stands_still=True)
    heading = user.page.get_by_role("heading", level=1)
    user.sees("14 unread")
    for key, name in zip(
        "nnnpp", ["Harbour Notes", "Almanac", "Chart", "Almanac", "Harbour Notes"], strict=True
    ):
        user.keys(key)
        expect(heading).to_have_text(name)

    user.press("Reading options")
    for choice in ("Oldest first", "Large", "Mark articles read as I scroll past them"):
        user.field(choice).check()
    user.press("Done")
    expect(user.titles.first).to_have_text("Note 11")
    user.row("Note 8").evaluate("row => row.closest('.scroller').scrollTop = row.offsetTop")
    expect(user.page.locator(".read .row-title")).to_have_text(["Note 11", "Note 10", "Note 9"])

    user.page.context.set_offline(True)
    user.keys("j")
    user.sees("That did not load")
    expect(user.row("Note 8")).to_contain_text("Unread.")
    user.page.context.set_offline(False)
    user.press("Try again")
    shows(user, 8)
    expect(user.row("Note 8")).not_to_contain_text("Unread.")
    expect(user.article.locator(".prose")).to_have_css("font-size", "20.52px")
    user.keys("-")
    expect(user.article.locator(".prose")).to_have_css("font-size", "18px")
