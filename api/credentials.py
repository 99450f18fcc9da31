"""Who a request is from: a bearer token, or a cookie that only our own pages can use."""

import re
from datetime import timedelta
from urllib.parse import urlsplit

from flask import Response, request

from models.accounts import throttle, tokens
from models.accounts.tokens import Caller
from models.base.errors import Unauthenticated
from models.database import Database

COOKIE = "feedloom_session"
COOKIE_LIFE = timedelta(days=365)
USER_HEADER = "Feedloom-User"
RECEIPT_HEADER, RECEIPT_COOKIE = "Feedloom-Receipt", "feedloom_receipt"


def client() -> str:
    return throttle.client_of(request.remote_addr)


def caller(db: Database, by_cookie: bool = True) -> Caller | None:
    scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() != "bearer":
        secret = request.cookies.get(COOKIE, "") if by_cookie and _is_same_origin() else ""
    return tokens.authenticate(db, secret.strip()) if secret else None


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
    if site := request.headers.get("Sec-Fetch-Site"):
        return site in ("same-origin", "none")
    try:
        return request.origin is None or urlsplit(request.origin).netloc == request.host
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
            name, value, life, secure=is_https, httponly=is_secret, samesite="Strict"
        )
