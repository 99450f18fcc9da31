"""Writing of a digest's top topics, with an OpenAI-compatible endpoint."""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any

from fetcher.http import headers
from fetcher.http.messages import Reply, Request, RequestFlow
from fetcher.jobs.digests import prompts
from fetcher.jobs.kind import JobFailed, Kind, Save
from models.base import telemetry
from models.base.errors import Explanation
from models.base.reports import Report
from models.base.settings import Settings
from models.base.text.characters import storable
from models.base.times import EPOCH
from models.database import Database, Transaction
from models.database.tables.source import FetchErrorCode
from models.features.digests import periods, summaries, topics
from models.jobs.queue import Job
from models.library.feeds import feeds
from models.sources.failures import Failure

# Ollama knows only the first. Reasoning models refuse it, and think within their limit.
USUAL_OPTIONS = {"max_tokens": 2000, "temperature": 0.3}
REASONING_OPTIONS = {"max_completion_tokens": 8000}
# For a model that has spent the usual limit on thinking, as such models do on Ollama.
ROOMY_OPTIONS, NO_THINKING = USUAL_OPTIONS | {"max_tokens": 8000}, {"reasoning_effort": "none"}
FEWEST_TOPICS, ARTICLES_OF_A_TOPIC = 5, 4
# Some chat templates put the opening tag in the prompt, so the reply has only the closing one.
THINKING = re.compile(r"\A(?:.*?</think>|\s*<think>.*)", re.DOTALL)
RETRY_PAUSE = 2.0
LONGEST_WAIT = 600
MAX_REPLY_BYTES = 2**20
LONGEST_QUOTE = 300
PROBLEMS = {
    FetchErrorCode.TIMEOUT: "was too slow",
    FetchErrorCode.TLS: "has no valid certificate",
    FetchErrorCode.TOO_LARGE: "sent a reply that is far too long",
    FetchErrorCode.BLOCKED_DOMAIN: "is on a domain that an admin has blocked",
}


def run(db: Database, job: Job) -> RequestFlow[Save | None]:
    settings, details = db.settings, json.loads(job.details)
    if not settings.has_model:
        raise JobFailed(summaries.NO_MODEL.stored, is_transient=False)
    found = topics.present(db, job.owner_id, job.subject_id)
    if not (excerpts := _excerpts(db, job.owner_id, found)):
        raise JobFailed("The articles have gone meanwhile.", is_transient=False)
    wishes = summaries.Wishes(details.get("instructions"), details.get("language"))
    prompt = prompts.build(excerpts, wishes, settings.llm_prompt_chars)
    key = settings.llm_key.get_secret_value() if settings.llm_key else ""
    try:
        reply = yield _request(settings, key, prompt, USUAL_OPTIONS)
        if _refuses(reply, USUAL_OPTIONS):
            reply = yield _request(settings, key, prompt, REASONING_OPTIONS)
        elif _has_only_thought(_choice(reply, key, job.tries == 1, db.now())):
            reply = yield _request(settings, key, prompt, ROOMY_OPTIONS | NO_THINKING)
            if _refuses(reply, NO_THINKING) or _refuses(reply, ["think"]):
                reply = yield _request(settings, key, prompt, ROOMY_OPTIONS)
    except Failure as failure:
        problem = PROBLEMS.get(failure.code, "could not be reached")
        is_late = failure.code is FetchErrorCode.TIMEOUT
        advice = "It did not answer within FEEDLOOM_LLM_TIMEOUT_SECONDS." if is_late else None
        raise _failed(f"{problem}.", is_late and job.tries == 1, advice=advice) from None
    choice = _choice(reply, key, job.tries == 1, db.now())
    is_cut_off = _at(choice, "finish_reason") == "length"
    text = _content(choice, key, is_cut_off)
    passages = prompts.passages_by_topic(text, prompt.given)
    written = [replace(topic, passages=passages.get(topic.position, [])) for topic in found]
    content = prompts.without_citations(text)
    return lambda tx: summaries.store_text(tx, job, written, content, is_cut_off)


def _excerpts(db: Database, user_id: int, found: list[topics.Topic]) -> list[prompts.Excerpt]:
    """Return the best article of each of the first topics, then the second best, and so on."""
    count = max(sum(topic.is_top for topic in found), FEWEST_TOPICS)
    wanted = [(topic.position, topic.article_ids[:ARTICLES_OF_A_TOPIC]) for topic in found[:count]]
    turns = sorted((turn, at, id_) for at, ids in wanted for turn, id_ in enumerate(ids))
    reports = {r.id: r for r in periods.reports_of(db, user_id, [id_ for *_, id_ in turns])}
    titles = {
        f.id: f.title for f in feeds.with_ids(db, user_id, {r.feed_id for r in reports.values()})
    }

    def excerpt(position: int, report: Report) -> prompts.Excerpt:
        date = f"{EPOCH + timedelta(seconds=round(report.hours * 3600)):%Y-%m-%d %H:%M} UTC"
        feed = titles.get(report.feed_id, "")
        return prompts.Excerpt(position, report.id, report.title, feed, date, report.text)

    return [excerpt(position, reports[id_]) for _, position, id_ in turns if id_ in reports]


