"""The dashboard in Chromium, with 1,000 feeds and 100,000 articles: the first list, and `j`."""

import argparse
import shutil
from statistics import median

from playwright.sync_api import Browser, Page, sync_playwright

from api.credentials import COOKIE
from benchmarks.rig import library
from benchmarks.rig.processes import stopping
from benchmarks.rig.product import Product, product
from tests.browser.chromium import FLAGS

LOADS, PRESSES, DEPTH = 9, 60, 2000
PAUSE_MS = 150
# The page's own clock, read once the frame that has the element is drawn.
WATCH = """
    window.shown = async (isThere) => {
        do await new Promise(requestAnimationFrame); while (!isThere());
        await new Promise((resolve) => setTimeout(resolve));
        return performance.now();
    };
    const parts = [".row", ".tree .folder"];
    window.loaded = Promise.all(parts.map((part) => shown(() => document.querySelector(part))));
    addEventListener("keydown", ({ timeStamp }) => {
        const text = () => document.querySelector(".prose");
        const before = text();
        window.answered = shown(() => text() && text() !== before).then((at) => at - timeStamp);
    }, true);
"""


def new_page(browser: Browser, ours: Product) -> Page:
    """With nothing in its cache."""
    url = f"http://127.0.0.1:{ours.port}"
    context = browser.new_context(base_url=url, viewport={"width": 1440, "height": 900})
    context.add_cookies([{"name": COOKIE, "value": ours.token, "url": url}])
    context.add_init_script(WATCH)
    return context.new_page()


def load(page: Page) -> list[float]:
    """The times to the list and to the sidebar's feeds."""
    page.goto("about:blank")
    page.goto("/")
    return page.evaluate("loaded")


def steps(page: Page) -> list[float]:
    times = []
    for _ in range(PRESSES):
        page.keyboard.press("j")
        times.append(page.evaluate("answered"))
        page.wait_for_timeout(PAUSE_MS)
    return times


def open_row(page: Page, number: int) -> None:
    rows = page.locator(".row")
    while (count := rows.count()) < number:
        page.locator(".list-foot").evaluate("foot => foot.scrollIntoView()")
        rows.nth(count).wait_for(state="attached")
    rows.nth(number - 1).click()
    page.locator(".prose").wait_for()


def measured(browser: Browser, ours: Product) -> dict[str, list[float]]:
    cold, warm = [], []
    for _ in range(LOADS):
        with (page := new_page(browser, ours)).context:
            cold.append(load(page))
            warm.append(load(page))
    load(page := new_page(browser, ours))
    at_top = steps(page)
    open_row(page, DEPTH)
    far_down = steps(page)
    page.reload()
    return {
        "First list, empty cache": [times[0] for times in cold],
        "First list, files cached": [times[0] for times in warm],
        "Sidebar's feeds, empty cache": [times[1] for times in cold],
        "`j` at the top": at_top,
        f"`j` {DEPTH:,} rows down": far_down,
        "One reload there": page.evaluate("loaded")[:1],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--articles", type=int, default=100_000)
    options = parser.parse_args()
    with product(None) as ours, sync_playwright() as playwright:
        ours.add_user(library.CAUGHT_UP)
        library.fill_ours(ours, options.articles)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
        with stopping(ours.start_web()), browser:
            results = measured(browser, ours)
    print("| ms | Median | Slowest |")
    for name, times in results.items():
        print(f"| {name} | {median(times):,.0f} | {max(times):,.0f} |")


if __name__ == "__main__":
    main()
