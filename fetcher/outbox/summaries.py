"""Writing a digest with an OpenAI-compatible endpoint."""

import json
import time
from ipaddress import ip_network
from typing import Any

from fetcher.http import addresses
from fetcher.http.client import Client, Interrupted
from fetcher.http.messages import Failure, Reply, Request
from fetcher.outbox import prompts
from models import telemetry, urls
from models.database import Database
from models.reading import summaries
from models.reading.summaries import Summary
from models.settings import Settings
from models.tables.polling import FetchErrorCode
from models.text.characters import storable

MAX_TOKENS = 1000
TEMPERATURE = 0.3
RETRY_PAUSE = 2.0
MAX_REPLY_BYTES = 2**20
LONGEST_QUOTE = 300
PROBLEMS = {
    FetchErrorCode.TIMEOUT: "did not answer within FEEDLOOM_LLM_TIMEOUT_SECONDS",
    FetchErrorCode.TLS: "has no valid certificate",
    FetchErrorCode.TOO_LARGE: "sent a reply that is far too long",
}


class ProviderFailed(Exception):
    def __init__(self, problem: str, is_worth_retrying: bool = False) -> None:
        super().__init__(f"The language model's provider {problem}")
        self.is_worth_retrying = is_worth_retrying


def client(settings: Settings) -> Client:
    """The operator chose this endpoint, so it may be private, and is then no job for the proxy."""
    host = urls.host_of(settings.llm_url)
    try:
        is_local = not addresses.may_connect(host)
    except ValueError:
        is_local = "." not in host or host.endswith((".local", ".internal"))
    anywhere = (ip_network("0.0.0.0/0"), ip_network("::/0"))
    changes = {"allowed_networks": anywhere, "proxy_url": None if is_local else settings.proxy_url}
    return Client(settings.model_copy(update=changes))


def write(db: Database, client: Client, pending: Summary) -> None:
    if not db.settings.has_model:
        return summaries.fail(db, pending, summaries.NO_MODEL)
    if not (clippings := summaries.clippings(db, pending)):
        return summaries.fail(db, pending, summaries.NO_ARTICLES)
    prompt = prompts.build(clippings, db.settings.llm_prompt_chars)
    try:
        try:
            content = _ask(client, db.settings, prompt)
        except ProviderFailed as error:
            if not error.is_worth_retrying:
                raise
            time.sleep(RETRY_PAUSE)
            content = _ask(client, db.settings, prompt)
    except ProviderFailed as error:
        telemetry.log.warning(telemetry.fields("summary_failed", summary=pending.id, error=error))
        return summaries.fail(db, pending, str(error))
    except Interrupted:
        return summaries.hand_back(db, pending)
    return summaries.finish(db, pending, content, prompt.article_count)


def _ask(client: Client, settings: Settings, prompt: prompts.Prompt) -> str:
    key = settings.llm_key.get_secret_value() if settings.llm_key else ""
    question = {
        "model": settings.llm_model,
        "max_tokens": MAX_TOKENS,
        "temperature": TEMPERATURE,
        "messages": [
            {"role": "system", "content": prompt.system},
            {"role": "user", "content": prompt.user},
        ],
    }
    base, mark, query = settings.llm_url.partition("?")
    request = Request(
        f"{base.rstrip('/').removesuffix('/chat/completions')}/chat/completions{mark}{query}",
        {"Content-Type": "application/json", **({"Authorization": f"Bearer {key}"} if key else {})},
        settings.llm_timeout_seconds,
        MAX_REPLY_BYTES,
        body=json.dumps(question).encode(),
    )
    try:
        return _content(client.send(request), key)
    except Failure as failure:
        problem = PROBLEMS.get(failure.code, "could not be reached")
        raise ProviderFailed(f"{problem}.", failure.code is FetchErrorCode.TIMEOUT) from None


def _content(reply: Reply, key: str) -> str:
    try:
        answer = json.loads(reply.body)
    except (ValueError, RecursionError):
        answer = None
    error = _at(answer, "error") or _at(answer, "choices", 0, "error")
    if reply.status != 200:
        problem = f"answered HTTP {reply.status}{_quoted(error, key)}"
        raise ProviderFailed(problem, reply.status == 429 or reply.status >= 500)
    if error:
        raise ProviderFailed(f"reported an error{_quoted(error, key)}")
    if not isinstance(_at(answer, "choices"), list):
        raise ProviderFailed("sent something that is no chat completion. Check FEEDLOOM_LLM_URL.")
    content = _at(answer, "choices", 0, "message", "content")
    if not isinstance(content, str) or not (content := storable(content).strip()):
        raise ProviderFailed("sent an empty reply.")
    return content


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
