"""Every screen follows what happens elsewhere, by the stream or else by polling."""

from playwright.sync_api import expect

from tests.browser.visit import shows
from tests.support.origin import item, rss

STREAMS = """{
    const send = fetch;
    window.streams = [];
    window.fetch = (url, options) => {
        if (options.headers.Accept === "text/event-stream") streams.push(options.signal);
        return send(url, options);
    };
}"""
HELD = "streams.filter((signal) => !signal.aborted).length"
HIDE = """Object.defineProperty(document, "hidden", { value: true });
    document.dispatchEvent(new Event("visibilitychange"))"""


def test_news_moves_nothing_and_tabs_share_one_stream(visit, publish, loom, reader):
    publish(12)
    visit.page.context.add_init_script(STREAMS)
    user = visit(reader, time_stands_still=True)
    user.sees("12 unread")
    user.page.clock.run_for(1000)

    reader.mark(reader.ids("Note 1"), read=True, starred=True)
    expect(user.page.locator(".row.read.starred")).to_contain_text("Note 1")
    expect(user.page).to_have_title("(11) Unread · Feedloom")

    user.follow("Note 8")
    shows(user, 8)
    before = user.row("Note 8").bounding_box()
    loom.clock.advance(hours=1)
    failed = []
    user.page.route(
        "**/graphql",
        lambda route: (
            failed.append(route.fulfill(status=502))
            if not failed and "nodes { id publishedAt createdAt }" in route.request.post_data
            else route.fallback()
        ),
    )
    publish(12, item("Gale"), item("Fog"))
    user.in_time(user.page.get_by_role("button", name="Show 2 new articles"))
    assert failed
    assert user.row("Note 8").bounding_box() == before
    user.keys(".")
    expect(user.titles.first).to_have_text("Gale")
    shows(user, 8)

    second = visit.new_tab("/#/feeds")
    user.until(lambda: [tab.page.evaluate(HELD) for tab in (user, second)] == [0, 1])
    reader.update(reader.feeds()[0]["id"], title="Quay")
    second.in_time(second.page.locator(".feed", has_text="Quay"))
    second.page.evaluate(HIDE)
    user.until(lambda: [tab.page.evaluate(HELD) for tab in (user, second)] == [1, 0])


def test_screens_poll_when_the_stream_is_refused(visit, loom, admin, reader, origin):
    visit.page.route(
        "**/graphql",
        lambda route: (
            route.fulfill(status=503)
            if "subscription" in route.request.post_data
            else route.fallback()
        ),
    )
    feed_id = reader.add(origin.put("/harbour", rss("Tides")))
    add_hook = "mutation($url: String!) { addWebhook(url: $url) { secret } }"
    user = visit(reader, "/#/account?tab=webhooks", time_stands_still=True)
    user.sees("No webhooks yet.")

    def sees(text):
        user.in_time(user.page.locator("main").get_by_text(text), step=20_000)

    reader(add_hook, url=f"{origin.url}/hook")
    sees("nothing delivered yet")

    user.follow("Manage feeds")
    loom.configure(allowed_networks="")
    loom.work()
    sees("the operator can allow its network")
    expect(user.sidebar.get_by_role("link", name="failing")).to_be_visible()

    user.go("#/admin?tab=sources")
    user.sees("Admins only")
    admin("mutation($id: ID!) { updateUser(id: $id, isAdmin: true) { id } }", id=reader.id)
    sees("FEEDLOOM_ALLOWED_NETWORKS")
    expect(user.sidebar.get_by_role("link", name="Admin")).to_be_visible()
    reader.remove(feed_id)
    sees("Nothing is broken.")

    user.follow("Account")
    user.sees("Free plan · Admin")
    reader.fold_copies()
    admin("mutation($id: ID!) { updateUser(id: $id, isAdmin: false) { id } }", id=reader.id)
    sees("Free plan · Feedloom")
    expect(user.field("Show each story once")).to_be_checked()
