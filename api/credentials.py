"""Who a request is from: a bearer token, or a cookie that only our own pages can use."""

from datetime import timedelta
from urllib.parse import urlsplit

from flask import Response, request

from models.accounts import throttle, tokens
from models.accounts.tokens import Caller
from models.database import Database

COOKIE = "feedloom_session"
COOKIE_LIFE = timedelta(days=365)


def client() -> str:
    return throttle.client_of(request.remote_addr)


def caller(db: Database) -> Caller | None:
    scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() != "bearer":
        secret = request.cookies.get(COOKIE, "") if _is_same_origin() else ""
    return tokens.authenticate(db, secret.strip()) if secret else None


def _is_same_origin() -> bool:
    """SameSite alone would let in a sibling subdomain, or another port of this host."""
    if site := request.headers.get("Sec-Fetch-Site"):
        return site in ("same-origin", "none")
    try:
        return request.origin is None or urlsplit(request.origin).netloc == request.host
    except ValueError:
        return False


def set_cookie(response: Response, secret: str) -> None:
    """An empty secret removes it."""
    # Believed even from an untrusted proxy: a client that lies here only spoils its own cookie.
    is_https = request.is_secure or request.headers.get("X-Forwarded-Proto", "").startswith("https")
    if _is_same_origin():
        life = COOKIE_LIFE if secret else 0
        response.set_cookie(COOKIE, secret, life, secure=is_https, httponly=True, samesite="Strict")