def _refuses(reply: Reply, options: Iterable[str]) -> bool:
    return reply.status in (400, 422) and any(name.encode() in reply.body for name in options)


def _has_only_thought(choice: Any) -> bool:
    return not _answer(choice) and _at(choice, "finish_reason") == "length"


def _answer(choice: Any) -> str:
    """Return what the model wrote, without its thinking. Mistral sends both as a list of parts."""
    content = _at(choice, "message", "content")
    parts = [_at(part, "text") for part in content] if isinstance(content, list) else [content]
    text = "".join(part for part in parts if isinstance(part, str))
    return THINKING.sub("", storable(text)).strip()


def _failed(
    problem: str, is_transient: bool = False, wait: float | None = None, advice: str | None = None
) -> JobFailed:
    explanation = Explanation(f"The language model's provider {problem}", advice)
    return JobFailed(explanation.stored, is_transient, wait)


def _request(
    settings: Settings, key: str, prompt: prompts.Prompt, options: Mapping[str, object]
) -> Request:
    messages = [
        {"role": "system", "content": prompt.system},
        {"role": "user", "content": prompt.user},
    ]
    base, mark, query = settings.llm_url.partition("?")
    return Request(
        f"{base.rstrip('/').removesuffix('/chat/completions')}/chat/completions{mark}{query}",
        {"Content-Type": "application/json", **({"Authorization": f"Bearer {key}"} if key else {})},
        settings.llm_timeout_seconds,
        MAX_REPLY_BYTES,
        body=json.dumps({"model": settings.llm_model, **options, "messages": messages}).encode(),
        is_for_model=True,
    )


def _choice(reply: Reply, key: str, is_first_try: bool, now: datetime) -> Any:
    try:
        answer = json.loads(reply.body)
    except (ValueError, RecursionError):
        answer = None
    error = _at(answer, "error") or _at(answer, "choices", 0, "error")
    if reply.status != 200:
        wait = headers.retry_after(reply.headers, now) if reply.is_busy else None
        if wait and wait > LONGEST_WAIT:
            raise _failed(f"asks for a wait of {wait / 60:,.0f} minutes{_quoted(error, key)}")
        problem = f"answered HTTP {reply.status}{_quoted(error, key)}"
        raise _failed(problem, reply.is_busy and (is_first_try or bool(wait)), wait)
    if error:
        raise _failed(f"reported an error{_quoted(error, key)}")
    if not isinstance(_at(answer, "choices"), list):
        advice = "Check FEEDLOOM_LLM_URL."
        raise _failed("sent something that is no chat completion.", advice=advice)
    return _at(answer, "choices", 0)


def _content(choice: Any, key: str, is_cut_off: bool) -> str:
    if refusal := _at(choice, "message", "refusal"):
        raise _failed(f"refused{_quoted(refusal, key)}")
    if _at(choice, "finish_reason") == "content_filter":
        results = _at(choice, "content_filter_results")  # Azure names the categories
        categories = results if isinstance(results, dict) else {}
        hit = ", ".join(name for name in categories if _at(results, name, "filtered"))
        raise _failed(f"stopped the reply with its content filter{_quoted(hit or None, key)}")
    if not prompts.without_citations(content := _answer(choice)):
        raise _failed(
            "reached its limit before it wrote anything." if is_cut_off else "sent an empty reply."
        )
    return f"{content} […]" if is_cut_off else content


def _at(value: Any, *path: str | int) -> Any:
    try:
        for step in path:
            value = value[step]
    except (LookupError, TypeError):
        return None
    return value


def _quoted(error: Any, key: str) -> str:
    """The provider's own words, without the key, which some repeat whole or in part."""
    message = error if isinstance(error, str) else _at(error, "message")
    if not isinstance(message, str):
        return "."
    words = ("…" if key and key[:6] in word else word for word in storable(message).split())
    return f": {telemetry.scrub(' '.join(words))[:LONGEST_QUOTE]}"


def _on_failure(tx: Transaction, job: Job, reason: str, is_last: bool) -> None:
    if is_last:
        telemetry.warn("summary_failed", summary=job.subject_id, error=reason)
    summaries.note_failure(tx, job, reason, is_last)


KIND = Kind(
    run,
    max_tries=3,
    backoff=lambda *_: RETRY_PAUSE,
    lease=lambda settings: 3 * settings.llm_timeout_seconds + 60,
    on_failure=_on_failure,
    asks_publishers=False,
    at_once=4,
    per_user=1,
)
