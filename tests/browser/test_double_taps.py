"""A press that is repeated by accident acts once."""

import pytest
from playwright.sync_api import expect

from tests.browser.visit import shows
from tests.support.origin import item


@pytest.fixture
def user(visit, publish, loom, reader):
    """Has a list of two articles. A third has arrived since it was loaded."""
    publish(2)
    user = visit(reader, time_stands_still=True)
    expect(user.titles).to_have_count(2)
    loom.clock.advance(seconds=1)
    publish(2, item("Unseen", date=loom.clock.now))
    return user


def centre(box):
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def tapper(user, locator, pointer):
    """Returns a function that makes the first or the second tap, both on the same spot."""
    x, y = centre(user.box(locator))
    session = user.page.context.new_cdp_session(user.page)

    def touch(number):
        # The second comes a moment after the first, however long the test takes between them.
        for kind, points in (("touchStart", [{"x": x, "y": y}]), ("touchEnd", [])):
            event = {"type": kind, "touchPoints": points, "timestamp": started + number / 5}
            session.send("Input.dispatchTouchEvent", event)

    def click(number):
        user.page.mouse.move(x, y)
        user.page.mouse.down(click_count=number)
        user.page.mouse.up(click_count=number)

    started = user.page.evaluate("performance.timeOrigin") / 1000
    return touch if pointer == "finger" else click


@pytest.mark.parametrize("way", ["button", "key"])
def test_mark_all_read_twice_spares_the_arrivals_and_the_undo(user, reader, way):
    def mark_all_read():
        user.press("Mark all read") if way == "button" else user.keys("Shift+A")

    mark_all_read()
    expect(user.titles).to_have_text(["Unseen"])
    mark_all_read()

    expect(user.notice).to_contain_text("Marked 2 articles read.")
    user.press("Undo")
    expect(user.titles).to_have_text(["Note 0", "Note 1"])
    assert reader.titles(read=True) == []


def test_held_key_marks_once_and_each_later_press_can_be_undone(user, reader):
    keyboard = user.page.keyboard
    keyboard.down("Shift")
    keyboard.down("A")
    expect(user.titles).to_have_text(["Unseen"])
    user.page.clock.run_for(2000)
    keyboard.down("A")  # a repeat
    keyboard.up("A")
    keyboard.up("Shift")
    user.follow("Unread")
    expect(user.titles).to_have_text(["Unseen"])

    user.keys("Shift+A")
    user.sees("All caught up")
    user.keys("z", "z")
    expect(user.titles).to_have_text(["Unseen"])
    assert reader.titles(read=True) == ["Note 0", "Note 1"]
    user.page.clock.run_for(2000)
    user.keys("z")
    user.sees("2 articles unread again.")
    assert reader.titles(read=True) == []


def test_undo_that_fails_is_offered_again(user, reader):
    user.press("Mark all read")
    expect(user.titles).to_have_text(["Unseen"])
    reconnect = user.fail_requests("markArticles")
    user.press("Undo")
    expect(user.notice).to_contain_text("cannot be reached")
    reconnect()
    user.press("Undo")
    expect(user.titles).to_have_text(["Note 0", "Note 1"])


@pytest.mark.parametrize("pointer", ["mouse", "finger"])
def test_second_tap_does_not_press_the_button_that_the_first_put_there(visit, admin, pointer):
    for domain in ("ads.example", "spam.example"):
        admin("mutation($name: String!) { blockDomain(domain: $name) { domain } }", name=domain)
    user = visit(admin, "/#/admin?tab=domains")
    unblock = user.page.get_by_role("button", name="Unblock")
    tap = tapper(user, unblock.first, pointer)

    tap(1)
    expect(unblock).to_have_count(1)
    tap(2)

    user.follow("Settings")
    user.sees("Save settings")
    assert sum("unblockDomain" in query for query in user.queries) == 1
    assert admin("{ blockedDomains { domain } }") == [{"domain": "spam.example"}]


def test_double_tap_on_next_article_goes_on_by_two(visit, publish, reader):
    publish(3)
    user = visit(reader)
    user.follow("Note 0")
    shows(user, 0)
    tap = tapper(user, user.article.get_by_role("button", name="Next article"), "mouse")
    for number in (1, 2):
        tap(number)
        shows(user, number)
