"""Articles, validators, health, due time and log row commit together or not at all."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from models.articles.drafts import Contents
from models.articles.identity import fingerprints
from models.base import telemetry, urls
from models.database import Database, Transaction
from models.database.tables import sources
from models.database.tables.source import SyncStatus
from models.features.icons import icons
from models.features.websub import websub
from models.search.vocabulary import name_key
from models.sources import blocklist, storage, sync_logs
from models.sources.failures import Blocked, Failure
from models.sources.queue import leases, schedule
from models.sources.queue.leases import Lease
from models.sources.queue.state import SourceState
from models.sources.sync_logs import SyncLog
from models.system import change_log
from models.workflows.attempts import listings, older_pages, policy, validators
from models.workflows.attempts.listings import Plan
from models.workflows.attempts.outcomes import Attempt, Success
from models.workflows.following import redirects

_ABOUT_THE_FEED = ("title", "site_url", "image_url", "description")  # of a document, and a source


@dataclass(frozen=True, slots=True)
class Recorded:
    url: str
    log: SyncLog


def record(db: Database, attempts: Sequence[Attempt]) -> list[Recorded]:
    """Store attempts in one transaction. An attempt whose lease has ended is dropped."""
    for attempt in attempts:
        if isinstance(attempt.outcome, Success) and attempt.outcome.came_by_secret:
            redirects.note_secret(db, attempt.lease)
    attempts = [attempt for attempt in attempts if not _joined_another(db, attempt)]
    with telemetry.span("store", attempts=len(attempts)), db.write() as tx:
        attempts = _without_lifted_blocks(tx, attempts)
        held = leases.still_held(tx, [attempt.lease for attempt in attempts])
        current = {attempt.lease: attempt for attempt in attempts if attempt.lease in held}
        attempts = list(current.values())
        worked = {a.lease: a.outcome for a in attempts if isinstance(a.outcome, Success)}
        documents = {lease: done.contents for lease, done in worked.items() if done.contents}
        rules = schedule.rules(tx)
        retitled = _store_titles(tx, documents)
        moved = {lease.id for lease in documents if worked[lease].url != lease.url}
        plans = listings.merge(tx, documents, retitled, moved) if documents else {}
        rows, recorded, noticeable, in_need_of_icons = [], [], [], []
        for attempt in attempts:
            locked, plan = held[attempt.lease], plans.get(attempt.lease.id)
            state = policy.after(locked.state, attempt.outcome, tx.now, rules, random.random())
            if isinstance(attempt.outcome, Success):
                dates = [new.fields["published_at"] for new in plan.new.values()] if plan else []
                state = policy.with_rhythm(state, dates, tx.now)
            row = schedule.as_row(attempt.lease.id, state, locked.turn, rules)
            if isinstance(attempt.outcome, Success):
                row |= _learned(tx, attempt.lease, attempt.outcome, plan)
                if attempt.outcome.older_page and not attempt.lease.last_success_at:
                    older_pages.begin(tx, attempt.lease.id, attempt.outcome)
                    row["has_stored"] = True  # or a fetch would not look for those pages' articles
                if icons.is_due(tx, attempt.lease, row):
                    row["icon_sought_at"] = tx.now
                    in_need_of_icons.append(attempt.lease.id)
            rows.append(row)
            if state.verdict != locked.state.verdict or _looks_different(attempt.lease, row):
                noticeable.append(attempt.lease.id)
            recorded.append(Recorded(attempt.lease.url, _log(tx, attempt, locked.state, plan)))
        leases.settle(tx, rows, [held[attempt.lease] for attempt in attempts])
        icons.seek(tx, in_need_of_icons)
        websub.note(tx, {lease.id: worked[lease].hub for lease in documents})
        change_log.note_for_subscribers(tx, noticeable)
        sync_logs.add(tx, [done.log for done in recorded])
    for done in recorded:
        _announce(done)
    return recorded


def _store_titles(tx: Transaction, documents: Mapping[Lease, Contents]) -> list[int]:
    """Store new titles before the articles, which a view may pick by them. Returns the sources."""
    titled = ((lease, new.title) for lease, new in documents.items() if new.title)
    titles = {lease.id: title for lease, title in titled if title != lease.title}
    storage.set_titles(tx, titles)
    return list(titles)


def _joined_another(db: Database, attempt: Attempt) -> bool:
    lease, outcome = attempt.lease, attempt.outcome
    if not isinstance(outcome, Success):
        return False
    selectors = outcome.selectors or lease.selectors
    if (outcome.url, selectors) == (lease.url, lease.selectors):
        return False
    new = replace(lease.address.moved_to(outcome.url), selectors=selectors)
    with db.write() as tx:
        joined = redirects.follow(tx, lease, new, is_same_for_all=not outcome.has_cookies)
    if joined:
        telemetry.info("joined", source=lease.id, origin=urls.origin_of(outcome.url))
    return joined


def _without_lifted_blocks(tx: Transaction, attempts: Sequence[Attempt]) -> Sequence[Attempt]:
    """Drop attempts whose block was lifted meanwhile, which nothing would lift again."""
    blocked = {a.lease: a.outcome for a in attempts if isinstance(a.outcome, Blocked)}
    if not blocked:
        return attempts
    tx.lock_name(blocklist.LOCK)
    tx.lock_rows(sources, [attempt.lease.id for attempt in attempts])
    domains = blocklist.load(tx).domains
    if lifted := [lease for lease, block in blocked.items() if block.domain not in domains]:
        leases.release(tx, lifted)
    return [attempt for attempt in attempts if attempt.lease not in lifted]


def _learned(tx: Transaction, lease: Lease, success: Success, plan: Plan | None) -> dict[str, Any]:
    """The columns that the reply changes."""
    row: dict[str, Any] = {}
    host = urls.host_of(success.url)
    if success.url != lease.url:
        row |= {"url": success.url, "host": host}
    if success.body_hash:  # after a 304, the stored validators still cover the stored articles
        row |= {name: getattr(success, name) for name in ("etag", "last_modified", "body_hash")}
    if success.is_full:
        row |= {"full_fetch_at": tx.now, "asks_since_full_fetch": 0}
        if success.body_hash:
            has_news = bool(plan and plan.new)
            row["has_stuck_validators"] = validators.are_stuck(lease, success, has_news)
    elif plan and lease.asks_since_full_fetch:
        row["asks_since_full_fetch"] = 0
    if plan and (contents := success.contents):
        row |= {name: getattr(contents, name) for name in _ABOUT_THE_FEED}
        row["title_key"] = name_key(contents.title or host)
        row["listing"] = fingerprints.pack_listing(plan.listing)
        row["has_stored"] = lease.has_stored or bool(plan.new)
        if lease.reread:
            row["reread"] = False
    return row


def _looks_different(lease: Lease, row: dict[str, Any]) -> bool:
    shown = row.keys() & {"url", *_ABOUT_THE_FEED}
    return any(row[name] != getattr(lease, name) for name in shown)


def _log(tx: Transaction, attempt: Attempt, before: SourceState, plan: Plan | None) -> SyncLog:
    outcome, status = attempt.outcome, SyncStatus.SUCCESS if plan else SyncStatus.SKIPPED
    failure = outcome if isinstance(outcome, Failure) else None
    return SyncLog(
        id=0,
        source_id=attempt.lease.id,
        status=SyncStatus.FAILED if failure and not isinstance(failure, Blocked) else status,
        attempt=before.attempts + 1,
        http_status=outcome.http_status,
        articles_added=len(plan.new) if plan else 0,
        articles_skipped=plan.already_known if plan else 0,
        duration_ms=attempt.duration_ms,
        error_code=failure.code if failure else None,
        error_message=failure.message if failure else None,
        created_at=tx.now,
    )


def _announce(done: Recorded) -> None:
    log = done.log
    telemetry.info(
        "attempt",
        source=log.source_id,
        origin=urls.origin_of(done.url),
        status=log.status,
        attempt=log.attempt,
        http=log.http_status,
        added=log.articles_added,
        known=log.articles_skipped,
        ms=log.duration_ms,
        error=log.error_code,
        message=log.error_message,
    )
