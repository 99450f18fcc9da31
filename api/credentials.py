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
from models.database.tables.accounts import TokenScope

AUTHORIZATION = re.compile(r"(?:GoogleLogin +auth=|Bearer\b *)(\S*)", re.IGNORECASE)
COOKIE = "feedloom_session"
COOKIE_LIFE = timedelta(days=365)
USER_HEADER = "Feedloom-User"
RECEIPT_HEADER, RECEIPT_COOKIE = "Feedloom-Receipt", "feedloom_receipt"


def client() -> str:
    return throttle.client_of(request.remote_addr)


def authenticate(
    db: Database, *, as_browser: bool = True, is_counted: bool = False
) -> Caller | None:
    """Find who is asking, for any protocol. Return None if the request has no valid credentials.

    A cookie, or a proxy's word, is taken only `as_browser` and from our own pages. A request that
    `is_counted` is taken from its sender's rate limit.
    """
    caller = _caller(db, as_browser and is_same_origin())
    if is_counted:
        throttle.count_request(db, caller, client())
    # A browser's tabs share one cookie, so a sign-in in one changes who the others act as.
    if caller and request.headers.get(USER_HEADER) not in (None, str(caller.user.id)):
        raise Unauthenticated(
            f"You are signed in as someone other than the user in {USER_HEADER}. Nothing was done."
        )
    return caller


def signed_in(caller: Caller | None, scope: TokenScope = TokenScope.READ) -> Caller:
    """Return the caller, or refuse a request that has none or whose token lacks the scope."""
    if caller is None:
        raise Unauthenticated("Sign in, or send a valid token as `Authorization: Bearer TOKEN`.")
    caller.require(scope)
    return caller


def presumed_user(db: Database) -> str | None:
    """The e-mail address behind any valid credentials, whether or not the route takes that kind."""
    secret, cookie = _header_secret() or "", request.cookies.get(COOKIE)
    holder = _holder_of(db, secret if secret.startswith(tokens.PREFIX) else cookie)
    return holder.user.email if holder else _vouched_for(db)


def _caller(db: Database, is_browser: bool) -> Caller | None:
    secret = _header_secret()
    # An authenticating proxy may pass on a bearer token of its own.
    if is_browser and not (secret or "").startswith(tokens.PREFIX) and (email := _vouched_for(db)):
        return sign_in.by_proxy(db, email)
    if is_browser and secret is None:
        holder = _holder_of(db, request.cookies.get(COOKIE))
        return holder and replace(holder, is_by_cookie=True)
    return _holder_of(db, secret)


def _header_secret() -> str | None:
    found = AUTHORIZATION.match(request.headers.get("Authorization", ""))
    return found[1] if found else None


def _holder_of(db: Database, secret: str | None) -> Caller | None:
    """Find a token's holder. Each token is looked up once for a request."""
    holders: dict[str, Caller | None] = request.environ.setdefault("feedloom.holders", {})
    if secret and secret not in holders:
        holders[secret] = tokens.authenticate(db, secret)
    return holders.get(secret or "")


def _vouched_for(db: Database) -> str | None:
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


def is_same_origin() -> bool:
    """Whether our own page sent the request. SameSite would let in another subdomain or port."""
    if relation := request.headers.get("Sec-Fetch-Site"):
        return relation in ("same-origin", "none")
    try:
        ours = (request.host, urlsplit(site.url()).netloc.lower())
        return request.origin is None or urlsplit(request.origin).netloc in ours
    except ValueError:
        return False


def set_cookie(response: Response, secret: str) -> None:
    """Set the sign-in cookie, or remove it if the secret is empty."""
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
    if is_same_origin():
        life, path = COOKIE_LIFE if value else 0, request.script_root + "/"
        response.set_cookie(
            name, value, life, path=path, secure=is_https, httponly=is_secret, samesite="Strict"
        )
