"""The Google Reader API, as apps speak it to FreshRSS."""

from collections.abc import Callable

from flask import Blueprint, Flask, Response, request
from flask.typing import ResponseReturnValue

from api.greader import access, marking, parameters, reading, replies, subscribing
from models.database import Database

FRESHRSS_PREFIX = "/api/greader.php"
Handler = Callable[..., ResponseReturnValue]

READS: dict[str, Handler] = {
    "api/0/token": access.edit_token,
    "api/0/user-info": access.user_info,
    "api/0/tag/list": subscribing.list_tags,
    "api/0/unread-count": subscribing.count_unread,
    "api/0/subscription/list": subscribing.list_feeds,
    "api/0/subscription/export": subscribing.export_opml,
    "api/0/stream/items/ids": reading.item_ids,
    "api/0/stream/items/contents": reading.item_contents,
    "api/0/stream/contents": reading.stream_contents,
    "api/0/stream/contents/": reading.stream_contents,
    "api/0/stream/contents/<path:stream>": reading.stream_contents,
    "atom/<path:stream>": reading.stream_as_atom,
}
WRITES: dict[str, Handler] = {
    "api/0/subscription/quickadd": subscribing.quick_add,
    "api/0/subscription/edit": subscribing.edit,
    "api/0/subscription/import": subscribing.import_opml,
    "api/0/rename-tag": subscribing.rename_tag,
    "api/0/disable-tag": subscribing.disable_tag,
    "api/0/edit-tag": marking.edit_tag,
    "api/0/mark-all-as-read": marking.mark_all_as_read,
}


def register(app: Flask, db: Database) -> None:
    routes = Blueprint("greader", __name__)
    routes.before_request(parameters.allow_long_forms)
    routes.register_error_handler(Exception, replies.refusal)

    def signed_in(handler: Handler) -> Handler:
        def view(**in_path: str) -> ResponseReturnValue:
            user = access.admit(db)
            return handler(db, user, **in_path)

        return view

    for table, methods in ((READS, ["GET", "POST"]), (WRITES, ["POST"])):
        for path, handler in table.items():
            routes.add_url_rule(f"/reader/{path}", path, signed_in(handler), methods=methods)

    @routes.route("/accounts/ClientLogin", methods=["GET", "POST"])
    def client_login() -> Response:
        return access.client_login(db)

    @routes.route("/reader/<path:path>", methods=["GET", "POST"])
    def unknown(path: str) -> Response:
        if path in WRITES:
            refused = replies.text(f"This route takes POST, not {request.method}.", 405)
            refused.allow.add("POST")
            return refused
        return replies.text("The Google Reader API has no such route.", 404)

    app.register_blueprint(routes)
    app.register_blueprint(routes, name="freshrss", url_prefix=FRESHRSS_PREFIX)
    # Where people check the address that they typed into an app.
    app.add_url_rule(f"{FRESHRSS_PREFIX}/", "greader_address", replies.ok, strict_slashes=False)
