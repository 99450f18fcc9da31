import json
from collections import Counter
from datetime import timedelta

import pytest
import requests

from fetcher.outbox import summaries
from models.reading import summaries as queue
from tests.support.loom import START
from tests.support.origin import item, rss

FIELDS = "{ id status content error articleCount }"
GENERATE, LATEST = f"mutation {{ generateSummary {FIELDS} }}", f"{{ latestSummary {FIELDS} }}"
ENDPOINT = "https://openrouter.ai/api/v1/chat/completions"
KEY = "sk-or-0123456789"
GOOD = {"json": {"choices": [{"message": {"content": " One.\n\nTwo <b>.\0 "}}]}}


@pytest.fixture
def news(loom, reader, origin, monkeypatch):
    monkeypatch.setattr(summaries, "RETRY_PAUSE", 0)
    loom.configure(llm_key=KEY)
    stale = item("Stale", date=START - timedelta(hours=25))
    reader.add(origin.put("/feed", rss(item("Tide", text="High water"), stale)))
    loom.work()
    reader.update(reader.feeds()[0]["id"], paused=True)


def listed(request):
    lines = request.json()["messages"][1]["content"].split("\n")
    return [json.loads(line) for line in lines if line.startswith("{")]


def test_a_digest_is_queued_then_written(loom, admin, reader, other, news, requests_mock):
    requests_mock.post(ENDPOINT, **GOOD)
    assert reader(LATEST) is None
    pending = reader(GENERATE)
    assert (pending["status"], pending["content"], requests_mock.called) == ("PENDING", None, False)
    assert reader(GENERATE) == pending
    loom.work()
    assert reader(LATEST) == pending | {"status": "READY", "content": "One.\n\nTwo <b>."}
    assert other(LATEST) is None
    [request] = requests_mock.request_history
    sent = request.json()
    assert (sent["model"], sent["max_tokens"], sent["temperature"]) == (
        "openai/gpt-4o-mini",
        1000,
        0.3,
    )
    assert (request.headers["Authorization"], round(request.timeout / 10)) == (f"Bearer {KEY}", 6)
    date = "2026-03-10 12:00 UTC"
    assert listed(request) == [
        {"title": "Tide", "feed": "Harbour Notes", "date": date, "excerpt": "High water"}
    ]
    events = admin('{ events(type: "summary_generated") { nodes { userId } } }')["nodes"]
    assert events == [{"userId": str(reader.id)}]


def test_refusals(loom, reader, other, news):
    assert other.error(GENERATE).code == "NOT_FOUND"
    loom.configure(llm_key=None)
    assert reader.error(GENERATE).code == "UNAVAILABLE"
    assert loom.client()("{ server { summariesEnabled } }") == {"summariesEnabled": False}


def test_daily_cap(loom, reader, origin, news, requests_mock):
    loom.configure(summaries_per_day=2)
    requests_mock.real_http = True
    requests_mock.post(ENDPOINT, **GOOD)
    for _ in range(2):
        reader(GENERATE)
        loom.work(hours=1)
    assert reader.error(GENERATE).extensions == {"code": "RATE_LIMITED", "retryAfter": 22 * 3600}
    reader.add(origin.put("/second", rss("Later")))
    loom.work(hours=22)
    assert reader(GENERATE)["status"] == "PENDING"


def test_articles_are_drawn_fairly_across_feeds(loom, reader, origin, news, requests_mock):
    earlier = START - timedelta(hours=20)
    reader.add(origin.put("/loud", rss(*map(str, range(150)), title="Loud")))
    reader.add(origin.put("/quiet", rss(*(item(t, date=earlier) for t in "abc"), title="Quiet")))
    requests_mock.real_http = True
    requests_mock.post(ENDPOINT, **GOOD)
    loom.work()
    reader(GENERATE)
    loom.work()
    drawn = Counter(article["feed"] for article in listed(requests_mock.last_request))
    assert drawn == {"Harbour Notes": 1, "Quiet": 3, "Loud": 96}
    assert reader(LATEST)["articleCount"] == 100


@pytest.mark.parametrize("kind", ["sqlite"])
@pytest.mark.parametrize(
    ("replies", "reason"),
    [
        ([{"status_code": 429}, GOOD], None),
        ([{"status_code": 502}, GOOD], None),
        ([{"exc": TimeoutError}, GOOD], None),
        ([{"status_code": 503}, {"status_code": 500}], "answered HTTP 500."),
        ([{"exc": TimeoutError}] * 2, "did not answer within FEEDLOOM_LLM_TIMEOUT_SECONDS."),
        ([{"exc": requests.ConnectionError}], "could not be reached."),
        (
            [{"status_code": 401, "json": {"error": {"message": f"Wrong key {KEY[:9]}***"}}}],
            "answered HTTP 401: Wrong key …",
        ),
        ([{"json": {"error": {"message": "Out of credit"}}}], "reported an error: Out of credit"),
        ([{"json": {"choices": [{"error": "Overloaded"}]}}], "reported an error: Overloaded"),
        ([{"json": {"choices": [{"message": {"content": " \n"}}]}}], "sent an empty reply."),
        ([{"json": {"choices": [{"message": {"content": None}}]}}], "sent an empty reply."),
        ([{"json": {"choices": []}}], "sent an empty reply."),
        ([{"text": "<html>"}], "no chat completion. Check FEEDLOOM_LLM_URL."),
    ],
)
def test_provider_trouble(loom, reader, news, requests_mock, replies, reason):
    requests_mock.post(ENDPOINT, replies)
    reader(GENERATE)
    loom.work()
    latest = reader(LATEST)
    assert requests_mock.call_count == len(replies)
    assert latest["status"] == ("FAILED" if reason else "READY")
    assert latest["error"].endswith(reason) if reason else latest["error"] is None


def test_the_operators_endpoint_may_be_private(loom, reader, news, elsewhere, origin):
    elsewhere.put("/v1/chat/completions", json.dumps(GOOD["json"]).encode())
    loom.configure(
        llm_url=f"{elsewhere.url}/v1/", llm_key=None, allowed_networks="", proxy_url=origin.url
    )
    reader(GENERATE)
    loom.work()
    assert reader(LATEST)["status"] == "READY"
    assert "Authorization" not in elsewhere.seen[0].headers


def test_a_slow_model_can_be_given_longer(loom, reader, news, requests_mock):
    loom.configure(llm_timeout_seconds=600)
    requests_mock.post(ENDPOINT, **GOOD)
    reader(GENERATE)
    assert len(queue.claim(loom.db, 1)) == 1
    loom.work(minutes=20)
    assert not requests_mock.called
    loom.work(minutes=1)
    assert round(requests_mock.last_request.timeout / 100) == 6


@pytest.mark.parametrize(("deaths", "status"), [(2, "READY"), (3, "FAILED")])
def test_a_dead_workers_digest_is_taken_over(loom, reader, news, requests_mock, deaths, status):
    requests_mock.post(ENDPOINT, **GOOD)
    reader(GENERATE)
    for _ in range(deaths):
        assert len(queue.claim(loom.db, 1)) == 1
        assert queue.claim(loom.db, 1) == []
        loom.clock.advance(minutes=3)
    loom.work()
    assert reader(LATEST)["status"] == status
