from playwright.sync_api import expect
from sqlalchemy import delete

from models.base.urls import key_of
from models.features.picture_cache.tables import cached_pictures
from tests.support.origin import item
from tests.support.pages import PROSE
from tests.support.workers import running

TALL = b'<svg xmlns="http://www.w3.org/2000/svg" width="400" height="700"><rect width="9"/></svg>'
TOP_OF = "one => Math.round(one.getBoundingClientRect().top)"


def test_pictures_come_through_the_server_and_keep_their_room(
    visit, loom, publish, reader, elsewhere
):
    def illustrated(name, count):
        urls = (elsewhere.put(f"/{name}{n}", TALL) for n in range(count))
        return "".join(f'<p>Part {n}. {PROSE}</p><img src="{url}">' for n, url in enumerate(urls))

    lost = f'<img src="{elsewhere.url}/lost" alt="A chart">'
    publish(
        0, item("Long", text=lost + illustrated("a", 20)), item("Next", text=illustrated("b", 5))
    )
    with running(loom.db):
        user = visit(reader)  # whose browser would fail the test by asking the pictures' host
        expect(user.row("Next").locator(".picture")).to_have_js_property("naturalWidth", 400)
        user.follow("Long")
        expect(user.article.get_by_role("link", name="A chart")).to_be_visible()
        user.until(lambda: "/b2" in elsewhere.paths)
        assert {"/a19", "/b3"}.isdisjoint(elsewhere.paths)
        expect(user.article.locator(".prose img").nth(5)).to_have_attribute("width", "400")
        place = user.article.get_by_text("Part 5.")
        place.evaluate("one => one.scrollIntoView()")
        expect(user.article.locator(".prose img").nth(5)).to_have_js_property("naturalWidth", 400)
        before = place.evaluate(TOP_OF)
    with loom.db.write() as tx:  # as when the cache has dropped pictures above the place
        dropped = [key_of(f"{elsewhere.url}/a{n}") for n in (1, 4)]
        tx.run(delete(cached_pictures).where(cached_pictures.c.url_key.in_(dropped)))
    user.page.route("**/pictures/**", lambda _: None)  # as on a slow network
    user.page.reload(wait_until="domcontentloaded")
    user.until(lambda: place.count() and abs(place.evaluate(TOP_OF) - before) <= 1)


def test_pictures_wait_for_a_worker_with_a_word_and_from_the_top(
    visit, loom, publish, reader, elsewhere
):
    urls = [elsewhere.put(f"/{n}", TALL) for n in range(60)]
    small = "".join(f'<img src="{url}" width="40" height="40">' for url in urls)
    publish(0, item("Gallery", text=small))
    user = visit(reader)

    def is_full(sent):
        return "fetchPictures" in (body := sent.post_data or "") and body.count('"url"') == 50

    with user.page.expect_request(is_full) as sent:
        user.follow("Gallery")
    wanted = [one["url"] for one in sent.value.post_data_json["variables"]["wanted"]]
    assert list(dict.fromkeys(wanted))[:49] == urls[:49]  # the list's thumbnail may be among them
    expect(user.notice).to_contain_text("No worker is running")
