"""An error's advice for admins comes apart from its cause, and `message` has both."""

from tests.support.origin import rss

PARTS = "cause advice message"


def check(problem, setting):
    assert "FEEDLOOM_" not in problem["cause"]
    assert setting in problem["advice"]
    assert problem["message"] == f"{problem['cause']} {problem['advice']}"


def test_a_refused_request_has_both_parts_in_its_extensions(loom, reader):
    reply = loom.app.test_client().post(
        "/graphql",
        json={"query": 'mutation { addMailFeed(title: "Post") { id } }'},
        headers={"Authorization": f"Bearer {reader.token}"},
    )
    [error] = reply.json["errors"]
    check(error["extensions"] | {"message": error["message"]}, "FEEDLOOM_MAIL_URL")


def test_stored_errors_have_both_parts(loom, reader, origin):
    url = origin.put("/feed", rss("Tide"))
    feed_id = reader.add(url)
    search = reader("mutation($url: String!) { discover(url: $url) { id } }", url=url)["id"]
    add_hook = "mutation($url: String!) { addWebhook(url: $url) { webhook { id } } }"
    hook_id = reader(add_hook, url=f"{origin.url}/hook")["webhook"]["id"]
    reader("mutation($id: ID!) { testWebhook(id: $id) { id } }", id=hook_id)
    loom.configure(allowed_networks="")
    loom.work()

    error = f"error {{ {PARTS} }}"
    feed = reader(f"{{ feed(id: {feed_id}) {{ {error} syncLogs {{ {error} }} }} }}")
    found = reader(f"{{ discovery(id: {search}) {{ {error} }} }}")
    [hook] = reader(f"{{ webhooks {{ lastError problem {{ {PARTS} }} }} }}")

    for problem in (feed["error"], feed["syncLogs"][0]["error"], found["error"], hook["problem"]):
        check(problem, "FEEDLOOM_ALLOWED_NETWORKS")
    assert hook["lastError"] == hook["problem"]["message"]
