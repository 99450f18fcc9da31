"""A browser's tabs share one cookie, and each of them acts only as the user that it shows."""

from playwright.sync_api import expect

from api.credentials import COOKIE
from tests.browser.visit import shows
from tests.support.loom import PASSWORD


def test_tab_stops_when_another_signs_in_as_someone_else(visit, publish, reader, other, origin):
    publish(1)
    other.add(f"{origin.url}/feed")
    first = visit(reader, time_stands_still=True)
    first.follow("Note 0")
    shows(first, 0)
    first.keys("s")

    first.page.context.clear_cookies()
    second = visit.new_tab()
    second.submit("Sign in", {"E-mail": "other@example.com", "Password": PASSWORD})
    second.sees("Note 0")

    first.sees("Another tab has signed in as someone else")
    expect(first.sidebar).to_have_count(0)
    first.submit("Sign in", {"Password": PASSWORD})
    shows(first, 0)
    assert (reader.titles(starred=True), other.titles(starred=True)) == (["Note 0"], [])
    second.follow("continue as reader@example.com")
    expect(second.sidebar).to_contain_text("reader@example.com")


def test_tab_that_missed_the_sign_in_does_nothing_as_the_new_user(
    visit, site, reader, other, origin
):
    reader.add(f"{origin.url}/feed", title="Almanac")
    user = visit(reader, "/#/account?tab=tokens", time_stands_still=True)
    user.sees("Tests")
    user.sees("Almanac")
    user.page.context.add_cookies([{"name": COOKIE, "value": other.token, "url": site}])

    user.submit("Create token", {"Name": "Script"})

    user.sees("continue as other@example.com")
    assert other("{ me { tokens { name } } }") == {"tokens": [{"name": "Tests"}]}
