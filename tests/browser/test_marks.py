"""Marks reach the server once it can take them, whatever becomes of the tab."""

import gzip

import pytest
from playwright.sync_api import expect

from api.credentials import COOKIE, RECEIPT_COOKIE
from tests.browser.visit import shows, use_up_allowance


@pytest.fixture
def user(visit, publish, reader):
    """Has "Note 0" open, and has not sent that it is read."""
    publish(2)
    user = visit(reader, time_stands_still=True)
    expect(user.sidebar.get_by_role("link", name="Coast")).to_have_text("Coast2 unread")
    user.follow("Note 0")
    shows(user, 0)
    return user


def is_pressed(user, name, pressed):
    button = user.article.get_by_role("button", name=name)
    expect(button).to_have_attribute("aria-pressed", "true" if pressed else "false")


def close_offline(*tabs):
    """Aborts by a script, as the browser's offline mode lets a closing page's request through."""
    for tab in tabs:
        tab.page.evaluate("() => { window.fetch = () => Promise.reject(new TypeError()) }")
    for tab in tabs:
        tab.page.close()


def test_marks_outlive_a_reload_at_the_rate_limit(user, loom, reader):
    use_up_allowance(loom, reader)
    user.keys("s")

    user.page.reload()
    expect(user.notice).to_contain_text("Too many requests")
    loom.clock.advance(seconds=61)
    user.page.clock.run_for(61_000)

    shows(user, 0)
    assert reader.titles(read=True, starred=True) == ["Note 0"]


def test_marks_of_tabs_closed_offline_wait_for_their_own_user(
    visit, user, site, reader, other, origin
):
    other.add(f"{origin.url}/feed")
    second = visit.new_tab()
    second.follow("Note 1")
    shows(second, 1)
    user.keys("s")
    second.keys("s", "m")
    close_offline(user, second)
    assert reader.titles(starred=True) == []

    for who, unread in [(other, ["Note 0", "Note 1"]), (reader, ["Note 1"])]:
        user.page.context.add_cookies([{"name": COOKIE, "value": who.token, "url": site}])
        tab = visit.new_tab()
        expect(tab.titles).to_have_text(unread)
        tab.page.close()

    assert (reader.titles(starred=True), other.titles(starred=True)) == (["Note 0", "Note 1"], [])


def test_marks_sent_by_a_closing_tab_are_not_sent_again(visit, user, reader):
    blank = visit.new_tab("about:blank")
    # The answer never reaches the script, as when the page has gone.
    user.page.evaluate("""() => {
        const send = fetch;
        window.fetch = (...call) => { send(...call); window.fetch = never; return never(); };
        function never() { return new Promise(() => {}); }
    }""")
    user.keys("s")
    user.page.goto("about:blank")
    blank.until(lambda: RECEIPT_COOKIE in [one["name"] for one in blank.page.context.cookies()])
    reader.mark(reader.ids("Note 0"), read=False, starred=False)

    expect(visit.new_tab().titles).to_have_text(["Note 0", "Note 1"])
    assert reader.titles(starred=True) == []


def test_slow_batch_does_not_undo_another_tabs_newer_mark(visit, user, reader):
    held = []
    user.page.route(
        "**/graphql",
        lambda route: (
            held.append(route)
            if not held and "markArticles" in route.request.post_data
            else route.continue_()
        ),
    )
    user.keys("s")
    user.page.clock.run_for(3000)
    user.until(lambda: held)
    second = visit.new_tab("/#/read?show=starred")
    second.follow("Note 0")
    shows(second, 0)
    second.keys("s")
    second.follow("All articles")
    expect(second.titles).to_have_count(2)
    assert reader.titles(starred=True) == []

    with user.page.expect_response(lambda reply: reply.request == held[0].request):
        held[0].continue_()
    user.follow("Starred")

    user.sees("No stars yet")

    second.page.close()
    user.follow("All articles")
    user.follow("Note 1")
    shows(user, 1)
    held.clear()  # the next batch is never answered
    user.keys("s")
    user.follow("Starred")
    user.until(lambda: held)
    user.page.clock.fast_forward(120_000)
    user.until(lambda: user.page.clock.run_for(1000) or "Note 1" in reader.titles(starred=True))
    expect(user.page.get_by_role("progressbar")).to_have_count(0)


