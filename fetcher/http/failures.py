"""What to tell a person about each way in which a request fails."""

import re
from datetime import datetime
from http import HTTPStatus

from fetcher.http import headers
from fetcher.http.messages import Reply
from models.database.tables.source import FetchErrorCode as Code
from models.sources.failures import RETRIED, Failure, FailureKind

ALLOW_NETWORK = "The setting for that is FEEDLOOM_ALLOWED_NETWORKS."
BOT_WALL_HEADERS = ("cf-mitigated", "x-datadome", "x-amzn-waf-action", "x-vercel-mitigated")
BOT_WALL_PAGE = re.compile(
    rb"<title>\s*(?:just a moment|attention required|ddos-guard|making sure you|pardon our inter)"
    rb"|_cf_chl_|cf-browser-verification|captcha-delivery|px-captcha|_incapsula_resource"
    rb"|sucuri website firewall|sgcaptcha|errors(?:\.|&#46;)edgesuite"
    rb"|verify (?:that )?you are (?:a )?human|checking your browser|enable javascript and cookies"
    rb"|cf-error-details|\Aerror code: 10[012]\d\s*\Z",
    re.IGNORECASE,
)


def _retried(
    code: Code, what: str, remedy: str = "", status: int | None = None, advice: str | None = None
) -> Failure:
    """Make a failure that may pass, worded both with and without the promise of another try."""
    cause, final = f"{what}. {RETRIED} {remedy}".strip(), f"{what}. {remedy}".strip()
    kind = FailureKind.TRANSIENT
    return Failure(code, kind, cause, status, advice=advice, what=what, cause_without_retry=final)


def timeout(host: str) -> Failure:
    what = f"{host} did not finish answering in time"
    advice = "If the site is always this slow, raise FEEDLOOM_FETCH_TIMEOUT_SECONDS."
    return _retried(Code.TIMEOUT, what, advice=advice)


def network(what: str, advice: str | None = None) -> Failure:
    remedy = "If it goes on, check that the address opens in a browser."
    return _retried(Code.NETWORK, what, remedy, advice=advice)


def tls(host: str, reason: str) -> Failure:
    what = f"No secure connection to {host} could be made: {reason}"
    remedy = (
        "Only the site can repair its certificate; if it has no HTTPS, use its http:// address."
    )
    return _retried(Code.TLS, what, remedy)


def private_address(host: str) -> Failure:
    what = f"{host} is not a public address, so no request was sent"
    cause = f"{what}. To follow feeds there, the operator can allow its network."
    return Failure(
        Code.PRIVATE_ADDRESS, FailureKind.PERMANENT, cause, advice=ALLOW_NETWORK, what=what
    )


def too_large(limit: int) -> Failure:
    cause = f"The feed is larger than {limit:,} bytes. Look for a shorter feed on the site."
    advice = "The operator can raise FEEDLOOM_MAX_FEED_BYTES."
    return Failure(Code.TOO_LARGE, FailureKind.PERMANENT, cause, 200, advice=advice)


def too_many_redirects(hops: int, status: int) -> Failure:
    what = f"The address redirects more than {hops} times, or in a loop"
    message = f"{what}. Open it in a browser and use the address at which you end up."
    return Failure(Code.TOO_MANY_REDIRECTS, FailureKind.PERMANENT, message, status, what=what)


def bad_redirect(problem: str, status: int) -> Failure:
    what = f"The site redirects to an address that {problem}"
    message = f"{what}. Look for the feed's new address."
    return Failure(Code.HTTP_ERROR, FailureKind.PERMANENT, message, status, what=what)


def internal(what: str, kind: FailureKind = FailureKind.TRANSIENT) -> Failure:
    message = f"{what}. The fault is Feedloom's, not the site's; tell the operator if it goes on."
    return Failure(Code.INTERNAL, kind, message)


def bot_wall(reply: Reply) -> Failure | None:
    named = any(name in reply.headers for name in BOT_WALL_HEADERS)
    if not (named or BOT_WALL_PAGE.search(reply.body, 0, 65_536)):
        return None
    message = (
        f"The site's bot wall (bot protection) answered HTTP {reply.status} with a challenge that"
        " only a browser can pass. Ask the publisher to let feed readers through."
    )
    if reply.status >= 500:
        return Failure(Code.HTTP_ERROR, FailureKind.TRANSIENT, message, reply.status)
    code = Code.NOT_A_FEED if reply.status == 200 else Code.UNAUTHORIZED
    return Failure(code, FailureKind.PERMANENT, message, reply.status)


def is_throttled(reply: Reply) -> bool:
    return reply.status == 429 or (reply.status == 503 and "Retry-After" in reply.headers)


REFUSALS = {
    401: (Code.UNAUTHORIZED, "Give the feed a valid header, or a name and password before an @."),
    403: (Code.UNAUTHORIZED, "Check that the feed is public, or that its key is still valid."),
    404: (Code.NOT_FOUND, "Check the address, or enter the site's to find its current feed."),
}


def of_status(reply: Reply, now: datetime) -> Failure:
    status = reply.status
    try:
        said = f"The site answered HTTP {status} ({HTTPStatus(status).phrase})."
    except ValueError:
        said = f"The site answered HTTP {status}."
    if is_throttled(reply):
        message = f"{said} Feedloom waits as asked. If it goes on, lengthen the feed's interval."
        message = wall.cause if (wall := bot_wall(reply)) else message
        wait = headers.retry_after(reply.headers, now)
        return Failure(Code.RATE_LIMITED, FailureKind.THROTTLED, message, status, wait)
    if status == 410:
        message = f"{said} The feed was taken down for good. Remove it, or give it a new address."
        return Failure(Code.GONE, FailureKind.GONE, message, status)
    if status == 407:  # the operator's to repair, and it strikes every feed at once
        advice = "Check the login in FEEDLOOM_PROXY_URL."
        return _retried(Code.NETWORK, "The proxy answered HTTP 407", status=status, advice=advice)
    if status in (202, 401, 403, 405, 406, 503) and (wall := bot_wall(reply)):
        return wall
    if status >= 500 or status in (202, 304, 408, 425):
        return _retried(Code.HTTP_ERROR, f"{said} The trouble is at its end", status=status)
    code, remedy = REFUSALS.get(status, (Code.HTTP_ERROR, "Check that the address is a feed's."))
    return Failure(code, FailureKind.PERMANENT, f"{said} {remedy}", status)
