"""Rate limits, counted in the database so that they hold across processes."""

import hashlib
import re
from dataclasses import dataclass
from datetime import timedelta
from ipaddress import IPv6Address, ip_address, ip_network

from sqlalchemy import case, delete, literal, update

from models.accounts.tokens import Caller
from models.accounts.users import User
from models.base.errors import RateLimited
from models.database import Database
from models.database.tables import rate_counters
from models.database.tables.accounts import Plan

MINUTE = timedelta(minutes=1)
WITH_PORT = re.compile(r"([\d.]+|\[.+\]):\d+")


@dataclass(frozen=True)
class Limit:
    """A rate limit: so many hits in a window that opens with the first of them."""

    name: str
    hits: int
    window: timedelta
    message: str

    def spend(self, db: Database, who: str) -> None:
        if not db.settings.rate_limits:
            return
        counter = rate_counters.c
        with db.write_counters() as tx:
            over = counter.resets_at <= tx.now
            first = {"subject": self._subject(who), "hits": 1, "resets_at": tx.now + self.window}
            next_end = literal(first["resets_at"], counter.resets_at.type)
            later = {
                "hits": case((over, 1), else_=counter.hits + 1),
                "resets_at": case((over, next_end), else_=counter.resets_at),
            }
            hit = tx.put(rate_counters, first, later)
            [(hits, resets_at)] = tx.rows(hit.returning(counter.hits, counter.resets_at))
        if hits > self.hits:
            raise RateLimited(self.message, (resets_at - tx.now).total_seconds())

    def refund(self, db: Database, who: str) -> None:
        if db.settings.rate_limits:
            theirs = update(rate_counters).where(rate_counters.c.subject == self._subject(who))
            with db.write_counters() as tx:
                tx.run(theirs.values(hits=rate_counters.c.hits - 1))

    def _subject(self, who: str) -> str:
        return f"{self.name} {hashlib.sha256(who.encode()).hexdigest()[:32]}"


STRANGERS = Limit("strangers", 60, MINUTE, "Too many requests without signing in.")
REGISTRATIONS = Limit("registrations", 10, 60 * MINUTE, "Too many new accounts from this address.")
NEW_IDENTITIES = Limit("identities", 60, 60 * MINUTE, "Too many new sign-ins from this address.")
DISCOVERIES = Limit("discoveries", 20, 5 * MINUTE, "Too many searches for feeds.")
PREVIEWS = Limit("previews", 100, 5 * MINUTE, "Too many previews of selectors.")
DIGESTS = Limit("digests", 60, 10 * MINUTE, "Too many requests for digests.")
SENDS = Limit("sends", 100, 10 * MINUTE, "Too many articles sent by hand.")
FULL_TEXTS = Limit("full texts", 100, 10 * MINUTE, "Too many requests for full text.")

_GUESSES = "Too many wrong passwords."
# The tight limit is per client, so that a stranger cannot cheaply lock the owner out.
GUESSES_AT_ACCOUNT_BY_CLIENT = Limit("guesses", 5, 5 * MINUTE, _GUESSES)
GUESSES_BY_CLIENT = Limit("client guesses", 30, 5 * MINUTE, _GUESSES)
GUESSES_AT_ACCOUNT = Limit("account guesses", 50, 15 * MINUTE, _GUESSES)


def count_request(db: Database, caller: Caller | None, client: str) -> None:
    """Count a request against a rate limit. A user's browsers and scripts have one each."""
    if caller is None:
        STRANGERS.spend(db, client)
        return
    user = caller.user
    hits = db.settings.pro_rate if user.plan is Plan.PRO else db.settings.free_rate
    name, whose = "requests", f"The {user.plan} plan"
    if caller.is_by_cookie or caller.is_by_proxy:
        name, whose, hits = "dashboard", "The dashboard", max(hits, db.settings.dashboard_rate)
    Limit(name, hits, MINUTE, f"{whose} allows {hits} requests a minute.").spend(db, str(user.id))


def count_public_request(db: Database, owner: User, view_id: int) -> None:
    hits = db.settings.pro_public_rate if owner.plan is Plan.PRO else db.settings.free_public_rate
    message = f"This feed allows {hits} requests a minute."
    Limit("public feeds", hits, MINUTE, message).spend(db, str(view_id))


def client_of(address: str | None) -> str:
    """Name a client by its address without any port, or for IPv6 by its whole /64."""
    with_port = WITH_PORT.fullmatch(address or "")
    try:
        parsed = ip_address(with_port[1].strip("[]") if with_port else address or "")
    except ValueError:
        return "unknown"
    if isinstance(parsed, IPv6Address):
        return str(parsed.ipv4_mapped or ip_network((int(parsed), 64), strict=False))
    return str(parsed)


def purge_expired(db: Database) -> None:
    with db.write_counters() as tx:
        tx.run(delete(rate_counters).where(rate_counters.c.resets_at < tx.now))
