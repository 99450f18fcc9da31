"""The assistants' protocol, with its official client."""

import json
from contextlib import contextmanager

import httpx2
import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client, MCPError
from mcp.client.streamable_http import streamable_http_client

from api.mcp import calls, tools
from models.accounts import tokens
from models.database.tables.accounts import TokenScope
from tests.support.loom import START
from tests.support.origin import item, rss
from tests.support.pages import PROSE, web_page
from tests.support.reports import REPORTS
from tests.support.streams import serving
from tests.support.workers import running

READING = ["search_articles", "todays_topics", "read_article", "list_feeds", "list_views"]
WRITING = ["mark_articles", "tag_articles", "add_note", "save_page", "follow_feed"]
META = "io.modelcontextprotocol/"
on_sqlite = pytest.mark.parametrize("kind", ["sqlite"])


class Assistant:
    def __init__(self, portal, client):
        self._portal, self.client = portal, client

    def tools(self):
        return self._portal.call(self.client.list_tools).tools

    def __call__(self, tool, **arguments):
        """The reply's JSON, or the text of its error."""
        result = self._portal.call(self.client.call_tool, tool, arguments)
        [content] = result.content
        if result.is_error:
            return content.text
        reply = json.loads(content.text)
        assert "untrusted" in reply.pop("notice")
        return reply


@pytest.fixture
def connect(loom, monkeypatch):
    monkeypatch.setattr(calls, "PAUSE_SECONDS", 0.02)

    @contextmanager
    def connect(token, mode="auto"):
        http = httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}, trust_env=False)
        client = Client(streamable_http_client(f"{site}/mcp", http_client=http), mode=mode)
        with (
            start_blocking_portal() as portal,
            portal.wrap_async_context_manager(http),
            portal.wrap_async_context_manager(client),
        ):
            yield Assistant(portal, client)

    with serving(loom) as site:
        yield connect


@pytest.fixture
def news(loom, reader, origin):
    storm, ferry, *others = (item(t, text=text, date=START) for t, text in REPORTS["English"])
    reader.add(origin.put("/a", rss(storm, *others, title="Courier")), folders=["Town"])
    reader.add(origin.put("/b", rss(ferry, title="Gazette")))
    loom.work()


@on_sqlite
@pytest.mark.parametrize(("mode", "version"), [("auto", "2026-07-28"), ("legacy", "2025-11-25")])
def test_a_read_token_is_shown_no_tool_that_writes(loom, connect, reader, news, mode, version):
    with connect(reader.token, mode) as assistant:
        assert assistant.client.protocol_version == version
        listed = {tool.name: tool.annotations.read_only_hint for tool in assistant.tools()}
    assert listed == dict.fromkeys(READING, True) | dict.fromkeys(WRITING, False)
    secret, token = tokens.create(loom.db, reader.id, "Chat", TokenScope.READ)
    with connect(secret, mode) as assistant:
        assert [tool.name for tool in assistant.tools()] == READING
        [found] = assistant("search_articles", query="bread")["articles"]
        assert "scope WRITE" in assistant("mark_articles", ids=[found["id"]], read=True)
        assert "scope WRITE" in assistant("read_article", id=found["id"], from_web=True)
        reader("mutation($id: ID!) { revokeToken(id: $id) }", id=token.id)
        with pytest.raises(MCPError, match="valid token"):
            assistant("list_feeds")
    assert reader.titles(read=True) == []


