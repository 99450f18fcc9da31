"""Who a request is from: a bearer token, or what a browser brings to our own pages alone."""

import re
from dataclasses import replace
from datetime import timedelta
from ipaddress import ip_address
from urllib.parse import urlsplit

from flask import Response, request

from api import site
from models.accounts import sign_in, throttle, tokens
from models.accounts.tokens import Caller
from models.base.errors import Unauthenticated
from models.database import Database

COOKIE = "feedloom_session"
COOKIE_LIFE = timedelta(days=365)
USER_HEADER = "Feedloom-User"
RECEIPT_HEADER, RECEIPT_COOKIE = "Feedloom-Receipt", "feedloom_receipt"


def client() -> str:
    return throttle.client_of(request.remote_addr)


def user_agent() -> str:
    return request.headers.get("User-Agent", "")


def caller(db: Database, by_cookie: bool = True) -> Caller | None:
    scheme, _, given = request.headers.get("Authorization", "").partition(" ")
    secret = given.strip() if scheme.lower() == "bearer" else None
    is_browser = by_cookie and _is_same_origin()
    # An authenticating proxy may pass on a bearer token of its own.
    if is_browser and not (secret or "").startswith(tokens.PREFIX) and (email := vouched_for(db)):
        return sign_in.by_proxy(db, email)
    if secret is None and is_browser and (cookie := request.cookies.get(COOKIE)):
        found = holder_of(db, cookie)
        return replace(found, is_by_cookie=True) if found else None
    return holder_of(db, secret) if secret else None


def holder_of(db: Database, secret: str) -> Caller | None:
    """Who has this token. It is looked up once for a request."""
    holders: dict[str, Caller | None] = request.environ.setdefault("feedloom.holders", {})
    if secret not in holders:
        holders[secret] = tokens.authenticate(db, secret)
    return holders[secret]


def presumed_user(db: Database) -> str | None:
    """The e-mail address behind any valid credentials, whether or not the route takes that kind."""
    given = request.headers.get("Authorization", "").partition(" ")[2].strip().removeprefix("auth=")
    secret = given if given.startswith(tokens.PREFIX) else request.cookies.get(COOKIE)
    found = holder_of(db, secret) if secret else None
    return found.user.email if found else vouched_for(db)


def vouched_for(db: Database) -> str | None:
    """The user that an authenticating proxy names, if the connection itself is from that proxy."""
    if not db.settings.auth_header:
        return None
    environ = request.environ.get("werkzeug.proxy_fix.orig", request.environ)
    try:
        peer = ip_address(environ.get("REMOTE_ADDR") or "")
    except ValueError:
        return None
    peer = getattr(peer, "ipv4_mapped", None) or peer
    if not any(peer in network for network in db.settings.auth_proxies):
        return None
    named = request.headers.get(db.settings.auth_header, "")
    return named.encode("latin-1").decode(errors="replace").strip() or None


def check_named_user(found: Caller | None) -> None:
    """Refuse a request that names one user and comes with the credentials of another.

    A browser's tabs share one cookie, so a sign-in in one changes who the others act as.
    """
    named = request.headers.get(USER_HEADER)
    if named is not None and found is not None and named != str(found.user.id):
        raise Unauthenticated(
            f"You are signed in as someone other than the user in {USER_HEADER}. Nothing was done."
        )


def _is_same_origin() -> bool:
    """Whether our own page sent it. SameSite alone would let in another subdomain or port."""
    if relation := request.headers.get("Sec-Fetch-Site"):
        return relation in ("same-origin", "none")
    try:
        ours = (request.host, urlsplit(site.url()).netloc.lower())
        return request.origin is None or urlsplit(request.origin).netloc in ours
    except ValueError:
        return False


def set_cookie(response: Response, secret: str) -> None:
    """An empty secret removes it."""
    _set(response, COOKIE, secret, is_secret=True)


def leave_receipt(response: Response) -> None:
    """Record in a cookie that the request was carried out, if it asked for that.

    A page that sends marks as it closes never sees the answer. Without the cookie the next page
    would send them again, over whatever the user has marked elsewhere since.
    """
    receipt = request.headers.get(RECEIPT_HEADER, "")
    if re.fullmatch(r"[0-9a-z]{1,32}", receipt):
        _set(response, RECEIPT_COOKIE, receipt, is_secret=False)


def _set(response: Response, name: str, value: str, *, is_secret: bool) -> None:
    # Believed even from an untrusted proxy: a client that lies here only spoils its own cookie.
    is_https = request.is_secure or request.headers.get("X-Forwarded-Proto", "").startswith("https")
    if _is_same_origin():
        life = COOKIE_LIFE if value else 0
        response.set_cookie(
            name,
            value,
            life,
            path=request.script_root + "/",
            secure=is_https,
            httponly=is_secret,
            samesite="Strict",
        )
