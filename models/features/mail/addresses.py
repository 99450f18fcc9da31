"""Giving newsletters their addresses.

An address's tag is a hash of a key that only the owner's archive has. So a sender, who knows the
address, cannot write an archive that claims it. The feed's URL tells neither.
"""

import hashlib
import re
import secrets
from collections.abc import Sequence

from sqlalchemy import insert, select

from models.base import mail
from models.database import Database, Transaction
from models.database.tables import feeds, sources
from models.database.tables.source import SourceKind
from models.features.mail.tables import mail_addresses
from models.library.feeds.feeds import Feed
from models.sources import storage
from models.sources.addresses import Address

KEY = re.compile(r"[0-9a-f]{64}")
UNNAMED = "Newsletter"
address = mail_addresses.c
# The addresses that have a feed, and so get mail.
IN_USE = mail_addresses.join(sources, sources.c.key == address.source_key).join(feeds)


def _tag_of(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()[: mail.TAG_LENGTH]


def give(tx: Transaction, user_id: int, source: Address, key: str | None = None) -> bool:
    """Give a new feed an address, and return whether it is the one that `key` stands for.

    A feed that the account has had before gets its address back.
    """
    tx.assert_name_locked(storage.LOCK)
    storage.set_titles(tx, {storage.with_keys(tx, [source.key])[source.key].id: UNNAMED})
    if not (given := tx.value(select(address.key).where(address.source_key == source.key))):
        given = key if key and KEY.fullmatch(key) else None
        if not given or tx.count(mail_addresses, address.tag == _tag_of(given)):
            given = secrets.token_hex(32)
        row = {"tag": _tag_of(given), "key": given, "user_id": user_id, "source_key": source.key}
        tx.run(insert(mail_addresses).values(row))
    return bool(given == key)


def key_of(tx: Transaction, feed: Feed) -> str | None:
    theirs = select(address.key).where(address.source_key == feed.address.key)
    return tx.value(theirs) if feed.kind is SourceKind.MAIL else None


def of_feeds(db: Database, followed: Sequence[Feed]) -> dict[int, str]:
    """Map the newsletters among these feeds to their addresses, if the server has a mailbox."""
    ids = [feed.id for feed in followed if feed.kind is SourceKind.MAIL]
    if not (ids and (shared := db.settings.mail_address)):
        return {}
    with db.read() as tx:
        query = select(feeds.c.id, address.tag).select_from(IN_USE).where(tx.among(feeds.c.id, ids))
        return {id_: mail.tagged(shared, tag) for id_, tag in tx.rows(query)}
