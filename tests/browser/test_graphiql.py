import gzip
from pathlib import Path

from playwright.sync_api import expect

from api.graphql.graphiql import LIBRARIES
from tests.browser.visit import NODE_MODULES
from tests.support.origin import rss


def test_examples_run_with_the_dashboards_cookie_and_no_internet(visit, loom, reader, origin):
    reader.add(origin.put("/feed", rss("Spring tide")), title="Harbour Notes")
    page = visit(reader, "/graphql").page
    expect(page.get_by_role("region", name="Query Editor")).to_contain_text("mutation SignIn")
    result = page.get_by_role("region", name="Result Window")

    page.get_by_role("button", name="Execute query").click()
    page.get_by_role("menuitem", name="Read").click()
    expect(result).to_contain_text("Harbour Notes")

    page.get_by_role("button", name="Execute query").click()
    with page.expect_response(lambda reply: "event-stream" in reply.headers["content-type"]):
        page.get_by_role("menuitem", name="Watch").click()
    loom.work()
    expect(result).to_contain_text("Spring tide")


def test_libraries_are_as_their_makers_published_them(browser):
    assert len(LIBRARIES) == 5
    for name, packed in LIBRARIES.items():
        package = NODE_MODULES / name.rpartition("-")[0]
        published = [one.read_bytes() for one in package.rglob(f"*.min{Path(name).suffix}")]
        assert gzip.decompress(packed.read_bytes()) in published, name
