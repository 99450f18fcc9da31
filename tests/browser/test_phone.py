"""The layout for a thumb, and its gestures, by real touch input."""

import re
from datetime import timedelta

import pytest
from playwright.sync_api import expect

from tests.browser.visit import PHONE, Visit, shows
from tests.support.origin import item, rss

ARABIC = "iPhone الجديد يصل إلى الأسواق"
WIDE = f"""<pre>{"wide " * 60}</pre><table><tr>{"<td>Column</td>" * 30}</tr></table>
    <p>Some words to select.</p>{"<p>A line.</p>" * 40}"""


class Finger:
    def __init__(self, page):
        self.page, self.session = page, page.context.new_cdp_session(page)
        self.box = Visit(page).box
        page.set_viewport_size(PHONE)
        self.session.send("Emulation.setTouchEmulationEnabled", {"enabled": True})

    def touch(self, kind, *points):
        event = {"type": kind, "touchPoints": [{"x": x, "y": y} for x, y in points]}
        self.session.send("Input.dispatchTouchEvent", event)

    def drag(self, locator, *stops, x=180, end="touchEnd"):
        """Drag from the element's top line by way of each `(right, down)`, and rest there."""
        y = self.box(locator)["y"] + 15
        self.touch("touchStart", (x, y))
        for right, down in [(stops[0][0] / 3, stops[0][1] / 3), *stops]:
            self.touch("touchMove", (x + right, y + down))
        self.page.wait_for_timeout(120)  # or a scroll would fling on
        if end:
            self.touch(end)


@pytest.fixture
def finger(visit):
    return Finger(visit.page)


def test_a_list_under_the_thumb(visit, finger, publish, loom, reader):
    publish(20, item("Old", date=loom.clock.now - timedelta(days=400)))
    user = visit(reader)
    scroller, top = user.page.locator(".listed .scroller"), user.page.locator(".list-top")
    bar = user.page.get_by_role("navigation", name="Shortcuts")
    expect(bar).to_have_text("MenuUnreadAllStarredMark all read")
    expect(user.page.locator(".day-heading").first).to_have_text(re.compile("Today|Yesterday"))
    expect(user.page.locator(".day-heading").last).to_have_text(re.compile(r"\d+ \w+ \d{4}"))
    assert user.box(top)["height"] < 60

    # Too short, taken back, from the system's edge, broken off, and slanting.
    finger.drag(user.row("Note 2"), (50, 0))
    finger.drag(user.row("Note 2"), (120, 0), (20, 0))
    finger.drag(user.row("Note 2"), (-150, 0), x=350)
    finger.drag(user.row("Note 2"), (120, 0), end="touchCancel")
    finger.drag(user.row("Note 2"), (90, 90))
    finger.drag(user.row("Note 0"), (120, 10))
    finger.drag(user.row("Note 1"), (-120, 0))
    expect(user.page.locator(".read .row-title")).to_have_text(["Note 0"])
    expect(user.page.locator(".starred .row-title")).to_have_text(["Note 1"])
    expect(user.article).to_have_count(0)

    # A scroll that strays sideways stays a scroll, and one that reaches the top is no pull.
    finger.drag(user.row("Note 5"), (0, -200), (150, -250))
    expect(top).not_to_be_in_viewport()
    expect(bar).to_be_in_viewport(ratio=1)
    finger.drag(user.row("Note 5"), (0, 70))
    expect(top).to_be_in_viewport(ratio=1)
    finger.drag(user.row("Note 3"), (0, 450))
    expect(scroller).to_have_js_property("scrollTop", 0)
    assert not any("refresh" in query for query in user.queries)
    finger.drag(user.row("Note 1"), (0, 120))
    user.sees("Checking 1 feed")
    expect(user.titles.first).to_have_text("Note 1")
    assert (reader.titles(read=True), reader.titles(starred=True)) == (["Note 0"], ["Note 1"])

    user.press("Mark all read")
    user.sees("All caught up")
    user.choose("Refresh")
    expect(user.notice).to_contain_text("Checking 1 feed")
    user.press("Undo")  # which that notice has left in its place
    roomy = user.box(user.row("Note 1"))["height"]
    user.choose("Reading options")
    user.field("Compact").check()
    user.press("Done")
    user.until(lambda: user.box(user.row("Note 1"))["height"] < 0.7 * roomy)

    user.press("Menu")
    finger.drag(user.sidebar.get_by_role("link", name="Notes", exact=True), (-120, 0))
    expect(user.sidebar).to_be_hidden()


def test_an_article_under_the_thumb(visit, finger, publish, loom, reader, origin):
    publish(2, item("Wide", text=WIDE, date=loom.clock.now - timedelta(hours=1)))
    user = visit(reader)
    heading = user.article.get_by_role("heading")
    user.follow("Note 0")
    tools = user.article.get_by_role("group", name="Actions").locator(":scope > :visible")
    expect(tools).to_have_text(["Back", "Next", "Unread", "Star", "Original", "More"])
    for box in map(user.box, tools.all()):
        assert min(box["width"], box["height"]) >= 44
        assert box["x"] + box["width"] <= PHONE["width"]
        assert box["y"] > PHONE["height"] - 60

    finger.drag(heading, (120, 0))
    user.sees("There is no previous article.")
    finger.drag(heading, (-120, 0))
    shows(user, 1)
    finger.drag(heading, (-120, 0))
    user.sees("A line.")
    for wide in (user.article.locator("pre"), user.article.locator("table")):
        finger.drag(wide, (-120, 0))
        user.until(lambda wide=wide: wide.evaluate("box => box.scrollLeft") > 50)
        finger.drag(wide, (160, 0))
    words = user.article.get_by_text("Some words")
    words.select_text()
    finger.drag(words, (120, 0))
    user.page.evaluate("getSelection().removeAllRanges()")
    finger.drag(words, (10, -150))
    scroller = user.article.locator(".scroller")
    user.until(lambda: scroller.evaluate("box => box.scrollTop") > 100)
    expect(heading).to_have_text("Wide")
    user.choose("Previous article")
    shows(user, 1)

    # In a list that runs from right to left, pages turn the other way.
    dated = [item(f"{ARABIC} {n}", date=loom.clock.now - timedelta(hours=n)) for n in (1, 2)]
    feed_id = reader.add(origin.put("/arabic", rss(*dated)))
    loom.work()
    user.go(f"#/read?feed={feed_id}")
    expect(user.row(f"{ARABIC} 1").locator(".row-title")).to_have_css("direction", "rtl")
    user.follow(f"{ARABIC} 1")
    finger.drag(heading, (120, 0))
    expect(heading).to_have_text(f"{ARABIC} 2")
    assert user.page.evaluate("document.getAnimations().length") == 0  # motion is reduced

    user.page.emulate_media(reduced_motion="no-preference")
    finger.drag(heading, (-40, 0), end=None)
    user.until(lambda: user.box(scroller)["x"] == -40)
    finger.touch("touchEnd")
    expect(user.page.locator(".drag-hint")).to_have_count(0)
    user.until(lambda: user.box(scroller)["x"] == 0)
