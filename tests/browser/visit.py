"""A page, with the dashboard's parts found as a screen reader would find them."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

from playwright.sync_api import Error, expect

from api.credentials import COOKIE

NODE_MODULES = Path(__file__).parent / "node_modules"
DESK = {"width": 1120, "height": 600}  # the least for three columns: drawing is most of the cost
PHONE = {"width": 360, "height": 740}
AUDIT = """async (within) => {
    const { violations } = await axe.run(within, { resultTypes: ["violations"], preload: false });
    const faults = violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
    const tooWide = [...document.querySelectorAll("html, main, dialog, .scroller")]
        .filter((box) => box.scrollWidth > box.clientWidth)
        .map((box) => `scrolls sideways: ${box.localName}`);
    return [...faults, ...tooWide];
}"""
# A dialog that is saving, or has closed and has yet to give the focus back.
GOING_DIALOG = "dialog[open] form button[aria-disabled], dialog:not([open])"


class Visit:
    def __init__(self, page):
        self.page, self.faults, self.queries = page, [], []
        self.dialog = page.get_by_role("dialog")
        self.article = page.get_by_role("article")
        self.sidebar = page.get_by_role("navigation", name="Main")
        self.notice = page.locator("#notices")
        self.titles = page.locator(".row-title")
        self._reachable = page.locator("dialog[open], body:not(:has(dialog[open]))")
        page.on("pageerror", lambda error: self.faults.append(str(error)))
        page.on("console", self._note_policy_breach)
        page.on("request", self._note_query)

    def _note_policy_breach(self, message):
        if "Content Security Policy" in message.text or "Trusted" in message.text:
            self.faults.append(message.text)

    def _note_query(self, request):
        if request.method == "POST" and request.post_data:
            self.queries.append(request.post_data_json["query"])

    def settle(self):
        """Wait for a dialog that is about to go. Unlike a click, a key or a script would not."""
        expect(self.page.locator(GOING_DIALOG)).to_have_count(0)

    def go(self, fragment):
        self.settle()
        self.page.evaluate("fragment => { location.hash = fragment }", fragment)

    def press(self, name):
        self._reachable.get_by_role("button", name=name, exact=True).click()

    def choose(self, name):
        """Press a tool of the list or the article, by way of More if it is not in sight."""
        tool = self._reachable.get_by_role("button", name=name, exact=True)
        more = self._reachable.get_by_role("button", name="More", exact=True)

        def is_in_sight():
            if not tool.count() and self.page.locator("dialog.menu[open]").count():
                self.keys("Escape")  # the menu was of a screen that had yet to be replaced
            if not tool.count() and more.count():
                more.last.dispatch_event("click")
            return tool.count()

        self.until(is_in_sight)
        tool.click()

    def follow(self, name):
        self._reachable.get_by_role("link", name=name).first.click()

    def row(self, title):
        return self.page.locator(".row", has=self.page.get_by_text(title, exact=True))

    def field(self, label):
        return self.page.get_by_label(label, exact=True)

    def submit(self, button, values):
        for label, value in values.items():
            self.field(label).fill(value)
        self.press(button)

    def keys(self, *keys):
        """Escape waits for nothing, so that it can close a dialog that is still saving."""
        for key in keys:
            if key != "Escape":
                self.settle()
            self.page.keyboard.press(key)

    def box(self, locator):
        """Where an element is, once it has stopped moving and being drawn anew."""
        seen = [None]

        def is_at_rest():
            seen.append(locator.bounding_box())
            return seen[-1] and seen[-1] == seen[-2]

        self.until(is_at_rest, pause=30)
        return seen[-1]

    def sees(self, text):
        expect(self.page.get_by_text(text).locator("visible=true").first).to_be_visible()

    def sees_error(self, label, error, kept):
        field = self.field(label)
        expect(field).to_have_attribute("aria-invalid", "true")
        expect(field.locator("xpath=following-sibling::*[1]")).to_contain_text(error)
        expect(field).to_have_value(kept)
        expect(field).to_be_focused()

    def violations(self, within="html"):
        """All that axe-core finds in a part of the page, and whatever is too wide for its box."""
        if not self.page.evaluate("'axe' in window"):
            self.page.evaluate((NODE_MODULES / "axe-core" / "axe.min.js").read_text())
        return self.page.evaluate(AUDIT, within)

    def fail_requests(self, naming):
        """Cuts the connection of each request that names this field. Returns a way to stop."""

        def cut(route):
            return route.abort() if naming in route.request.post_data else route.fallback()

        self.page.route("**/graphql", cut)
        return lambda: self.page.unroute("**/graphql", cut)

    def hold_requests(self, naming):
        """Keeps back each request that names this field, in the list that it returns."""
        held = []

        def hold(route):
            return held.append(route) if naming in route.request.post_data else route.fallback()

        self.page.route("**/graphql", hold)
        return held

    def stop_time(self):
        """Timers then fire only in `page.clock.run_for`, however slow the machine is."""
        self.page.clock.pause_at(datetime.now(UTC) + timedelta(hours=1))

    def in_time(self, locator, step=1000):
        """Lets the stopped time pass until it is there."""
        self.until(lambda: self.page.clock.run_for(step) or locator.count())

    def until(self, check, pause=100):
        """Like `loom.until`, but lets the browser's requests through, and the page reload."""
        for _ in range(30_000 // pause):
            try:
                if check():
                    return
            except Error as error:
                if "Execution context was destroyed" not in error.message:
                    raise
            self.page.wait_for_timeout(pause)
        raise AssertionError("it never happened")


def lose_reply(user, naming):
    """The server carries out the next request that names this field, but its reply never comes."""

    def lose(route):
        if naming not in route.request.post_data:
            return route.fallback()
        route.fetch()
        route.abort()
        return user.page.unroute("**/graphql", lose)

    user.page.route("**/graphql", lose)


def shows(user, number):
    expect(user.article.locator(".prose")).to_have_text(f"Body {number}.")


def search(user, query):
    user.settle()
    user.page.get_by_role("search", include_hidden=True).wait_for(state="attached")
    if user.field("Search articles").is_hidden():
        user.press("Search")
    user.field("Search articles").fill(query)
    user.keys("Enter")


def opml(*rows):
    return f"<opml><body>{''.join(rows)}</body></opml>"


def twice(password):
    return {"New password": password, "New password again": password}


def use_up_allowance(loom, reader):
    loom.configure(rate_limits=True, free_rate=1, dashboard_rate=30)
    browser = loom.app.test_client()
    browser.set_cookie(COOKIE, reader.token)
    for _ in range(30):
        browser.post("/graphql")
