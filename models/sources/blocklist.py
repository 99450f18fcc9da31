"""Domains that no request may go to."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import delete, select

from models.base import inputs, urls
from models.base.errors import BadInput, NotFound
from models.database import Database, Transaction
from models.database.backend import columns_for
from models.database.tables import blocked_domains, sources
from models.database.tables.source import FeedStatus
from models.sources import schedule
from models.system import events

LOCK = "blocklist"


@dataclass(frozen=True)
class BlockedDomain:
    domain: str
    reason: str | None
    notes: str | None
    created_by: str | None
    created_at: datetime


COLUMNS = columns_for(BlockedDomain, blocked_domains)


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
    return Blocklist(frozenset(tx.column(select(blocked_domains.c.domain))))


def listed(db: Database) -> list[BlockedDomain]:
    with db.read() as tx:
        return tx.all_as(BlockedDomain, select(*COLUMNS).order_by(blocked_domains.c.domain))


def block(
    db: Database, admin_id: int, admin_email: str, typed: str, reason: str | None, notes: str | None
) -> BlockedDomain:
    """Blocking a domain again replaces its reason and notes."""
    domain = _domain(typed)
    why = {"reason": inputs.line("reason", reason), "notes": inputs.line("notes", notes, 2000)}
    with db.write() as tx:
        tx.lock_name(LOCK)
        new = tx.upsert(blocked_domains).values(
            domain=domain, created_by=admin_email, created_at=tx.now, **why
        )
        new = new.on_conflict_do_update(index_elements=["domain"], set_=why)
        [blocked] = tx.all_as(BlockedDomain, new.returning(*COLUMNS))
        # The worker marks these blocked, as it does those that only redirect there.
        under = (sources.c.host == domain) | sources.c.host.endswith(f".{domain}", autoescape=True)
        schedule.make_due(tx, under)
        events.record(tx, "domain_blocked", admin_id, domain)
        return blocked


def unblock(db: Database, admin_id: int, typed: str) -> None:
    domain = _domain(typed)
    with db.write() as tx:
        tx.lock_name(LOCK)
        if not tx.run(delete(blocked_domains).where(blocked_domains.c.domain == domain)).rowcount:
            raise NotFound(f"{domain} is not on the list of blocked domains.")
        rest = load(tx)
        held = select(sources.c.id, sources.c.host).where(sources.c.status == FeedStatus.BLOCKED)
        schedule.resume(tx, [id_ for id_, host in tx.rows(held) if not rest.covering(host)])
        events.record(tx, "domain_unblocked", admin_id, domain)


def _domain(typed: str) -> str:
    bare = typed.strip().removeprefix("*").removeprefix(".")
    host = urls.host_of(urls.normalise(bare, "domain"))
    return host.removeprefix("www.") if host.count(".") > 1 else host