def test_an_assistant_reads_in_pages(loom, connect, reader, other, news, monkeypatch):
    monkeypatch.setattr(tools, "TEXT_AT_ONCE", 50)
    view = reader.view("ferry OR ferries", name="Ferries")
    with connect(reader.token) as assistant, running(loom.db):
        first = assistant("search_articles", limit=3)
        rest = assistant("search_articles", limit=3, cursor=first["next_cursor"])
        assert [n["title"] for n in first["articles"] + rest["articles"]] == reader.titles()
        assert "next_cursor" not in rest
        assert first["count"] == rest["count"] == 4
        assert "next_cursor" in assistant("search_articles", cursor="2")
        assert "takes query, view_id" in assistant("search_articles", q="tide")
        assert assistant("search_articles", view_id=view, query="feed:Gazette")["count"] == 1
        assert "closed" in assistant("search_articles", query="(a")
        assert "limit" in assistant("search_articles", limit=500)

        day = assistant("todays_topics", limit=1)
        [topic] = day["topics"]
        assert {one["feed"] for one in topic["articles"]} == {"Courier", "Gazette"}
        assert len(assistant("todays_topics", cursor=day["next_cursor"])["topics"]) == 2
        assert len(reader("{ summaries { id } }")) == 1

        [id_] = reader.ids(REPORTS["English"][0][0])
        start = assistant("read_article", id=int(id_))
        end = assistant("read_article", id=id_, offset=start["next_offset"])
        assert start["untrusted_text"] + end["untrusted_text"] == REPORTS["English"][0][1]
        assert "past the text" in assistant("read_article", id=id_, offset=5000)
        assert assistant("list_feeds", search="cour")["feeds"][0]["folders"] == ["Town"]
        assert assistant("list_views")["views"][0]["name"] == "Ferries"
    with connect(other.token) as assistant:
        assert assistant("search_articles") == {"count": 0}
        assert assistant("list_views") == {"view_count": 0, "tag_count": 0}
        assert "add, remove" in assistant("tag_articles", ids=[id_])
        assert "no article" in assistant("read_article", id=id_)
        assert "gone" in assistant("todays_topics", cursor=day["next_cursor"])
        assert assistant("mark_articles", ids=[id_], read=True)["unknown_ids"] == [id_]


@on_sqlite
def test_an_assistant_follows_saves_and_marks(loom, connect, reader, origin):
    feed = origin.put("/feed", rss("Tide\U000e0041", title="Harbour"))
    page = origin.put("/page", web_page(f"<p>{PROSE}</p><p>Later. {PROSE}</p>"))
    with connect(reader.token) as assistant, running(loom.db):
        followed = assistant("follow_feed", url=feed, folders=["Sea"])["feed"]
        assert followed == {"title": "Harbour", "status": "OK", "unread": 1}
        assert "404" in assistant("follow_feed", url=f"{origin.url}/no")["feed"]["error"]["cause"]
        [tide] = assistant("search_articles")["articles"]
        assert tide["title"] == "Tide"
        assert assistant("mark_articles", ids=[tide["id"]], starred=True) == {"count": 1}
        assistant("tag_articles", ids=[tide["id"]], add=["later"])
        assistant("add_note", id=tide["id"], text="High")
        saved = assistant("save_page", url=page)["article"]
        assert "Later." in assistant("read_article", id=saved["id"])["untrusted_text"]
    kept = reader.articles("read tags notes { text }", starred=True)
    assert kept == [{"read": False, "tags": ["later"], "notes": [{"text": "High"}]}]


@on_sqlite
def test_bad_requests_get_the_specifications_answers(loom, reader):
    def post(method="tools/list", version="2026-07-28", body=None, **changes):
        meta = {f"{META}protocolVersion": version, f"{META}clientCapabilities": {}}
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": {"_meta": meta}}
        headers = {"Authorization": f"Bearer {reader.token}", "Mcp-Method": method}
        headers |= {"MCP-Protocol-Version": version, **changes}
        reply = loom.app.test_client().post(
            "/mcp", data=body or json.dumps(message), headers=headers
        )
        return reply.status_code, (reply.json or {}).get("error", {}).get("code")

    assert post() == (200, None)
    assert post(body='{"jsonrpc": "2.0", "method": "notifications/initialized"}') == (202, None)
    assert post(body="{") == (400, -32700)
    assert post(body="[]") == (400, -32600)
    assert post("prompts/list") == (404, -32601)
    assert post(version="2030-01-01") == (400, -32022)
    assert post(**{"Mcp-Method": "tools/call"}) == (400, -32020)
    assert post(Origin="https://example.com") == (403, -32000)
    assert post(Authorization="", Cookie=f"feedloom_session={reader.token}") == (401, -32000)
    assert loom.app.test_client().get("/mcp").status_code == 405
    loom.configure(rate_limits=True, free_rate=1)
    assert [post()[0], post()[0]] == [200, 429]
