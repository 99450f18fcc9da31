"""Adding a newsletter's feed, storing its messages, and showing how the mailbox is doing."""

import secrets
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace

from sqlalchemy import select

from models.articles.drafts import Draft
from models.base import inputs, mail
from models.base.batches import grouped
from models.base.errors import Explanation, Forbidden, Unavailable
from models.database import Condition, Database, Transaction, tables
from models.database.tables.source import FeedStatus, FetchErrorCode, SyncStatus
from models.features.mail import addresses, contents, mailbox
from models.features.mail.mailbox import Recipient
from models.library.feeds import feeds, folders
from models.sources import storage, sync_logs
from models.sources.addresses import NEWSLETTERS, Address
from models.sources.failures import Failure
from models.sources.sync_logs import SyncLog
from models.system import change_log, events
from models.workflows import store
from models.workflows.following import feed_edits, subscriptions

NO_MAILBOX = Explanation(
    "This server has no mailbox for newsletters.",
    "Set FEEDLOOM_MAIL_URL and FEEDLOOM_MAIL_ADDRESS for both web and worker.",
)
source = tables.sources.c


@dataclass(frozen=True)
class Message:
    draft: Draft
    contents: contents.Contents
    is_whole: bool  # else the article says what it lacks, and the mailbox keeps the message


@dataclass(frozen=True)
class Receipt:
    tags: list[str]  # those that have the message, by now or from before
    may_go: bool  # all of it is stored, for everyone whom it is for
    logs: list[SyncLog]  # one for each new article


def add(db: Database, user_id: int, title: str, in_folders: Iterable[str]) -> feeds.Feed:
    if not db.settings.mail_url:
        raise Unavailable(NO_MAILBOX)
    address = Address.of_newsletter(NEWSLETTERS + secrets.token_hex(8), user_id)
    wanted = subscriptions.Subscription(
        **asdict(address), title=inputs.name("title", title), folders=folders.checked(in_folders)
    )
    with db.write(lock=storage.LOCK) as tx:
        if not feed_edits.room_left(tx, user_id):
            raise Forbidden(feed_edits.no_room(tx))
        [feed_id] = subscriptions.subscribe(tx, user_id, [wanted])
        addresses.give(tx, user_id, address)
        added = feeds.with_id(tx, user_id, feed_id)
        events.record(tx, "feed_added", user_id, f"source {added.source_id} newsletter")
        return added


def receive(db: Database, which: Condition, message: Message) -> Receipt:
    """Store a waiting message, once, for each of its recipients who can take it now."""
    identity, tags, logs, may_go = message.draft.fingerprint.identity, [], [], True
    with db.read() as tx:
        recipients = mailbox.with_mail(tx, which)
    for recipient in recipients:
        with db.write() as tx:
            tx.lock_rows(tables.sources, [recipient.source_id])
            if recipient not in mailbox.with_mail(tx, which):  # the feed has just been removed
                continue
            is_whole = mailbox.had_whole(tx, recipient, identity)
            if is_whole is None and not mailbox.holdup(tx, recipient):
                logs.append(_store(tx, recipient, message))
                is_whole = message.is_whole
            if is_whole is not None:
                tags.append(recipient.tag)
            may_go &= bool(is_whole)
            mailbox.set_tries(tx, which, 0)
    return Receipt(tags, may_go and bool(tags), logs)


def _store(tx: Transaction, recipient: Recipient, message: Message) -> SyncLog:
    message = _without_others_addresses(message, recipient.tag, tx.settings.mail_address or "")
    draft = replace(message.draft, source_id=recipient.source_id)
    [article_id] = tx.new_ids(tables.articles, 1)
    store.store_fetched(tx, {article_id: draft}, {}, {}, ())
    contents.add(tx, recipient.user_id, article_id, message.contents)
    mailbox.add_receipt(tx, recipient, draft.fingerprint.identity, message.is_whole)
    log = SyncLog(0, recipient.source_id, SyncStatus.SUCCESS, 1, None, 1, 0, 0, None, None, tx.now)
    sync_logs.add(tx, [log])
    return log


def _without_others_addresses(message: Message, tag: str, address: str) -> Message:
    """Hide the other recipients' addresses in a message's links. Its text hides them already."""
    html, url = message.draft.fields["html"], message.contents.unsubscribe_url
    fields = message.draft.fields | {"html": mail.masked_for(tag, html, address)}
    brought = replace(message.contents, unsubscribe_url=url and mail.masked_for(tag, url, address))
    return replace(message, draft=replace(message.draft, fields=fields), contents=brought)


def note_look(db: Database, failure: Failure | None) -> None:
    """Show on every newsletter's feed how a look at the mailbox has ended for it."""
    with db.write() as tx:
        ids = tx.column(mailbox.RECIPIENTS.with_only_columns(tables.feeds.c.source_id))
        tx.lock_rows(tables.sources, ids)
        mailbox.note_error(tx, failure.message if failure else None)
        holdups = {each.source_id: mailbox.holdup(tx, each) for each in mailbox.with_mail(tx)}
        errors = {id_: failure.message if failure else holdups.get(id_) for id_ in ids}
        before = tx.pairs(select(source.id, source.error_message).where(tx.among(source.id, ids)))
        code = failure.code if failure else FetchErrorCode.RATE_LIMITED
        for error, alike in grouped((errors[id_], id_) for id_ in before).items():
            _set_health(tx, alike, code if error else None, error)
        change_log.note_for_subscribers(tx, [id_ for id_ in before if before[id_] != errors[id_]])


def _set_health(
    tx: Transaction, source_ids: Sequence[int], code: FetchErrorCode | None, error: str | None
) -> None:
    failing = {"status": FeedStatus.FAILING, "attempts": source.attempts + 1}
    working = {"status": FeedStatus.OK, "attempts": 0, "last_success_at": tx.now}
    columns = {"error_code": code, "error_message": error, "last_fetched_at": tx.now}
    storage.amend(tx, source_ids, **columns, **(failing if error else working))
