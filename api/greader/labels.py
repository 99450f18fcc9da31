"""The routes for labels. A label is a folder or, if there is none of its name, a tag."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from flask import Response, jsonify, request

from api.greader import names, parameters, replies
from models.accounts.tokens import Caller
from models.base import inputs
from models.base.errors import NotFound
from models.base.times import microseconds
from models.database import Database
from models.library.feeds import folders
from models.library.lists import streams
from models.library.marks import tags

# They take every label for a folder, so they would show a tag as an empty one, and remove it
# along with a folder of its name.
APPS_WITHOUT_TAGS = ("NetNewsWire", "ReadYou")


def _app_has_tags() -> bool:
    return not request.user_agent.string.startswith(APPS_WITHOUT_TAGS)


def _tags(db: Database, caller: Caller) -> list[streams.TagCount]:
    return streams.tag_counts(db, caller.user.id) if _app_has_tags() else []


def _is_tag(db: Database, caller: Caller, name: str) -> bool:
    return _app_has_tags() and streams.label_kind(db, caller.user.id, name) == "tag"


def list_all(db: Database, caller: Caller) -> Response:
    kinds: dict[str, Sequence[Any]] = {
        "folder": folders.listed(db, caller.user.id),
        "tag": _tags(db, caller),
    }
    listed = [
        {"id": names.label(label.name), "type": kind, "unread_count": label.unread_count}
        for kind, labels in kinds.items()
        for label in labels
    ]
    return jsonify(tags=[{"id": names.STARRED}, *listed])


def count_unread(db: Database, caller: Caller) -> Response:
    arrivals = streams.last_arrivals(db, caller.user.id)
    held = streams.held_back(db, caller.user.id)
    counts, newest = defaultdict(int, {names.READING_LIST: 0}), defaultdict[str, int](int)
    for feed_id, filed in streams.filed_feeds(db, caller.user.id).items():
        arrived = microseconds(arrivals[feed_id]) if feed_id in arrivals else 0
        labels = map(names.label, filed.folders)
        for stream in (names.READING_LIST, names.feed_stream(feed_id), *labels):
            counts[stream] += filed.feed.unread_count - held.get(feed_id, 0)
            newest[stream] = max(newest[stream], arrived)
    for tag in _tags(db, caller):
        stream = names.label(tag.name)
        counts[stream], newest[stream] = tag.unread_count, microseconds(tag.last_arrived_at)
    listed = [
        {"id": stream, "count": count, "newestItemTimestampUsec": str(newest[stream])}
        for stream, count in counts.items()
    ]
    return jsonify(max=counts[names.READING_LIST], unreadcounts=listed)


def rename(db: Database, caller: Caller) -> Response:
    old, new = (names.folder_in(field, parameters.required(field)) for field in ("s", "dest"))
    subject = tags if _is_tag(db, caller, old) else folders
    subject.rename(db, caller.user.id, old, inputs.name("dest", new))
    return replies.ok()


def remove(db: Database, caller: Caller) -> Response:
    """Remove a folder or tag. Apps empty a folder first, so it is usually gone already."""
    parameters.required("s")
    for name in dict.fromkeys(names.folder_in("s", stream) for stream in parameters.filled("s")):
        # NetNewsWire does not escape the name: "C++" arrives as "C  ", and is not the folder "C".
        if inputs.line("s", name) == name:
            with suppress(NotFound):
                (tags if _is_tag(db, caller, name) else folders).remove(db, caller.user.id, name)
    return replies.ok()
