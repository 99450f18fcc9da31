from datetime import timedelta

import pytest
from playwright.sync_api import expect

from tests.browser.visit import PHONE, shows, use_up_allowance
from tests.support.loom import PASSWORD
from tests.support.origin import item
from tests.support.workers import running


def test_keys(visit, publish, reader, origin):
    publish(3)
    user = visit(reader)
    user.sees("Note 2")

    user.keys("j", "j", "s", "j", "m", "k")
    shows(user, 1)
    expect(user.article.get_by_role("heading")).to_be_focused()
    with user.page.context.expect_page() as original:
        user.keys("o")
    expect(original.value).to_have_url(f"{origin.url}/notes/1")
    assert original.value.evaluate("opener") is None
    original.value.close()
    user.keys("Escape")
    expect(user.page.get_by_role("link", name="Note 1 Starred.")).to_be_focused()

    user.keys("/", "j", "k", "s")
    expect(user.field("Search articles")).to_have_value("jks")
    expect(user.article).to_have_count(0)
    user.keys("Enter")
    user.sees("No matches")
    user.keys("/", "Escape")
    expect(user.field("Search articles")).not_to_be_focused()
    expect(user.field("Search articles")).to_have_value("jks")
    expect(user.page).to_have_title("(1) All articles · Feedloom")
    assert (reader.titles(read=False), reader.titles(starred=True)) == (["Note 2"], ["Note 1"])

    user.keys("?")
    user.field("Use single-key shortcuts").uncheck()
    user.press("Close")
    user.keys("/")
    expect(user.field("Search articles")).not_to_be_focused()


def test_keys_carry_on_from_a_linked_article_and_wait_for_the_next_page(visit, publish, reader):
    publish(82)
    [deep] = reader.ids("Note 78")
    reader.mark([deep], read=True)
    user = visit(reader, f"/#/read?article={deep}")
    shows(user, 78)
    held = []
    user.page.route(
        "**/graphql",
        lambda route: (
            held.append(route) if "$order" in route.request.post_data else route.fallback()
        ),
    )

    user.keys("j", "s", "j")
    user.until(lambda: held)
    user.page.unroute("**/graphql")
    shows(user, 80)
    user.keys("k", "k")
    shows(user, 77)

    user.follow("Starred")
    expect(user.titles).to_have_text(["Note 79"])
    user.page.context.set_offline(True)
    user.go("#/read?folder=Gone")
    expect(user.page.get_by_role("alert")).to_contain_text("cannot be reached")
    user.press("Add a feed")
    user.sees("Part of the dashboard did not load.")
    user.page.context.set_offline(False)
    user.until(user.page.get_by_text("No such folder").count)  # with no press of Try again
    expect(user.page.get_by_role("button", name="Edit this folder")).to_have_count(0)


def test_a_hundred_articles_a_minute_take_few_requests(visit, publish, reader):
    publish(50)
    visit.page.set_viewport_size(PHONE)
    user = visit(reader, time_stands_still=True)
    expect(user.titles).to_have_count(40)

    for last in range(4, 50, 5):
        user.keys("j")
        shows(user, last - 4)  # which may wait for the next page
        user.keys(*"jjjjs")
        shows(user, last)
        user.page.clock.run_for(3000)

    user.page.clock.run_for(3000)
    user.until(lambda: len(reader.titles(read=True, starred=True)) == 10)
    assert reader.titles(read=False) == []
    assert len(user.queries) <= 45  # in half a minute


def test_limit_is_waited_out_and_loses_no_mark(visit, publish, loom, reader):
    publish(2)
    user = visit(reader, f"/#/read?article={reader.ids('Note 0')[0]}", time_stands_still=True)
    shows(user, 0)
    use_up_allowance(loom, reader)

    user.follow("All articles")
    expect(user.notice).to_contain_text("Too many requests")
    asked = len(user.queries)
    user.page.clock.run_for(50_000)
    assert len(user.queries) == asked
    loom.clock.advance(seconds=61)
    user.page.clock.run_for(11_000)

    expect(user.titles).to_have_count(2)
    user.until(lambda: reader.titles(read=True) == ["Note 0"])


