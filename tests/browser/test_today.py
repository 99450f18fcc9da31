import json

import pytest
from playwright.sync_api import expect

from tests.support.origin import item, rss
from tests.support.reports import REPORTS
from tests.support.workers import running

STORM, NO_FERRIES, LIBRARY, BREAD = (title for title, _ in REPORTS["English"])


@pytest.fixture
def day(loom, reader, origin):
    for n, (title, text) in enumerate(REPORTS["English"]):
        feed = origin.put(f"/{n}", rss(item(title, text=text), title=f"Feed {n}"))
        reader.add(feed, folders=["Town"])
    loom.work()


def test_a_day_is_read_by_keys_and_ranked_by_wishes(visit, loom, reader, origin, day):
    user = visit(reader, "/#/today")
    user.sees("No worker is running")
    topic = user.page.locator(".topic")
    with running(loom.db):
        user.sees("4 articles in 3 topics")
        expect(topic).to_contain_text("2 of your feeds report it.")
        user.keys("j", "s", "d")
        user.until(lambda: {STORM, NO_FERRIES} <= set(reader.titles(read=True)))
        user.keys("Escape")
        user.press("Done with the rest")
        user.until(lambda: reader.titles(read=False) == [])
        user.press("Undo")
        user.until(lambda: len(reader.titles(read=False)) == 1)

        origin.put("/3", rss("Fog tonight", title="Feed 3"))
        loom.clock.advance(seconds=1)
        reader.refresh()
        user.press("Take in 1 newer article")
        expect(user.page.get_by_role("region", name="Town")).to_contain_text("Fog tonight")

        topic.get_by_role("link").first.focus()
        user.press("Less like this")
        expect(topic).to_have_count(0)
        user.press("Schedules and ranking")
        user.submit("Add the schedule", {"Time": "06:45"})
        user.sees("Every day")
        user.dialog.get_by_role("button", name="Undo").click()
        expect(topic).to_have_count(1)


def test_the_models_text_links_to_articles_and_its_failure_hides_nothing(
    visit, loom, reader, origin, day, model
):
    loom.configure(summaries_per_day=1)
    origin.put("/v1/chat/completions", json.dumps({"error": "No credit."}).encode(), status=402)
    user = visit(reader, "/#/today")
    with running(loom.db):
        user.sees("4 articles in 3 topics")
        assert "/v1/chat/completions" not in origin.paths
        user.press("Have the model write it up")
        user.sees("No credit.")
        expect(user.page.locator(".topic")).to_contain_text(STORM)

        model("The ferry <b>stays</b> in port [1][99].")
        user.press("Have the model write it up")
        expect(user.page.locator(".topic-text")).to_contain_text("The ferry <b>stays</b> in port.")
        user.page.locator(".citation").click()
        expect(user.article).to_contain_text("Eastbrook")
        user.press("Have the model write it up")
        user.sees("allowance for the day")
