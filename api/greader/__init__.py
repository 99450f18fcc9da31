"""The Google Reader API, as apps speak it to FreshRSS."""

from collections.abc import Callable
from functools import partial

from flask import Blueprint, Flask, Response, request

from api.greader import access, labels, marking, parameters, reading, replies, subscribing
from models.accounts.tokens import Caller
from models.base.errors import Forbidden
from models.database import Database
from models.database.tables.accounts import TokenScope

FRESHRSS_PREFIX = "/api/greader.php"
Handler = Callable[[Database, Caller], Response]

# All under /reader/.
READS: dict[str, Handler] = {
    "api/0/token": access.edit_token,
    "api/0/user-info": access.user_info,
    "api/0/tag/list": labels.list_all,
    "api/0/unread-count": labels.count_unread,
    "api/0/subscription/list": subscribing.list_feeds,
    "api/0/subscription/export": subscribing.export_opml,
    "api/0/stream/items/ids": reading.item_ids,
    "api/0/stream/items/contents": reading.item_contents,
}
WRITES: dict[str, Handler] = {
    "api/0/subscription/quickadd": subscribing.quick_add,
    "api/0/subscription/edit": subscribing.edit,
    "api/0/subscription/import": subscribing.import_opml,
    "api/0/rename-tag": labels.rename,
    "api/0/disable-tag": labels.remove,
    "api/0/edit-tag": marking.edit_tag,
    "api/0/mark-all-as-read": marking.mark_all_as_read,
}
# The rest of the path names the stream.
STREAMS = {"api/0/stream/contents": reading.stream_contents, "atom": reading.stream_as_atom}


def register(app: Flask, db: Database) -> None:
    routes = Blueprint("greader", __name__)
    routes.before_request(parameters.allow_long_forms)
    routes.register_error_handler(Exception, replies.error_reply)
    add = partial(routes.add_url_rule, methods=["GET", "POST"])
    add("/accounts/ClientLogin", "client_login", partial(access.client_login, db))
    add("/reader/<path:path>", "reader", partial(_answer, db))
    app.register_blueprint(routes)
    app.register_blueprint(routes, name="freshrss", url_prefix=FRESHRSS_PREFIX)
    # Where people check the address that they typed into an app.
    app.add_url_rule(f"{FRESHRSS_PREFIX}/", "greader_address", replies.ok, strict_slashes=False)


def _answer(db: Database, path: str) -> Response:
    caller = access.admit(db)
    if path in WRITES and (refusal := _refusal_to_write(caller)):
        return refusal
    if handler := READS.get(path) or WRITES.get(path):
        return handler(db, caller)
    for start, lister in STREAMS.items():
        if path == start or path.startswith(f"{start}/"):
            in_path = path[len(start) + 1 :]
            return lister(db, caller, in_path or reading.chosen_stream())
    return replies.text("The Google Reader API has no such route.", 404)


def _refusal_to_write(caller: Caller) -> Response | None:
    if request.method != "POST":
        refused = replies.text(f"This route takes POST, not {request.method}.", 405)
        refused.allow.add("POST")
        return refused
    try:
        caller.require(TokenScope.WRITE)
    except Forbidden as error:  # the one 403, since it is the token that has to be replaced
        return replies.text(str(error), 403)
    return None