@pytest.mark.parametrize(("email", "starred"), [("reader", ["Note 0"]), ("other", [])])
def test_unsent_marks_wait_for_their_own_user(
    visit, publish, loom, reader, other, origin, email, starred
):
    publish(2)
    other.add(f"{origin.url}/feed")
    browser_sign_in = 'mutation($p: String!) { login(email: "reader@example.com", password: $p)'
    ending = loom.client(loom.client()(browser_sign_in + " { token } }", p=PASSWORD)["token"])
    user = visit(ending, "/#/read?q=body", time_stands_still=True)
    user.follow("Note 0")
    shows(user, 0)
    user.keys("s")

    ending("mutation { logout }")
    user.page.clock.run_for(3000)
    user.sees("Your sign-in has ended")
    expect(user.notice).to_be_empty()
    user.submit("Sign in", {"E-mail": f"{email}@example.com", "Password": PASSWORD})

    user.sees("Note 1")
    assert (reader.titles(starred=True), other.titles(starred=True)) == (starred, [])
    user.page.go_back()
    user.sees("Note 1")
    expect(user.field("Search articles")).to_have_value("body" if email == "reader" else "")


# The browser's clock stands an hour ahead of the real time.
@pytest.mark.parametrize("lead", [timedelta(minutes=1), timedelta(days=1)], ids=["behind", "ahead"])
def test_mark_all_read_goes_by_the_servers_time_of_the_first_page_and_is_undone(
    visit, publish, loom, reader, lead
):
    loom.clock.now = (loom.clock.now + lead).replace(microsecond=123_456)
    publish(45)
    reader.mark(reader.ids("Note 44"), read=True)
    user = visit(reader, time_stands_still=True)
    expect(user.titles).to_have_count(40)
    loom.clock.advance(microseconds=1)
    newest = item("Never shown", date=loom.clock.now)
    publish(45, newest, item("Backdated", date=loom.clock.now - timedelta(days=3)))
    user.titles.last.scroll_into_view_if_needed()
    expect(user.titles).not_to_have_count(40)

    user.press("Mark all read")

    expect(user.notice).to_contain_text("Marked 44 articles read.")
    expect(user.titles).to_have_text(["Never shown", "Backdated"])
    expect(user.sidebar.get_by_role("link", name="Coast")).to_have_text("Coast2 unread")
    user.press("Undo")
    expect(user.titles.first).to_have_text("Note 0")
    assert reader.titles(read=True) == ["Note 44"]


def test_star_of_a_removed_feed_keeps_its_name_and_can_be_put_back(visit, publish, reader):
    publish(1)
    [feed] = reader.feeds()
    reader.update(feed["id"], title="<b>Quay</b>")
    reader.mark(reader.ids("Note 0"), read=True, starred=True)
    reader.remove(feed["id"])
    user = visit(reader, "/#/read?show=starred", time_stands_still=True)
    expect(user.page.locator(".row.read .row-source")).to_contain_text("<b>Quay</b>")
    user.follow("Note 0")
    shows(user, 0)
    expect(user.article).to_contain_text("<b>Quay</b>")

    for button, starred in [("Star", []), ("Undo", ["Note 0"])]:
        user.press(button)
        user.until(
            lambda now=starred: user.page.clock.run_for(3000) or reader.titles(starred=True) == now
        )

    reader.tag(reader.ids("Note 0"), add=["Later"])
    user.in_time(user.article.get_by_role("link", name="Later"))
    user.keys("s", "t")
    user.field("Later").uncheck()
    user.press("Save")
    user.sees("the article goes too")
    assert reader.titles() == []
    user.press("Undo")
    user.until(lambda: reader.titles(tag="Later") == ["Note 0"])


def test_phone_shows_media_and_goes_back_to_the_list(visit, loom, publish, reader, origin):
    drawing = b"""<svg xmlns="http://www.w3.org/2000/svg" width="900" height="90">
        <rect width="9" height="9"/></svg>"""
    picture = origin.put("/sea.svg", drawing, headers={"Content-Type": "image/svg+xml"})
    enclosures = (
        f'<enclosure url="{picture}" type="image/svg+xml"/>'
        f'<enclosure url="{origin.url}/rain.mp3" type="audio/mpeg"/>'
    )
    publish(0, item("Rain", text="On a tin roof.", extra=enclosures))
    visit.page.set_viewport_size(PHONE)
    user = visit(reader)

    user.follow("Rain")
    with running(loom.db):
        expect(user.article.locator("img")).to_have_js_property("naturalWidth", 900)
    expect(user.page.get_by_role("button", name="Play audio")).to_be_visible()
    expect(user.titles).to_be_hidden()
    user.page.go_back()
    expect(user.page.get_by_role("link", name="Rain")).to_be_focused()

    assert "/rain.mp3" not in origin.paths
    assert all("Referer" not in seen.headers for seen in origin.seen)
    user.page.goto("about:blank")
    user.until(lambda: reader.titles(read=True) == ["Rain"])
