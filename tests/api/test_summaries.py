import json
from datetime import timedelta

import pytest
import requests

from fetcher.jobs import KINDS
from fetcher.jobs.digests import writing
from fetcher.jobs.kind import try_once
from tests.support.loom import START
from tests.support.origin import item, rss
from tests.support.workers import claim_jobs

FIELDS = "{ id status content error articleCount }"
GENERATE, LATEST = f"mutation {{ generateSummary {FIELDS} }}", f"{{ latestSummary {FIELDS} }}"
TOPICS = "{ latestSummary { topics { nodes { title text passages { articles { title } } } } } }"
ENDPOINT = "https://openrouter.ai/api/v1/chat/completions"
KEY = "sk-or-0123456789"
FILTERED = {"hate": {"filtered": False}, "violence": {"filtered": True}}
GOOD = {"json": {"choices": [{"message": {"content": " One.\n\nTwo <b>.\0 "}}]}}


@pytest.fixture
def news(loom, reader, origin, monkeypatch):
    monkeypatch.setattr(writing, "RETRY_PAUSE", 0)
    loom.configure(llm_key=KEY)
    stale = item("Stale", date=START - timedelta(hours=25))
    reader.add(origin.put("/feed", rss(item("Tide", text="High water"), stale)))
    loom.work()
    reader.update(reader.feeds()[0]["id"], paused=True)


def said(content, finish="stop", refusal=None, **more):
    message = {"content": content, "refusal": refusal}
    return {"json": {"choices": [{"finish_reason": finish, "message": message, **more}]}}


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
        2000,
        0.3,
    )
    assert (request.headers["Authorization"], round(request.timeout / 10)) == (f"Bearer {KEY}", 6)
    date = "2026-03-10 12:00 UTC"
    assert listed(request) == [
        {"topic": 1, "n": 1, "title": "Tide", "feed": "Harbour Notes", "date": date}
        | {"excerpt": "High water"}
    ]
    events = admin('{ events(type: "summary_generated") { nodes { userId } } }')["nodes"]
    assert events == [{"userId": str(reader.id)}]


def test_without_a_model_the_content_is_headlines(loom, reader, other, news):
    assert other.error(GENERATE).code == "NOT_FOUND"
    loom.configure(llm_key=None, summaries_per_day=1)
    for _ in range(2):
        reader(GENERATE)
        loom.work()
        assert (reader(LATEST)["status"], reader(LATEST)["content"]) == ("READY", "Tide")
    assert loom.client()("{ server { summariesEnabled } }") == {"summariesEnabled": False}


def test_daily_cap(loom, reader, origin, news, requests_mock):
    loom.configure(summaries_per_day=2)
    requests_mock.real_http = True
    requests_mock.post(ENDPOINT, **GOOD)
    for _ in range(2):
        reader(GENERATE)
        loom.work(hours=1)
    assert reader.error(GENERATE).extensions == {"code": "RATE_LIMITED", "retryAfter": 22 * 3600}
    assert reader("mutation { generateSummary(withModel: false) { usesModel } }") == {
        "usesModel": False
    }
    reader.add(origin.put("/second", rss("Later")))
    loom.work(hours=22)
    assert reader(GENERATE)["status"] == "PENDING"


def test_the_text_links_to_what_the_model_was_given_and_outlasts_a_new_digest(
    loom, reader, news, requests_mock
):
    requests_mock.post(
        ENDPOINT, **said("High <b>water</b> [1][7]. See [2](http://a.example).\n\nOther [9].")
    )
    reader(GENERATE)
    loom.work()
    assert reader(LATEST)["content"] == "High <b>water</b>. See.\n\nOther."
    passages = [{"articles": [{"title": "Tide"}]}, {"articles": []}]
    wanted = [{"title": "Tide", "text": "High <b>water</b>. See.", "passages": passages}]
    assert reader(TOPICS)["topics"]["nodes"] == wanted
    reader("mutation { generateSummary(withModel: false) { id } }")
    loom.work()
    assert (reader(TOPICS)["topics"]["nodes"], requests_mock.call_count) == (wanted, 1)


