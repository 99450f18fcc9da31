"""What the dashboard says and keeps when something goes, waits or gets no reply."""

from datetime import timedelta
from zoneinfo import ZoneInfo

import pytest
from playwright.sync_api import expect

from tests.browser.visit import lose_reply, search, use_up_allowance
from tests.support.origin import item


def test_searching_saving_and_removing(visit, publish, loom, reader):
    publish(1, item("Sea", text=f"{'Calm. ' * 900} Two &lt;i&gt;tides a day."))
    user = visit(reader)
    search(user, "tide")
    expect(user.page.locator(".row mark")).to_have_text(["tides"])
    expect(user.row("Sea")).to_contain_text("Calm. Two <i>tides a day.")
    user.page.reload()
    expect(user.page.locator(".row mark")).to_have_text(["tides"])

    user.press("Save as view")
    lose_reply(user, "createView")
    user.submit("Save", {"Name": "Shore", "Query": "folder:coast"})
    user.sees("cannot be reached")
    user.submit("Save", {"Name": "Beach"})
    expect(user.page.get_by_role("heading", level=1)).to_have_text("Beach")
    assert reader("{ views { name } }") == [{"name": "Beach"}]
    user.follow("Note 0")
    user.press("Write a note")
    lose_reply(user, "addNote")
    user.submit("Save", {"Note": "Once"})
    user.sees("cannot be reached")
    user.press("Save")
    expect(user.dialog).to_have_count(0)  # the note itself may show sooner, by the stream
    expect(user.article.locator(".remark")).to_have_text(["Once"])

    user.keys("g")
    expect(user.sidebar.get_by_role("link", name="Beach")).to_be_focused()
    user.keys("g")
    expect(user.row("Note 0")).to_be_focused()
    user.follow("Unread")
    search(user, "body")
    expect(user.titles).to_have_text(["Note 0"])
    user.field("Search articles").clear()
    expect(user.page).to_have_url("/#/read")

    user.follow("Coast")
    user.press("Edit this folder")
    user.press("Remove folder")
    user.sees("The view Beach names a folder that would go.")
    user.press("Remove")
    user.follow("Beach")
    user.sees("This view names the folder “coast”, which you do not have.")

    use_up_allowance(loom, reader)
    user.press("Sign out")
    expect(user.field("E-mail")).to_be_visible()


@pytest.mark.parametrize("zone", ["Asia/Kolkata"])
def test_feeds_that_fail_or_wait(visit, loom, reader, origin, zone):
    gone = reader.add(f"{origin.url}/gone", title="Gone")
    loom.work()
    reader.add(origin.put("/busy", status=429, headers={"Retry-After": "3600"}), title="Busy")
    loom.work()
    user = visit(reader, "/#/feeds?status=error")
    busy = user.page.locator(".feed", has_text="Busy")
    until = (loom.clock.now + timedelta(hours=1)).astimezone(ZoneInfo(zone))

    busy.get_by_role("button", name="Refresh").click()
    expect(user.notice).to_contain_text(f"{until:%Y at %H:%M}.")
    expect(busy).to_contain_text("Next check in")
    user.press("Pause Busy")
    expect(busy).to_contain_text("1 failure in a row · Paused")
    user.page.locator(".feed", has_text="Gone").get_by_role("button", name="Reset").click()
    expect(user.page.locator(".feed", has_text="Gone")).to_contain_text("Pending")

    user.field("Select the feeds on this page").check()
    user.press("Keep")
    user.submit("Save", {"Days to keep articles": "1,44"})
    user.sees_error("Days to keep articles", "whole number", kept="1,44")
    user.submit("Save", {"Days to keep articles": "1,440"})
    user.sees("Changed 2 feeds.")
    assert reader.feed(gone)["keepDays"] == 1440
    typed = ["1.440", "1\u202f440", " 1'440 ", "١٤٤٠", "１４４０"]
    read = """async (typed) => {
        const { wholeNumber } = await import("./dashboard/ui/forms.js");
        return typed.map((text) => wholeNumber(new Map([["n", text]]), "n"));
    }"""
    assert user.page.evaluate(read, typed) == [1440] * 5


def test_new_articles_that_a_later_page_shows_are_no_longer_offered(visit, publish, loom, reader):
    publish(41)
    visit.page.add_init_script("localStorage.feedloom = JSON.stringify({ oldestFirst: true })")
    user = visit(reader, time_stands_still=True)
    offer = user.page.get_by_role("button", name="new article")
    expect(user.titles).to_have_count(40)
    loom.clock.advance(seconds=1)
    publish(41, item("Gale"), item("Fog"))
    user.in_time(offer)
    user.titles.last.scroll_into_view_if_needed()
    expect(user.titles).to_have_count(43)
    expect(offer).to_have_count(0)
