"""Following pages and JSON, and saving pages."""

import json
from urllib.parse import quote, unquote

from playwright.sync_api import expect

from tests.support.lists import news
from tests.support.pages import PROSE, web_page
from tests.support.workers import running

TITLES = ["The second of the posts", "The first of the posts"]


def test_a_page_is_followed_broken_and_mended(visit, loom, reader, origin):
    url = origin.put("/news", news(TITLES))
    user = visit(reader, "/#/feeds")
    with running(loom.db):
        user.press("Add feed")
        user.submit("Find feeds", {"Address": url})
        user.sees(TITLES[1])
        user.press("Follow A list of 2 items")
        user.sees("2 articles to read")
        user.press("Done")

        origin.put(
            "/news",
            news(
                ["A post after the move", *TITLES],
                '<p class="new"><a href="/posts/{n}">{title}</a>',
            ),
        )
        user.press("Refresh News")
        user.sees("layout has changed")
        user.press("Look again")
        user.press("Use: A list of 3 items")
        user.sees("3 unread")


def test_selectors_are_edited_beside_a_preview(visit, loom, reader, origin):
    url = origin.put(
        "/api", json.dumps({"rows": [{"what": "<b>One</b> & two", "at": "/1"}]}).encode()
    )
    user = visit(reader, "/#/feeds")
    with running(loom.db):
        user.press("Add feed")
        user.submit("Find feeds", {"Address": url})
        user.press("Give selectors")
        user.page.get_by_label("Items").fill("rows[")
        user.sees("it ends too soon")
        user.page.get_by_label("Items").fill("rows")
        user.page.get_by_label("Title").fill("what")
        expect(user.page.get_by_label("Preview")).to_contain_text("One & two")
        user.page.get_by_role("button", name="Follow", exact=True).click()
        user.sees("1 article to read")


def test_pages_are_saved_from_add_feed_the_share_sheet_and_the_bookmarklet(
    visit, loom, reader, origin, site
):
    url = origin.put(
        "/tide", web_page(f"<p>{PROSE}</p>", '<meta property="og:type" content="article">')
    )
    user = visit(reader, "/#/feeds")
    with running(loom.db):
        user.press("Add feed")
        user.submit("Find feeds", {"Address": url})
        user.sees("This page is an article.")
        user.press("Save the page")
        user.sees("barnacles")
        expect(user.row("Tide")).to_be_visible()

    user.page.goto(f"/?text={quote(f'Look at {url}')}")
    expect(user.page.get_by_label("Address")).to_have_value(url)
    script = user.page.get_by_role("link", name="Save to Feedloom").get_attribute("href")
    code = unquote(script.removeprefix("javascript:"))
    opens = user.page.evaluate(
        f"() => {{ let at; const open = (to) => at = to; {code}; return at; }}"
    )
    assert opens == f"{site}/#/save?url={quote(user.page.url, safe='')}"
    user.press("Save the page")
    user.choose("Delete the saved page")
    user.press("Delete")
    user.until(lambda: reader.articles() == [])
