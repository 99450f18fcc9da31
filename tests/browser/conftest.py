"""Chromium, which can reach nothing but loopback, and the product on a real server.

These tests need `chromium` on PATH, and `npm install --prefix tests/browser --no-package-lock`.
"""

import json
import re
import shutil
from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect, sync_playwright

from api.credentials import COOKIE
from tests.browser.chromium import FLAGS
from tests.browser.visit import DESK, NODE_MODULES, Visit
from tests.support.loom import Clock
from tests.support.origin import item, rss
from tests.support.programs import lacking
from tests.support.streams import serving

ELSEWHERE = re.compile(r"^(?!http://127\.0\.0\.1:\d+/|blob:|data:)")

expect.set_options(timeout=20_000)  # only a failure waits this long


@pytest.fixture(scope="session")
def browser():
    names = ("chromium-headless-shell", "chromium", "chromium-browser")  # the lightest first
    if not (chromium := next(filter(None, map(shutil.which, names)), None)):
        lacking("chromium on PATH")
    if not NODE_MODULES.is_dir():
        lacking("`npm install --prefix tests/browser --no-package-lock`")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=FLAGS)
        yield browser
        browser.close()


@pytest.fixture
def kind():
    return "sqlite"


@pytest.fixture
def clock():
    """Starts at the real time, which the browser goes by."""
    clock = Clock()
    clock.now = datetime.now(UTC)
    return clock


@pytest.fixture
def model(loom, origin):
    """Sets what the language model answers."""
    loom.configure(llm_url=f"{origin.url}/v1", llm_key="key")

    def answer(text):
        reply = {"choices": [{"message": {"content": text}}]}
        origin.put("/v1/chat/completions", json.dumps(reply).encode())

    return answer


@pytest.fixture
def publish(loom, reader, origin):
    """Makes the feed hold so many articles: "Note 0" is the newest."""
    start = loom.clock.now
    reader.add(f"{origin.url}/feed", folders=["Coast"])

    def publish(count, *more):
        notes = [
            item(
                f"Note {n}",
                link=origin.put(f"/notes/{n}", b"The original"),
                text=f"Body {n}.",
                date=start - timedelta(minutes=n),
            )
            for n in range(count)
        ]
        origin.put("/feed", rss(*notes, *more))
        reader.refresh()
        loom.work()

    return publish


@pytest.fixture
def site(loom):
    with serving(loom) as url:
        yield url


@pytest.fixture
def zone():
    return "UTC"


@pytest.fixture
def visit(browser, site, zone):
    """Opens an address, signed in as `user` if one is given. No script may fail meanwhile."""
    context = browser.new_context(
        base_url=site, viewport=DESK, locale="en-GB", timezone_id=zone, reduced_motion="reduce"
    )
    opened = Visit(context.new_page())

    def refuse(route):
        opened.faults.append(f"asked for {route.request.url}")
        route.abort()

    context.route(ELSEWHERE, refuse)

    def open_as(user=None, address="/", *, time_stands_still=False):
        if time_stands_still:
            opened.stop_time()
        if user:
            context.add_cookies([{"name": COOKIE, "value": user.token, "url": site}])
        opened.page.goto(address)
        return opened

    def new_tab(address="/"):
        tab = Visit(context.new_page())
        tab.faults = opened.faults
        tab.page.goto(address)
        return tab

    open_as.page, open_as.new_tab = opened.page, new_tab
    yield open_as
    context.close()
    assert opened.faults == []
