"""What is known of the operator's mailbox: who reads it, and which messages wait for whom."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import delete, exists, func, insert, select, update

from models.base.errors import Explanation
from models.database import Condition, Database, Transaction, tables
from models.features.mail import contents
from models.features.mail.addresses import IN_USE, address
from models.features.mail.tables import mail_addresses, mail_receipts, mailboxes, waiting_messages
from models.jobs import hosts

HOURLY_PER_ADDRESS, HOURLY_PER_USER = 60, 300
KEY = "the mailbox"  # held among the hosts, so that a dead worker's hold ends as its others do
UNCLAIMED_FOR = timedelta(days=90)  # mail for nobody still comes, if an archive brings its address
TOO_FAST = (
    f"More mail has come than {HOURLY_PER_ADDRESS} messages an hour for an address, or"
    f" {HOURLY_PER_USER} for an account. The rest waits its turn. If this is spam, delete the feed."
)
NO_ROOM = (
    f"The pictures of your newsletters take over {contents.PICTURE_BYTES_PER_USER // 2**30} GB."
    " New mail waits until older articles are pruned, or a newsletter is deleted."
)
box, waiting, receipt, host = mailboxes.c, waiting_messages.c, mail_receipts.c, tables.hosts.c


@dataclass(frozen=True)
class Recipient:
    tag: str
    user_id: int
    source_id: int


@dataclass(frozen=True)
class Waiting:
    uid: int
    size: int
    tries: int


RECIPIENTS = select(address.tag, address.user_id, tables.feeds.c.source_id).select_from(IN_USE)


def hold(db: Database, token: int, *, only_if_due: bool = False) -> bool:
    """Take or renew the sole right to read the mailbox. Returns False if another worker has it."""
    with db.write(lock=hosts.QUEUE_LOCK) as tx:
        is_taken = (host.name == KEY, host.free_at > tx.now)
        by_another = host.holder.is_distinct_from(token) if only_if_due else host.holder != token
        if tx.count(tables.hosts, *is_taken, by_another):
            return False
        hosts.set_free_at(tx, {KEY: tx.now + timedelta(seconds=tx.settings.lease_seconds)}, token)
        return True


def is_due(db: Database) -> bool:
    with db.read() as tx:
        return not hosts.busy(tx, [KEY])


def release(db: Database, token: int, until: datetime) -> None:
    with db.write(lock=hosts.QUEUE_LOCK) as tx:
        hosts.release(tx, [hosts.Release(KEY, token, until)])


def _amend(tx: Transaction, **columns: object) -> None:
    tx.run(tx.put(mailboxes, {"id": 1, "numbering": "", "last_uid": 0, **columns}, columns))


def last_sorted(db: Database, numbering: str) -> int:
    """Return the last UID that was sorted. Under a new numbering, the sorting starts again."""
    if found := db.column(select(box.last_uid).where(box.numbering == numbering)):
        return int(found[0])
    with db.write() as tx:
        tx.run(delete(waiting_messages))
        _amend(tx, numbering=numbering, last_uid=0)
    return 0


def note_sorted(
    db: Database, numbering: str, last_uid: int, found: Mapping[int, tuple[int, Sequence[str]]]
) -> None:
    """Note the size and the tags of each message, by UID, up to `last_uid`."""
    with db.write() as tx:
        rows = [
            {"numbering": numbering, "uid": uid, "tag": tag, "size": size}
            | {"tries": 0, "created_at": tx.now}
            for uid, (size, tags) in found.items()
            for tag in tags
        ]
        if rows:
            tx.connection.execute(tx.upsert(waiting_messages).on_conflict_do_nothing(), rows)
        tx.run(update(mailboxes).where(box.numbering == numbering).values(last_uid=last_uid))


def next_messages(db: Database, numbering: str) -> list[Waiting]:
    """List the messages to take. Users take turns, as do their addresses; failures go last."""
    place = func.row_number().over(partition_by=waiting.tag, order_by=(waiting.tries, waiting.uid))
    ranked = select(waiting_messages, address.user_id, place.label("place"))
    ranked = ranked.join_from(waiting_messages, mail_addresses, waiting.tag == address.tag)
    ranked = ranked.where(waiting.numbering == numbering)
    with db.read() as tx:
        tags = [each.tag for each in with_mail(tx) if not holdup(tx, each)]
        rank = ranked.where(tx.among(waiting.tag, tags)).subquery().c
        turn = func.row_number().over(partition_by=rank.user_id, order_by=(rank.place, rank.uid))
        first = select(rank.uid, rank.size, rank.tries).where(rank.place <= HOURLY_PER_ADDRESS)
        found = tx.all_as(Waiting, first.order_by(rank.tries, turn, rank.uid))
    return list({message.uid: message for message in found}.values())


def with_mail(tx: Transaction, *which: Condition) -> list[Recipient]:
    """List the recipients for whom a message is waiting."""
    has_mail = exists().where(waiting.tag == address.tag, *which)
    return tx.all_as(Recipient, RECIPIENTS.where(has_mail))


def is_message(numbering: str, uid: int) -> Condition:
    return (waiting.numbering == numbering) & (waiting.uid == uid)


def holdup(tx: Transaction, recipient: Recipient) -> str | None:
    """Tell why a recipient can take no message now, if that is so."""
    counts = select(func.count(), func.count().filter(receipt.tag == recipient.tag))
    recent = (
        receipt.user_id == recipient.user_id,
        receipt.created_at > tx.now - timedelta(hours=1),
    )
    [(of_user, of_address)] = tx.rows(counts.where(*recent))
    if of_user >= HOURLY_PER_USER or of_address >= HOURLY_PER_ADDRESS:
        return TOO_FAST
    return None if contents.has_room(tx, recipient.user_id) else NO_ROOM


def set_tries(tx: Transaction, message: Condition, tries: int) -> None:
    tx.run(update(waiting_messages).where(message).values(tries=tries))


def strike_off(db: Database, message: Condition, tags: Collection[str] | None = None) -> None:
    """Note that a message no longer waits for these tags, or for any."""
    with db.write() as tx:
        which = message if tags is None else message & tx.among(waiting.tag, tags)
        tx.run(delete(waiting_messages).where(which))


def had_whole(tx: Transaction, recipient: Recipient, identity: int) -> bool | None:
    """Tell whether all of a message was stored for a recipient. None if they have not had it."""
    theirs = (receipt.tag == recipient.tag, receipt.identity == identity)
    is_whole: bool | None = tx.value(select(receipt.is_whole).where(*theirs))
    return is_whole


def add_receipt(tx: Transaction, recipient: Recipient, identity: int, is_whole: bool) -> None:
    row = {"tag": recipient.tag, "user_id": recipient.user_id, "identity": identity}
    tx.run(insert(mail_receipts).values(**row, is_whole=is_whole, created_at=tx.now))


def note_error(tx: Transaction, error: str | None) -> None:
    _amend(tx, error=error)


def problems(db: Database) -> list[str]:
    """Tell an admin what went wrong at the last look at the mailbox."""
    stored = db.column(select(box.error)) if db.settings.mail_url else []
    return [str(Explanation.read(error)) for error in stored if error]


def purge_unclaimed(tx: Transaction) -> None:
    is_claimed = waiting.tag.in_(select(address.tag).select_from(IN_USE))
    tx.run(delete(waiting_messages).where(waiting.created_at < tx.now - UNCLAIMED_FOR, ~is_claimed))