@pytest.mark.parametrize("kind", ["sqlite"])
@pytest.mark.parametrize("refusals", [0, 1])
def test_a_model_that_only_thought_is_given_room(loom, reader, news, requests_mock, refusals):
    refused = {"status_code": 400, "json": {"error": "Unknown: reasoning_effort"}}
    requests_mock.post(ENDPOINT, [said("", "length"), *[refused] * refusals, GOOD])
    reader(GENERATE)
    loom.work()
    sent = requests_mock.last_request.json()
    assert (reader(LATEST)["status"], sent["max_tokens"]) == ("READY", 8000)
    assert sent.get("reasoning_effort") == (None if refusals else "none")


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
        ([said("[1] [99]")], "sent an empty reply."),
        ([said(None, refusal="Not that.")], "refused: Not that."),
        ([said("Half", "content_filter")], "stopped the reply with its content filter."),
        ([said("", "content_filter", content_filter_results=FILTERED)], "filter: violence"),
        ([said("<think>Hmm", "length")] * 2, "reached its limit before it wrote anything."),
        ([{"status_code": 429, "headers": {"Retry-After": "7200"}}], "a wait of 120 minutes."),
        ([{"status_code": 400, "json": {"error": "No max_tokens"}}] * 2, "400: No max_tokens"),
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
    assert reader(TOPICS)["topics"]["nodes"] == [{"title": "Tide", "text": None, "passages": []}]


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
    [grouping] = claim_jobs(loom.db)
    assert list(try_once(loom.db, KINDS["summary"], grouping)) == []
    assert len(claim_jobs(loom.db)) == 1
    loom.work(minutes=30)
    assert not requests_mock.called
    loom.work(minutes=1)
    assert round(requests_mock.last_request.timeout / 100) == 6


@pytest.mark.parametrize(("deaths", "status"), [(1, "READY"), (2, "FAILED")])
def test_a_dead_workers_digest_is_taken_over(loom, reader, news, requests_mock, deaths, status):
    requests_mock.post(ENDPOINT, **GOOD)
    reader(GENERATE)
    for _ in range(deaths):
        assert len(claim_jobs(loom.db)) == 1
        assert claim_jobs(loom.db) == []
        loom.clock.advance(minutes=5)
    loom.work()
    assert reader(LATEST)["status"] == status


@pytest.mark.parametrize("kind", ["sqlite"])
@pytest.mark.parametrize("refused", ["max_tokens", "temperature"])
def test_a_reasoning_model_is_asked_again_in_its_own_terms(
    loom, reader, news, requests_mock, refused
):
    error = {"message": "Unsupported.", "param": refused}
    requests_mock.post(ENDPOINT, [{"status_code": 400, "json": {"error": error}}, GOOD])
    reader(GENERATE)
    loom.work()
    assert reader(LATEST)["status"] == "READY"
    assert set(requests_mock.last_request.json()) == {"model", "messages", "max_completion_tokens"}


@pytest.mark.parametrize("kind", ["sqlite"])
@pytest.mark.parametrize(
    "content",
    [
        "<think>Tides?</think>\nThe tide",
        "Tides [1]?\n</think>\nThe tide",
        [
            {"type": "thinking", "thinking": [{"text": "Tides?"}]},
            {"type": "text", "text": "The tide"},
        ],
    ],
)
def test_thinking_is_dropped_and_a_cut_is_marked(loom, reader, news, requests_mock, content):
    requests_mock.post(ENDPOINT, **said(content, "length"))
    reader(GENERATE)
    loom.work()
    wanted = {"status": "READY", "content": "The tide […]", "isCutOff": True}
    assert reader("{ latestSummary { status content isCutOff } }") == wanted


def test_the_text_reaches_a_digest_that_was_made_while_the_model_wrote(
    loom, reader, news, requests_mock
):
    busy = {"status_code": 429, "headers": {"Retry-After": "40"}}
    requests_mock.post(ENDPOINT, [busy, said("High water [1].")])
    reader(GENERATE)
    loom.work()
    reader("mutation { generateSummary(withModel: false) { id } }")
    texts = []
    for seconds in (0, 40):
        loom.work(seconds=seconds)
        texts += [topic["text"] for topic in reader(TOPICS)["topics"]["nodes"]]
    assert texts == [None, "High water."]


def test_retry_after_is_obeyed(loom, reader, news, requests_mock):
    busy = {"status_code": 429, "headers": {"Retry-After": "40"}}
    requests_mock.post(ENDPOINT, [busy, busy, GOOD])
    reader(GENERATE)
    calls = []
    for seconds in (0, 39, 1, 39, 1):
        loom.work(seconds=seconds)
        calls.append(requests_mock.call_count)
        waiting = reader("{ latestSummary { waitingBecause error } }")
        assert (waiting["error"], "429" in str(waiting["waitingBecause"])) == (None, calls[-1] < 3)
    assert (calls, reader(LATEST)["status"]) == ([1, 1, 2, 2, 3], "READY")


def test_failures_hide_no_digest_and_use_no_allowance(loom, reader, other, news, requests_mock):
    loom.configure(summaries_per_day=2)
    requests_mock.post(ENDPOINT, [GOOD, *[{"status_code": 402}] * 12, GOOD])
    for _ in range(14):
        reader(GENERATE)
        loom.work()
    listing = "{ summaries { status } }"
    assert [one["status"] for one in reader(listing)] == ["READY", *["FAILED"] * 5, "READY"]
    assert (other(listing), reader.error(GENERATE).code) == ([], "RATE_LIMITED")
