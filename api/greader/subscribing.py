"""The routes for feeds and folders."""

from collections import defaultdict
from contextlib import suppress
from itertools import zip_longest

from flask import Response, jsonify, request

from api.greader import names, parameters, replies
from api.greader.items import inert
from models.accounts.users import User
from models.base import inputs
from models.base.errors import BadInput, Conflict, Forbidden, NotFound
from models.base.inputs import KEEP
from models.base.paging import microseconds
from models.database import Database
from models.feeds import feed_edits, folders, opml
from models.feeds.feeds import Feed
from models.sources import icons
from models.workflows import streams

NO_FOLDER = "read_you_app_default_group"  # where ReadYou shows the feeds that are in none


def list_feeds(db: Database, user: User) -> Response:
    subscriptions = [
        {
            "id": names.feed_stream(one.feed.id),
            "title": inert(one.feed.title),
            "categories": [{"id": names.label(name), "label": name} for name in one.folders],
            "url": one.feed.url,
            "htmlUrl": one.feed.site_url or "",
            **_icon_of(one.feed),
        }
        for one in streams.filed_feeds(db, user.id).values()
    ]
    return jsonify(subscriptions=subscriptions)


def _icon_of(feed: Feed) -> dict[str, str]:
    path = icons.path_of(feed.icon_name)
    return {"iconUrl": request.root_url.removesuffix("/") + path} if path else {}


def list_tags(db: Database, user: User) -> Response:
    listed = [
        {"id": names.label(folder.name), "type": "folder", "unread_count": int(folder.unread_count)}
        for folder in folders.listed(db, user.id)
    ]
    return jsonify(tags=[{"id": names.STARRED}, *listed])


def count_unread(db: Database, user: User) -> Response:
    arrivals, held = streams.last_arrivals(db, user.id), streams.held_back(db, user.id)
    counts, newest = defaultdict(int, {names.READING_LIST: 0}), defaultdict[str, int](int)
    for feed_id, one in streams.filed_feeds(db, user.id).items():
        arrived = microseconds(arrivals[feed_id]) if feed_id in arrivals else 0
        labels = map(names.label, one.folders)
        for stream in (names.READING_LIST, names.feed_stream(feed_id), *labels):
            counts[stream] += one.feed.unread_count - held.get(feed_id, 0)
            newest[stream] = max(newest[stream], arrived)
    listed = [
        {"id": stream, "count": count, "newestItemTimestampUsec": str(newest[stream])}
        for stream, count in counts.items()
    ]
    return jsonify(max=counts[names.READING_LIST], unreadcounts=listed)


def quick_add(db: Database, user: User) -> Response:
    url = parameters.required("quickadd").removeprefix("feed/")
    try:
        feed = _follow(db, user, url, None, [])
    except (BadInput, Forbidden) as error:
        return jsonify(numResults=0, error=str(error))
    stream = names.feed_stream(feed.id)
    return jsonify(numResults=1, query=feed.url, streamId=stream, streamName=inert(feed.title))


def edit(db: Database, user: User) -> Response:
    action = parameters.required("ac")
    if action not in ("subscribe", "edit", "unsubscribe"):
        raise BadInput("ac", "must be subscribe, edit or unsubscribe.")
    added, removed = _folders("a"), _folders("r")
    chosen = parameters.filled("s")
    # ReadYou announces an empty folder this way. Here it exists once a feed is in it.
    if not chosen and not (action == "edit" and added):
        raise BadInput("s", "is missing.")
    for stream, title in zip_longest(chosen, parameters.every("t")[: len(chosen)]):
        if action == "unsubscribe":
            feed_edits.remove(db, user.id, names.feed_id_in(db, user.id, stream))
        elif action == "edit" or names.address_in(stream).isdecimal():
            feed_id = names.feed_id_in(db, user.id, stream)
            refile = _refile(added, removed, may_move=action == "edit", is_titled=bool(title))
            feed_edits.change(db, user.id, feed_id, title=title or KEEP, refile=refile)
        else:
            _follow(db, user, names.address_in(stream), title, added)
    return replies.ok()


def _folders(field: str) -> list[str]:
    named = (names.folder_in(field, stream) for stream in parameters.filled(field))
    return [inputs.name(field, name) for name in named if name != NO_FOLDER]


def _follow(db: Database, user: User, url: str, title: str | None, added: list[str]) -> Feed:
    """Subscribing again is how apps put a feed into one more folder."""
    try:
        return feed_edits.add(db, user.id, url, title, added)
    except Conflict as error:
        feed_id, refile = int(error.details["feedId"]), _refile(added, [])
        return feed_edits.change(db, user.id, feed_id, title=title or KEEP, refile=refile)


def _refile(
    added: list[str], removed: list[str], *, may_move: bool = False, is_titled: bool = False
) -> feed_edits.Refile | None:
    """As in FreshRSS, an edit with `a` and no `r` moves the feed."""
    moves = may_move and parameters.filled("a") and not parameters.filled("r")

    def refile(now: list[str]) -> list[str]:
        # An app that knows one folder for each feed repeats it when it renames the feed.
        only_renames = is_titled and added and set(added) <= set(now)
        if moves and not only_renames:
            return added
        return [*(name for name in now if name not in removed), *added]

    return refile if added or removed or moves else None


def rename_tag(db: Database, user: User) -> Response:
    old, new = (names.folder_in(field, parameters.required(field)) for field in ("s", "dest"))
    folders.rename(db, user.id, old, inputs.name("dest", new))
    return replies.ok()


def disable_tag(db: Database, user: User) -> Response:
    """Apps empty a folder before they remove it, so it is usually gone already."""
    parameters.required("s")
    for name in [names.folder_in("s", stream) for stream in parameters.filled("s")]:
        # NetNewsWire does not escape the name: "C++" arrives as "C  ", and is not the folder "C".
        if inputs.line("s", name) == name:
            with suppress(NotFound):
                folders.remove(db, user.id, name)
    return replies.ok()


def import_opml(db: Database, user: User) -> Response:
    is_upload = request.mimetype == "multipart/form-data"
    upload = next(iter(request.files.values()), None) if is_upload else None
    done = opml.import_feeds(db, user.id, upload.read() if upload else request.get_data())
    skipped = (f"Skipped {row.url}: {row.reason}" for row in done.rejected)
    return replies.text("\n".join(["OK", *skipped]))


def export_opml(db: Database, user: User) -> Response:
    response = Response(opml.export_feeds(db, user.id), mimetype="application/xml")
    response.headers["Content-Disposition"] = 'attachment; filename="feedloom.opml"'
    return response
