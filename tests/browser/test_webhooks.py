import json

import pytest
from playwright.sync_api import expect

from tests.browser.visit import lose_reply
from tests.support.origin import rss

ADD = """mutation($url: String!, $feedIds: [ID!]) {
    addWebhook(url: $url, feedIds: $feedIds) { webhook { id } } }"""
PAGE = "/#/account?tab=webhooks"


@pytest.fixture
def feeds(loom, reader, origin):
    ids = [reader.add(origin.put(f"/{name}", rss(title=name))) for name in ("Harbour", "Sky")]
    loom.work()
    return ids


def labels(user):
    return expect(user.page.locator(".entry .pill"))


def save(user):
    """Returns what the form sent."""
    with user.page.expect_request(lambda sent: "updateWebhook" in (sent.post_data or "")) as sent:
        user.press("Save")
    expect(user.dialog).to_have_count(0)
    return sent.value.post_data_json["variables"]["input"]


def test_an_edit_sends_only_what_changed_and_keeps_unlisted_feeds(visit, reader, origin, feeds):
    url = origin.url.replace("//", "//me:***@")
    reader(ADD, url=url.replace("***", "hush") + "/old", feedIds=feeds[:1])
    user = visit(reader, PAGE, time_stands_still=True)
    address = user.dialog.get_by_label("Address")

    user.press(f"Edit {url}/old")
    address.fill("ftp://example.com")
    user.press("Save")
    expect(user.dialog).to_contain_text("Address must start with http")
    address.fill(f"{url}/new")
    assert save(user) == {"url": f"{url}/new"}

    user.press(f"Edit {url}/new")
    expect(user.dialog.get_by_label("Harbour")).to_be_checked()
    user.dialog.get_by_label("Sky").check()
    assert save(user) == {"feedIds": feeds}
    user.sees("2 feeds")

    user.press(f"Edit {url}/new")
    for title in ("Harbour", "Sky"):
        user.dialog.get_by_label(title).uncheck()
    assert save(user) == {"feedIds": None}

    ids = [reader.add(f"{origin.url}/{n}", title=f"Feed {n:02}") for n in range(40)]
    reader(ADD, url=f"{origin.url}/hook", feedIds=ids)
    user.in_time(user.page.locator(".entry", has_text="40 feeds"), step=20_000)
    user.press(f"Edit {origin.url}/hook")
    user.dialog.get_by_label("Feed 00").uncheck()
    assert save(user) == {"feedIds": ids[1:]}


def test_a_test_is_watched_and_a_410_turns_it_off(visit, loom, reader, origin):
    hook = origin.put("/hook", status=410)
    reader(ADD, url=hook)
    user = visit(reader, PAGE)

    user.press(f"Test {hook}")
    labels(user).to_have_text(["Testing"])
    user.sees("No worker is running")
    loom.work()
    labels(user).to_have_text(["Off"])
    expect(user.page.locator(".entry")).to_contain_text("410 (Gone), so the webhook was turned off")
    expect(user.notice).to_contain_text("The test failed.")

    user.press(f"Turn on {hook}")
    labels(user).to_have_count(0)
    origin.put("/hook")
    user.press(f"Test {hook}")
    labels(user).to_have_text(["Testing"])
    loom.work()
    expect(user.notice).to_have_text("The test was delivered.")

    user.press(f"Turn off {hook}")
    labels(user).to_have_text(["Off"])
    expect(user.page.get_by_role("button", name=f"Turn on {hook}")).to_be_focused()
    assert reader("{ webhooks { enabled } }") == [{"enabled": False}]


def test_one_whose_last_feed_is_gone_gets_all_only_if_asked(visit, loom, reader, origin, feeds):
    hook = origin.put("/hook", status=500)
    reader(ADD, url=hook, feedIds=feeds[:1])
    reader.remove(feeds[0])
    user = visit(reader, PAGE)
    labels(user).to_have_text(["No feeds"])
    user.sees("Its last feed was removed")

    user.press(f"Test {hook}")
    user.sees("Testing")
    loom.work()
    expect(user.notice).to_contain_text("answered HTTP 500")

    user.press(f"Edit {hook}")
    assert save(user) == {}
    user.press(f"Edit {hook}")
    user.field("Or all my feeds").check()
    assert save(user) == {"feedIds": None}
    expect(user.page.locator(".entry")).to_contain_text("All feeds")


def test_a_chat_is_tested_at_once_and_takes_an_article_by_hand(visit, loom, reader, origin):
    reader.add(origin.put("/feed", rss("Tide")))
    origin.put("/message", b"{}")
    loom.work()
    user = visit(reader, PAGE)
    user.field("An article arrives").uncheck()
    user.field("I star an article").check()
    address = f"gotify://127.0.0.1:{origin.port}"
    lose_reply(user, "addWebhook")
    user.submit("Add webhook", {"Address": f"{address}/hush", "Name": "Tablet"})
    user.sees("cannot be reached")
    user.submit("Add webhook", {"Name": "Phone"})
    labels(user).to_have_text("Testing")
    loom.work()
    user.sees("The test was delivered.")
    assert reader("{ webhooks { name } }") == [{"name": "Phone"}]
    user.sees(f"{address}/***")
    user.press("Edit Phone")
    user.dialog.get_by_label("I tag an article").check()
    assert save(user) == {"triggers": ["STARRED", "TAGGED"]}
    user.sees("sends stars, tags")

    user.go("#/read")
    user.row("Tide").click()
    expect(user.article).to_be_visible()
    user.keys("w")
    user.press("Phone")
    user.sees("On its way to Phone.")
    loom.work()
    assert json.loads(origin.seen[-1].body)["title"] == "Tide"


def test_an_assistants_configuration_works_as_it_is(visit, loom, reader):
    user = visit(reader, "/#/account?tab=assistants")
    reader('mutation { createToken(name: "Assistant", scope: READ) { secret } }')
    before = reader("{ me { tokens { id } } }")["tokens"]
    lose_reply(user, "createToken")
    user.press("Create configuration")
    user.sees("cannot be reached")
    user.press("Create configuration")
    given = json.loads(user.field("Configuration").input_value())["mcpServers"]["feedloom"]
    after = reader("{ me { tokens { id } } }")["tokens"]
    assert len([token for token in after if token not in before]) == len(after) - len(before) == 1
    assert given["url"] == user.page.url.partition("#")[0] + "mcp"
    asking = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
    reply = loom.app.test_client().post("/mcp", json=asking, headers=given["headers"])
    assert {tool["annotations"]["readOnlyHint"] for tool in reply.json["result"]["tools"]} == {True}
