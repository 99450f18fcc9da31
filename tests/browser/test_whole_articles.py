import io
import wave

import pytest
from playwright.sync_api import expect

from tests.support.origin import item, rss
from tests.support.pages import PNG, PROSE, web_page

LOCK_SCREEN = """window.lockScreen = {};
    const { setActionHandler } = MediaSession.prototype;
    MediaSession.prototype.setActionHandler = function (name, handler) {
        lockScreen[name] = handler;
        setActionHandler.call(this, name, handler);
    };"""


def test_a_star_reads_in_full_after_its_site_has_gone(visit, loom, reader, origin):
    loom.configure(og_images=True)
    origin.put("/wall.png", PNG)
    figure = '<figure><img src="/wall.png"><figcaption>The wall</figcaption></figure>'
    page = origin.put("/tide", web_page(f"<p>{PROSE}</p>{figure}<p>Later. {PROSE}</p>"))
    posts = [
        item("Tide", link=page, text="One sentence."),
        item("Paper", link=origin.put("/p", b"%PDF-"), text="Abstract."),
    ]
    reader.add(origin.put("/feed", rss(*posts)))
    loom.work()
    user = visit(reader, time_stands_still=True)
    for title, outcome in (
        ("Paper", "No full text: The link leads to a PDF"),
        ("Tide", "barnacles"),
    ):
        user.follow(title)
        expect(user.article.locator(".prose")).to_be_visible()
        user.keys("f")
        user.sees("Fetching the full text")
        loom.work()
        user.in_time(user.article.get_by_text(outcome))
    user.press("Star")
    user.until(lambda: user.page.clock.run_for(3000) or reader.titles(starred=True))
    loom.work()
    origin.close()

    user.page.reload()
    expect(user.article).to_contain_text("barnacles")
    picture = user.article.locator("figure img")
    picture.scroll_into_view_if_needed()
    expect(picture).to_have_js_property("naturalWidth", 2)
    assert picture.get_attribute("src").startswith("/pictures/")


@pytest.fixture
def podcast(loom, reader, origin):
    with wave.open(sound := io.BytesIO(), "wb") as silence:
        silence.setparams((1, 1, 8000, 0, "NONE", ""))
        silence.writeframes(b"\x80" * 8000 * 120)

    def ranges(asked):
        body, start = (
            sound.getvalue(),
            int(asked.headers.get("Range", "=0-").split("=")[1].split("-")[0]),
        )
        return 206, {"Content-Range": f"bytes {start}-{len(body) - 1}/{len(body)}"}, body[start:]

    def files(**types):
        return "".join(
            f'<enclosure url="/{n}" type="{t}" length="2000000"/>' for n, t in types.items()
        )

    origin.put("/sound", ranges)
    for name in ("art", "one", "two"):
        origin.put(f"/{name}", PNG)
    posts = [
        item("Episode", text="Notes.", extra=files(sound="audio/wav", slides="application/pdf")),
        item("Lost", extra=files(gone="video/mp4")),
        item(
            guid="3",
            text="Two pictures",
            extra=files(one="image/png", two="image/png") + "<category>Sea</category>",
        ),
    ]
    reader.add(origin.put("/feed", rss(*posts, extra="<image><url>/art</url></image>")))
    loom.work()


def test_recordings_files_galleries_and_posts_without_a_title(visit, loom, reader, origin, podcast):
    loom.configure(picture_cache_bytes=0)
    [episode] = reader.ids("Episode")
    reader("mutation($id: ID!) { setPlayed(articleId: $id, seconds: 60) { id } }", id=episode)
    visit.page.add_init_script(LOCK_SCREEN)
    user = visit(reader)
    user.follow("Episode")
    expect(user.article.locator(".picture")).to_have_attribute("src", origin.url + "/art")
    expect(user.article.get_by_role("list", name="Files")).to_contain_text("2.0 MB")
    user.press("Resume audio")
    audio = user.page.locator("audio")
    player, slider = user.page.get_by_role("complementary", name="Player"), user.field("Position")
    expect(player.locator("img")).to_have_attribute("src", origin.url + "/art")
    shown = "(({ artist, artwork }) => [artist, artwork[0]?.src])(navigator.mediaSession.metadata)"
    user.until(lambda: user.page.evaluate(shown) == ["Harbour Notes", origin.url + "/art"])
    expect(slider).to_be_enabled()
    user.press("Pause audio")
    slider.fill("20")
    for button, time in [("Forward 30 seconds", "0:50"), ("Back 15 seconds", "0:35")]:
        user.press(button)
        expect(slider).to_have_attribute("aria-valuetext", f"{time} of 2:00")
    assert user.violations(".player") == []
    user.page.evaluate("lockScreen.seekto({ seekTime: 119.9 }); lockScreen.play()")
    user.sees("Play audio")  # as it has ended
    user.until(lambda: played(reader) == 0)
    set_played(reader, 61)  # on another device
    user.press("Resume audio")
    user.field("Speed").select_option("2")
    user.follow("Account")
    user.until(lambda: audio.evaluate("one => one.currentTime") > 62)
    assert audio.evaluate("one => [one.paused, one.playbackRate]") == [False, 2]
    user.press("Close the player")
    user.until(lambda: reader.articles("playedSeconds", ids=[episode])[0]["playedSeconds"] >= 62)

    user.follow("All articles")
    expect(user.titles).to_have_text(["Episode", "Lost", "Two pictures"])
    user.follow("Lost")
    user.press("Play video")
    user.sees("The file is missing")
    user.follow("Two pictures")
    expect(user.article.locator(".prose img")).to_have_count(2)
    expect(user.article.get_by_role("list", name="Categories")).to_have_text("Sea")


