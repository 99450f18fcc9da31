"""What happens to a source and its feeds when it turns out to be at another URL.

A source's key is the hash of its address for as long as all that it holds came from there, and new
followers find it by that. One that moves with its articles gives its key up. So its old URL can be
followed afresh, and its articles reach nobody who asks for the new one. A list whose selectors have
just been found moves in the same way, to the address that has them.
"""

from dataclasses import asdict

from sqlalchemy import select

from models.base import urls
from models.database import Database, Transaction
from models.database.tables import feeds, sources, users
from models.library.feeds.feeds import make_private
from models.sources import storage
from models.sources.addresses import Address
from models.sources.privacy import holds_secret
from models.sources.queue import schedule
from models.sources.queue.leases import Lease
from models.workflows.following import backlog, merging, subscriptions

feed, source = feeds.c, sources.c


def follow(tx: Transaction, lease: Lease, new: Address, *, is_same_for_all: bool) -> bool:
    """Move a source's feeds to an address. Returns whether they have all joined other sources."""
    tx.lock_name(storage.LOCK)
    key, host = new.key, urls.host_of(new.url)
    owner = tx.value(select(source.id).where(source.key == key))
    followers = select(feed.user_id, feed.id, feed.source_id).order_by(feed.id)
    moving = tx.rows(followers.where(feed.source_id == lease.id))
    user_ids = [follower.user_id for follower in moving]
    there = followers.join_from(feeds, sources).where(
        source.host == host,
        *(source[name] == value for name, value in asdict(new).items()),
        source.id != lease.id,
        tx.among(feed.user_id, user_ids),
    )
    kept = {follower.user_id: follower for follower in tx.rows(there)}
    targets = {follower.source_id for follower in kept.values()}
    joins = owner not in (None, lease.id) and not lease.has_stored and len(kept) < len(moving)
    targets |= {owner} if joins else set()
    tx.lock_rows(sources, [lease.id, *targets])
    if not tx.count(sources, source.id == lease.id, source.lease_token == lease.lease_token):
        return False
    if joins:
        targets.remove(owner)
        [owner] = storage.at(tx, [new])
        targets.add(owner)
    if stays := not joins and len(kept) < len(moving):
        is_open = owner in (None, lease.id) and is_same_for_all and not lease.has_stored
        own_key = key if is_open else urls.key_of(f"moved {lease.id}")
        address = {**asdict(new), "host": host, "key": own_key}
        validators = dict.fromkeys(["etag", "last_modified", "body_hash"])
        storage.amend(tx, [lease.id], **address, **validators)
    with subscriptions.changing(tx, [lease.id, *targets], user_ids):
        for follower in moving:
            if holds_secret(new) and not holds_secret(lease.address):
                make_private(tx, follower.user_id, [follower.id])
            if follower.user_id in kept:
                merging.merge(tx, kept[follower.user_id].id, follower.id)
            elif joins:
                subscriptions.move(tx, follower.user_id, follower.id, lease.id, owner)
            else:
                backlog.take_back_stars(tx, follower.user_id, [follower.id])
    # The address has just served a feed, whatever the others last saw there.
    behind = (source.attempts > 0) | source.last_success_at.is_(None)
    for source_id in tx.column(select(source.id).where(tx.among(source.id, targets), behind)):
        schedule.reset(tx, user_ids[0], source_id)
    return not stays


def note_secret(db: Database, lease: Lease) -> None:
    """Make a source's feeds private, the first time that it sends us on to a secret address."""
    if not lease.leads_to_secret:
        with db.write() as tx:
            tx.lock_rows(sources, [lease.id])
            storage.amend(tx, [lease.id], leads_to_secret=True)
            feed_of = tx.pairs(select(feed.user_id, feed.id).where(feed.source_id == lease.id))
            tx.lock_rows(users, feed_of)
            for user_id, feed_id in feed_of.items():
                make_private(tx, user_id, [feed_id])