def test_marks_are_sent_where_storage_is_refused(visit, publish, reader):
    publish(1)
    visit.page.add_init_script(
        "Object.defineProperty(window, 'localStorage', { get() { throw new Error('Refused') } })"
    )
    user = visit(reader)
    user.follow("Note 0")
    shows(user, 0)
    user.press("Star")
    user.follow("Starred")
    user.until(lambda: reader.titles(read=True, starred=True) == ["Note 0"])


@pytest.mark.parametrize("sender", ["this tab", "another tab"])
def test_star_that_the_server_did_not_take_is_taken_back(visit, user, reader, sender):
    reader.remove(reader.feeds()[0]["id"])
    user.keys("s")
    is_pressed(user, "Star", True)

    if sender == "this tab":
        user.page.clock.run_for(3000)
    else:
        visit.new_tab()

    expect(user.notice).to_have_text("1 article could not be starred: no longer on the server.")
    is_pressed(user, "Star", False)
    expect(user.page.locator(".row.starred")).to_have_count(0)


def stars_an_article(user):
    user.keys("s")
    is_pressed(user, "Star", True)
    user.follow("Manage feeds")


def deletes_the_feed(user):
    user.press("Delete Harbour Notes")
    user.press("Delete")


def deletes_in_bulk(user):
    user.field("Select Harbour Notes").check()
    user.press("Delete")
    user.press("Delete")


@pytest.mark.parametrize("delete", [deletes_the_feed, deletes_in_bulk])
def test_feed_is_deleted_only_once_its_stars_are_saved(user, reader, delete):
    reconnect = user.fail_requests("markArticles")
    stars_an_article(user)

    delete(user)
    expect(user.dialog).to_contain_text("Your latest marks have to be saved first.")
    assert len(reader.feeds()) == 1
    reconnect()
    user.press("Delete")

    user.sees("Deleted 1 feed.")
    assert reader.titles(starred=True) == ["Note 0"]


def test_address_is_changed_only_once_the_stars_are_saved(user, reader, origin):
    reconnect = user.fail_requests("markArticles")
    stars_an_article(user)
    user.press("Edit Harbour Notes")

    user.submit("Save", {"Address": f"{origin.url}/moved"})
    expect(user.dialog).to_contain_text("Your latest marks have to be saved first.")
    assert reader.feeds()[0]["url"] == f"{origin.url}/feed"
    reconnect()
    user.press("Save")

    expect(user.dialog).to_have_count(0)
    assert reader.titles(starred=True) == ["Note 0"]


@pytest.mark.parametrize("is_saved", [True, False])
def test_deletion_waits_for_a_tag_that_is_on_its_way(user, reader, is_saved):
    held = user.hold_requests("tagArticles")
    user.keys("t")
    user.submit("Save", {"New tag": "Later"})
    user.until(lambda: held)
    user.keys("Escape")
    user.follow("Manage feeds")
    deletes_the_feed(user)

    if is_saved:
        held[0].continue_()
        user.sees("Deleted 1 feed.")
        assert reader.titles(tag="Later") == ["Note 0"]
    else:
        held[0].abort()
        expect(user.notice).to_contain_text("The server cannot be reached.")
        expect(user.dialog).to_contain_text("The server cannot be reached.")
        assert len(reader.feeds()) == 1


def test_archive_holds_a_star_that_was_not_yet_sent(user):
    stars_an_article(user)
    user.press("Export")
    with user.page.expect_download() as download:
        user.follow("Download archive")
    assert b'"starred":true' in gzip.decompress(download.value.path().read_bytes())


def test_no_folder_name_stays_in_the_browser_after_signing_out(user):
    user.fail_requests("markArticles")
    user.press("Feeds in Coast")
    user.press("Sign out")
    expect(user.field("E-mail")).to_be_visible()
    stored = user.page.evaluate("JSON.stringify(localStorage)")
    assert ("feedloom.outbox." in stored, "Coast" in stored) == (True, False)