def set_played(reader, seconds):
    mutation = "mutation($id: ID!, $at: Int!) { setPlayed(articleId: $id, seconds: $at) { id } }"
    reader(mutation, id=reader.ids("Episode")[0], at=seconds)


def played(reader):
    return reader.articles("playedSeconds", ids=reader.ids("Episode"))[0]["playedSeconds"]


@pytest.fixture
def listener(visit, reader, podcast):
    """Has resumed the episode at 10 s and stopped it at 50 s, with the server out of reach."""
    set_played(reader, 10)
    user = visit(reader, time_stands_still=True)
    user.follow("Episode")
    expect(user.article).to_contain_text("Notes.")
    user.reconnect = user.fail_requests("")
    user.press("Resume audio")
    audio = user.page.locator("audio")
    user.until(lambda: audio.evaluate("audio => audio.readyState && audio.currentTime >= 10"))
    audio.evaluate("audio => { audio.pause(); audio.currentTime = 50 }")
    user.press("Close the player")
    user.sees("not saved yet")
    assert played(reader) == 10
    return user


@pytest.mark.parametrize(("elsewhere", "kept"), [(10, 50), (30, 50), (90, 90), (0, 0)])
def test_position_outlives_its_page_unless_another_device_has_played_on(
    listener, reader, elsewhere, kept
):
    listener.page.clock.run_for(60_000)
    listener.page.evaluate("() => { window.fetch = () => Promise.reject(new TypeError()) }")
    listener.page.goto("about:blank")
    set_played(reader, elsewhere)
    listener.reconnect()

    listener.page.goto("/#/read?show=all")

    expect(listener.titles).to_have_count(3)  # a list waits for the outbox
    assert played(reader) == kept


def test_position_of_an_article_that_has_gone_holds_up_no_mark(listener, reader):
    reader.mark(reader.ids("Lost"), starred=True)
    reader.remove(reader.feeds()[0]["id"])
    listener.reconnect()

    listener.follow("Starred")

    expect(listener.titles).to_have_text(["Lost"])
    assert "feedloom.outbox." not in listener.page.evaluate("JSON.stringify(localStorage)")


def test_a_feed_is_hidden_and_given_a_selector_and_a_star_tells_its_state(
    visit, loom, reader, origin
):
    loom.configure(og_images=True)
    page = origin.put("/tide", web_page(f"<p>{PROSE}</p></article><aside>Puffins nest.</aside>"))
    posts = [item("Tide", link=page, text="Teaser."), item("Lost", link="/lost", text="Brief.")]
    feed_id = reader.add(origin.put("/feed", rss(*posts)))
    loom.work()
    user = visit(reader)
    user.go("feeds")
    user.press("Edit Harbour Notes")
    user.page.get_by_text("Say where on a page").click()
    user.field("Hide from Unread").check()
    user.submit("Save", {"Content selector": "aside >"})
    user.sees("See character 8")
    user.submit("Save", {"Content selector": "aside"})
    user.sees("Hidden from Unread")
    user.go("read")
    user.sees("All caught up")
    assert "(" not in user.page.title()
    user.go(f"read?feed={feed_id}")
    for title, note, text in (
        ("Lost", "but not the page. The page is gone", "Brief."),
        ("Tide", "Your star keeps this page.", "Puffins nest."),
    ):
        user.follow(title)
        user.press("Star")
        user.sees("Fetching the page for your star")
        loom.work()
        user.sees(note)
        expect(user.article.locator(".prose")).to_have_text(text)
