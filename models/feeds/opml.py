"""A user's feeds, in from and out to other readers."""

from dataclasses import dataclass, replace

from models.base import inputs, urls
from models.base.errors import BadInput
from models.base.text.characters import storable
from models.base.text.opml import OpmlError, Outline, read_opml, write_opml
from models.database import Database
from models.feeds import feed_edits, feeds, folders, subscriptions
from models.feeds.subscriptions import Subscription
from models.sources import blocklist
from models.system import events


@dataclass(frozen=True)
class Rejected:
    url: str
    reason: str


@dataclass(frozen=True)
class Imported:
    added: int
    existing: int
    rejected: list[Rejected]


def import_feeds(db: Database, user_id: int, document: str | bytes) -> Imported:
    """Feeds that the user already follows stay as they are."""
    try:
        outlines = read_opml(document)
    except OpmlError as error:
        raise BadInput("opml", f"cannot be read. {error}") from None
    with db.read() as tx:
        blocked = blocklist.load(tx)
    wanted: dict[str, Subscription] = {}
    rejected = []
    for outline in outlines:
        if not outline.url:
            row = f'The row "{outline.title[: inputs.MAX_NAME]}"' if outline.title else "A row"
            rejected.append(Rejected("", f"{row} has no feed address: its xmlUrl is empty."))
            continue
        try:
            url = urls.normalise(outline.url)
            blocked.refuse(url)
            first = wanted.get(url) or Subscription(url, _shortened(outline.title))
            names = filter(None, map(_shortened, outline.folders))
            unique = tuple(dict.fromkeys([*first.folders, *names]))
            wanted[url] = replace(first, folders=unique[: folders.MAX_PER_FEED])
        except BadInput as error:
            rejected.append(Rejected(storable(outline.url[: urls.MAX_URL]), str(error)))
    with db.write() as tx:
        tx.lock_name(subscriptions.LOCK)
        existing = subscriptions.followed(tx, user_id, wanted)
        new = [one for url, one in wanted.items() if url not in existing]
        room = feed_edits.room_left(tx, user_id)
        rejected += [Rejected(one.url, feed_edits.no_room(tx)) for one in new[room:]]
        if added := new[:room]:
            subscriptions.subscribe(tx, user_id, added)
            events.record(tx, "feeds_imported", user_id, f"{len(added)} feeds")
    return Imported(len(added), len(existing), rejected)


def _shortened(name: str | None) -> str | None:
    """A long name is no reason to turn a feed away."""
    return inputs.line("title", " ".join((name or "").split())[: inputs.MAX_NAME])


def export_feeds(db: Database, user_id: int) -> str:
    listed = feeds.every(db, user_id)
    with db.read() as tx:
        names = folders.of_feeds(tx, [feed.id for feed in listed])
    return write_opml(
        [Outline(feed.url, feed.title, tuple(names[feed.id])) for feed in listed],
        {feed.url: feed.site_url for feed in listed if feed.site_url},
    )
