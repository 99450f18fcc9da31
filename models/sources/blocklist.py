"""Domains that no request may go to."""

import re
from dataclasses import dataclass

from sqlalchemy import delete, func, select

from models.base import inputs, urls
from models.base.errors import BadInput, NotFound
from models.database import Condition, Database, Transaction
from models.database.tables import blocked_domains, feeds, sources
from models.database.tables.source import BlockedDomain, FeedStatus
from models.sources.queue import schedule
from models.system import events

LOCK = "blocklist"
_DOMAINS = select(blocked_domains.c.domain)
NETWORK = re.compile(r"([\d.]+|\[?[\da-f]*:[\da-f:.]*\]?)/[\d.]+", re.IGNORECASE)


@dataclass(frozen=True)
class Blocklist:
    domains: frozenset[str] = frozenset()

    def covering(self, host: str) -> str | None:
        """The blocked domain that a host name, in its canonical spelling, falls under."""
        while host and host not in self.domains:
            host = host.partition(".")[2]
        return host or None

    def refuse(self, url: str) -> None:
        if domain := self.covering(urls.host_of(url)):
            raise BadInput("url", f"is on {domain}, a domain that an admin has blocked.")


def load(tx: Transaction) -> Blocklist:
    return Blocklist(frozenset(tx.column(_DOMAINS)))


def listed(db: Database) -> list[BlockedDomain]:
    return db.all_as(BlockedDomain, select(blocked_domains).order_by(blocked_domains.c.domain))


@dataclass(frozen=True)
class Preview:
    domain: str
    feed_count: int
    user_count: int


def preview(db: Database, typed: str) -> Preview:
    domain = _domain(typed)
    counts = select(func.count(), func.count(feeds.c.user_id.distinct())).join_from(feeds, sources)
    [(feed_count, user_count)] = db.rows(counts.where(_is_under(domain)))
    return Preview(domain, feed_count, user_count)


def block(
    db: Database, admin_id: int, admin_email: str, typed: str, reason: str | None, notes: str | None
) -> BlockedDomain:
    """Block a domain, or replace the reason and notes of a domain that is blocked already."""
    domain = _domain(typed)
    why = {"reason": inputs.line("reason", reason), "notes": inputs.line("notes", notes, 2000)}
    with db.write(lock=LOCK) as tx:
        row = {"domain": domain, "created_by": admin_email, "created_at": tx.now, **why}
        new = tx.put(blocked_domains, row, why)
        [blocked] = tx.all_as(BlockedDomain, new.returning(blocked_domains))
        # The worker marks these blocked, as it does those that only redirect there.
        schedule.make_due(tx, _is_under(domain))
        events.record(tx, "domain_blocked", admin_id, domain)
        return blocked


def unblock(db: Database, admin_id: int, typed: str) -> None:
    with db.write(lock=LOCK) as tx:
        # The list may hold a name that starts with www., which `_domain` would shorten.
        domain = host if (host := _host(typed)) in load(tx).domains else _domain(typed)
        if not tx.run(delete(blocked_domains).where(blocked_domains.c.domain == domain)).rowcount:
            raise NotFound(f"{domain} is not on the list of blocked domains.")
        rest = load(tx)
        held = select(sources.c.id, sources.c.host).where(sources.c.status == FeedStatus.BLOCKED)
        schedule.resume(tx, [id_ for id_, host in tx.rows(held) if not rest.covering(host)])
        events.record(tx, "domain_unblocked", admin_id, domain)


def _is_under(domain: str) -> Condition:
    return (sources.c.host == domain) | sources.c.host.endswith(f".{domain}", autoescape=True)


def _host(typed: str) -> str:
    bare = typed.strip().removeprefix("*").removeprefix(".")
    if NETWORK.fullmatch(bare):
        raise BadInput("domain", "must be one name or address, not a range of addresses.")
    return urls.host_of(urls.normalise(bare, "domain"))


def _domain(typed: str) -> str:
    """Return the name to block for what was typed. Typing that name gives the same name."""
    host = _host(typed)
    return re.sub(r"^www\.(?!www\.)", "", host) if host.count(".") > 1 else host
