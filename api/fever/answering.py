"""Finding who a Fever request is from, and doing what it asks."""

import json
from collections.abc import Iterator
from typing import Any

from flask import Response, jsonify

from api import credentials, shares
from api.fever import feeds, items
from api.greader import access, parameters
from models.accounts import throttle, tokens
from models.accounts.tokens import Caller
from models.base.errors import BadInput, Forbidden
from models.database import Database
from models.database.tables.accounts import TokenScope
from models.features.fever import numbers
from models.library.marks import marks

VERSION = {"api_version": 3}
# For each value of `as`, the read mark and the star that it sets.
MARKS = {
    "read": (True, None),
    "unread": (False, None),
    "saved": (None, True),
    "unsaved": (None, False),
}
ID_LISTS = {"unread_item_ids": numbers.unread, "saved_item_ids": numbers.starred}


def answer(db: Database) -> Response:
    caller = tokens.authenticate_fever(db, parameters.optional("api_key") or "")
    if caller is None:
        throttle.STRANGERS.spend(db, credentials.client())
        return jsonify(**VERSION, auth=0)
    shares.admit_late(db, caller.user.email)
    access.REQUESTS.spend(db, str(caller.user.id))
    if kind := parameters.optional("mark"):
        try:
            caller.require(TokenScope.WRITE)
        except Forbidden as error:
            return Response(str(error), 403, mimetype="text/plain")
        _mark(db, caller.user.id, kind)
    head = VERSION | {"auth": 1, "last_refreshed_on_time": int(db.now().timestamp())}
    return Response(_as_json(head | _asked_for(db, caller)), mimetype="application/json")


def _asked_for(db: Database, caller: Caller) -> dict[str, Any]:
    reply: dict[str, Any] = {}
    if parameters.every("feeds") or parameters.every("groups"):
        reply |= feeds.listed(db, caller, with_feeds=bool(parameters.every("feeds")))
    if parameters.every("favicons"):
        reply["favicons"] = feeds.favicons(db, caller.user.id)
    if parameters.every("items"):
        reply |= items.page(db, caller)
    if parameters.every("links"):
        reply["links"] = []
    for name, find in ID_LISTS.items():
        if parameters.every(name):
            reply[name] = ",".join(map(str, find(db, caller.user.id)))
    return reply


def _mark(db: Database, user_id: int, kind: str) -> None:
    state = parameters.required("as")
    if kind == "item":
        if state not in MARKS:
            raise BadInput("as", "must be read, unread, saved or unsaved.")
        found = numbers.articles_of(db, user_id, items.numbers_in("id"))
        marks.set_marks(db, user_id, list(found.values()), *MARKS[state])
    elif kind not in ("feed", "group"):
        raise BadInput("mark", "must be item, feed or group.")
    elif state != "read":
        raise BadInput("as", f"must be read for a {kind}.")
    elif wanted := feeds.filter_of(db, user_id, kind, parameters.required("id")):
        marks.mark_all_read(db, user_id, wanted, parameters.time("before"), in_app=True)


def _as_json(reply: dict[str, Any]) -> Iterator[str]:
    """Write the reply with its keys in order. Icons and bodies are sent as they are read."""
    for place, (name, value) in enumerate(reply.items()):
        yield f'{"," if place else "{"}"{name}":'
        if isinstance(value, Iterator):
            yield "["
            yield from ("," * bool(count) + json.dumps(entry) for count, entry in enumerate(value))
            yield "]"
        else:
            yield json.dumps(value)
    yield "}"
