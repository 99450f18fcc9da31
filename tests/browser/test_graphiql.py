import re

from playwright.sync_api import expect

from tests.browser.visit import NODE_MODULES

CDN_FILE = re.compile(r"https://unpkg\.com/([\w-]+)@[\d.]+/(.+)")


def serve_from_npm(route):
    """The page's integrity hashes hold these to the versions that it names."""
    package, path = CDN_FILE.fullmatch(route.request.url).groups()
    route.fulfill(path=NODE_MODULES / package / path, headers={"Access-Control-Allow-Origin": "*"})


def test_example_query_runs_with_the_dashboards_cookie(visit, reader, origin):
    reader.add(f"{origin.url}/feed", title="Harbour Notes")
    visit.page.route(CDN_FILE, serve_from_npm)
    page = visit(reader, "/graphql").page
    expect(page.get_by_role("region", name="Query Editor")).to_contain_text("mutation SignIn")

    page.get_by_role("button", name="Execute query").click()
    page.get_by_role("menuitem", name="Read").click()

    expect(page.get_by_role("region", name="Result Window")).to_contain_text("Harbour Notes")
