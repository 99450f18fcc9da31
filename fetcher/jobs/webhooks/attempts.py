"""One request to a webhook's receiver, and what its owner is told if that fails."""

from dataclasses import dataclass

from fetcher.http import failures, headers
from fetcher.http.messages import Reply, Request, RequestFlow
from models.base import urls
from models.base.errors import Explanation
from models.database import Database
from models.database.tables.source import FetchErrorCode
from models.sources.failures import Blocked, Failure

TIMEOUT_SECONDS = 15
PROBLEMS = {
    FetchErrorCode.TIMEOUT: "did not answer in time",
    FetchErrorCode.TLS: "has no valid certificate, or does not speak HTTPS",
    FetchErrorCode.PRIVATE_ADDRESS: "is not a public address, so nothing was sent. The operator"
    " can allow its network",
}


@dataclass
class Refused(Exception):
    """The post has not reached its receiver. The reason holds no secret."""

    reason: str
    status: int | None = None
    wait: float = 0  # the seconds that the receiver has asked for

    @staticmethod
    def by_blocklist(domain: str) -> "Refused":
        return Refused(f"An admin has blocked {domain}, so nothing was sent.")

    @staticmethod
    def on_the_way(host: str, code: FetchErrorCode) -> "Refused":
        advice = failures.ALLOW_NETWORK if code is FetchErrorCode.PRIVATE_ADDRESS else None
        cause = f"{host} {PROBLEMS.get(code, 'could not be reached')}."
        return Refused(Explanation(cause, advice).stored)

    @staticmethod
    def by_reply(db: Database, host: str, reply: Reply) -> "Refused":
        reason = f"{host} answered HTTP {reply.status}."
        if reply.status < 400:
            reason += " Redirects are not followed; use the final address."
        return Refused(reason, reply.status, headers.retry_after(reply.headers, db.now()) or 0)


def timeout(db: Database) -> float:
    return min(TIMEOUT_SECONDS, db.settings.fetch_timeout_seconds)


def ask(
    db: Database, url: str, sent: dict[str, str], body: str | None = None, most_bytes: int = 1024
) -> RequestFlow[bytes]:
    """Post the body, or else get the URL. Return the start of a 2xx reply, or raise `Refused`."""
    host, data = urls.host_of(url), None if body is None else body.encode()
    try:
        reply = yield Request(url, sent, timeout(db), most_bytes, start_is_enough=True, body=data)
    except Blocked as block:
        raise Refused.by_blocklist(block.domain) from None
    except Failure as failure:
        raise Refused.on_the_way(host, failure.code) from None
    if reply.status >= 300:
        raise Refused.by_reply(db, host, reply)
    return reply.body
