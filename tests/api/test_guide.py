"""docs/api.md says what the API does."""

import json
import re

from api.graphql import cost
from models.base.errors import UserError
from tests.support.loom import PASSWORD
from tests.support.origin import item, rss
from tests.support.processes import ROOT

GUIDE = (ROOT / "docs/api.md").read_text()


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", GUIDE, re.S | re.M)


def test_examples_run_in_order(loom, send, admin, origin, monkeypatch):
    feed = rss(item("Spring tide"), item("Neap", text="No spring tide"))
    variables = {
        "email": "admin@example.com",
        "password": PASSWORD,
        "url": origin.put("/feed", feed),
    }
    variables["loadedAt"] = loom.clock.now.isoformat()
    token, results = None, {}
    for example in blocks("graphql"):
        name = re.match(r"\w+ (\w+)", example)[1]
        with monkeypatch.context() as patch:
            if name == "FrontPage":
                patch.setattr(cost, "BUDGET", cost.BUDGET // 10)
            reply = send(example, variables, token=token).json
        assert "errors" not in reply, name
        data = results[name] = reply["data"]
        if name == "SignIn":
            token = data["login"]["token"]
        elif name == "Follow":
            loom.work()
            variables |= {"feedId": data["addFeed"]["id"], "articleId": admin.ids("Neap")[0]}
        elif name == "Export":
            variables |= data
    assert results["Unread"]["articles"]["totalCount"] == 2
    assert results["Search"]["articles"]["nodes"] == [{"title": "Spring tide"}]
    assert results["CatchUp"] == {"markAllRead": 1, "query": {"me": {"unreadCount": 0}}}
    assert results["Import"]["importOpml"] == {"added": 0, "existing": 1, "rejected": []}

    assert admin(json.loads(re.search(r"-d '(.*)'", blocks("sh")[0])[1])["query"])["email"]
    error = admin.error("{ feeds(first: 500) { totalCount } }")
    assert json.loads(blocks("json")[0]) == {
        "message": error.message,
        "extensions": error.extensions,
    }


def test_every_error_code_is_listed():
    section = GUIDE.partition("## Errors")[2].partition("\n## ")[0]
    listed = set(re.findall(r"^\| `([A-Z_]+)` \|", section, re.M))
    assert listed == {"INTERNAL", *(kind.code for kind in UserError.__subclasses__())}
