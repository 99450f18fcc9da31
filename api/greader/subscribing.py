"""The routes for feeds, and for putting them in folders."""

from itertools import zip_longest

from flask import Response, jsonify, request

from api import site
from api.greader import names, parameters, replies
from api.greader.items import inert
from models.accounts.tokens import Caller
from models.base import inputs
from models.base.errors import BadInput, Conflict, Forbidden
from models.base.inputs import KEEP
from models.database import Database
from models.features.icons import icons
from models.library.feeds.feeds import Feed
from models.library.lists import streams
from models.workflows.following import feed_edits, opml

NO_FOLDER = "read_you_app_default_group"  # where ReadYou shows the feeds that are in none


def list_feeds(db: Database, caller: Caller) -> Response:
    subscriptions = [
        {
            "id": names.feed_stream(filed.feed.id),
            "title": inert(filed.feed.title),
            "categories": [{"id": names.label(name), "label": name} for name in filed.folders],
            "url": caller.shown_url(filed.feed.url),
            "htmlUrl": filed.feed.site_url or "",
            **_icon_of(filed.feed),
        }
        for filed in streams.filed_feeds(db, caller.user.id).values()
    ]
    return jsonify(subscriptions=subscriptions)


def _icon_of(feed: Feed) -> dict[str, str]:
    path = icons.path_of(feed.icon_name)
    return {"iconUrl": site.url().removesuffix("/") + path} if path else {}


def quick_add(db: Database, caller: Caller) -> Response:
    url = parameters.required("quickadd").removeprefix("feed/")
    try:
        feed = _follow(db, caller, url, None, [])
    except (BadInput, Forbidden) as error:
        return jsonify(numResults=0, error=str(error))
    stream = names.feed_stream(feed.id)
    return jsonify(numResults=1, query=feed.url, streamId=stream, streamName=inert(feed.title))


def edit(db: Database, caller: Caller) -> Response:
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
            feed_edits.remove(db, caller.user.id, names.feed_id_in(db, caller.user.id, stream))
        elif action == "edit" or names.address_in(stream).isdecimal():
            feed_id = names.feed_id_in(db, caller.user.id, stream)
            refile = _refile(added, removed, may_move=action == "edit", is_titled=bool(title))
            feed_edits.change(db, caller.user.id, feed_id, title=title or KEEP, refile=refile)
        else:
            _follow(db, caller, names.address_in(stream), title, added)
    return replies.ok()


def _folders(field: str) -> list[str]:
    named = (names.folder_in(field, stream) for stream in parameters.filled(field))
    return [inputs.name(field, name) for name in named if name != NO_FOLDER]


def _follow(db: Database, caller: Caller, url: str, title: str | None, added: list[str]) -> Feed:
    """Follow a feed. Apps also subscribe again to put a feed into another folder."""
    try:
        return feed_edits.add(db, caller.user.id, url, title, added)
    except Conflict as error:
        feed_id, refile = int(error.details["feedId"]), _refile(added, [])
        return feed_edits.change(db, caller.user.id, feed_id, title=title or KEEP, refile=refile)


def _refile(
    added: list[str], removed: list[str], *, may_move: bool = False, is_titled: bool = False
) -> feed_edits.Refile | None:
    """Work out an edit's change of folders. As in FreshRSS, `a` without `r` moves the feed."""
    moves = may_move and parameters.filled("a") and not parameters.filled("r")

    def refile(now: list[str]) -> list[str]:
        # An app that knows one folder for each feed repeats it when it renames the feed.
        only_renames = is_titled and added and set(added) <= set(now)
        if moves and not only_renames:
            return added
        return [*(name for name in now if name not in removed), *added]

    return refile if added or removed or moves else None


def import_opml(db: Database, caller: Caller) -> Response:
    is_upload = request.mimetype == "multipart/form-data"
    upload = next(iter(request.files.values()), None) if is_upload else None
    done = opml.import_feeds(db, caller.user.id, upload.read() if upload else request.get_data())
    skipped = (f"Skipped {row.url}: {row.reason}" for row in done.rejected)
    left = (f"Left behind, of {row.url}: {row.reason}" for row in done.left_behind)
    return replies.text("\n".join(["OK", *skipped, *left]))


def export_opml(db: Database, caller: Caller) -> Response:
    response = Response(opml.export_feeds(db, caller.user.id).document, mimetype="application/xml")
    response.headers["Content-Disposition"] = 'attachment; filename="feedloom.opml"'
    return response
