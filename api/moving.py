"""A file in, and the account's archive out. Both are too large for GraphQL."""

import shutil
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from tempfile import TemporaryFile

from flask import Blueprint, Response, jsonify, request
from werkzeug.exceptions import RequestEntityTooLarge

from api import credentials
from models.accounts import throttle
from models.base.errors import BadInput, RateLimited
from models.database import Database
from models.database.tables.accounts import TokenScope
from models.workflows.archive import export, uploads

TRANSFERS = throttle.Limit("transfers", 20, timedelta(hours=1), "Too many imports and exports.")
AT_ONCE = 3  # in one process, where each holds a thread


def routes(db: Database) -> Blueprint:
    blueprint = Blueprint("moving", __name__)
    lock, busy = threading.Lock(), set[int]()

    def owner() -> int:
        """Return the caller's ID. An archive holds secrets, so transfers take full rights."""
        caller = credentials.authenticate(db, is_counted=True)
        return credentials.signed_in(caller, TokenScope.ADMIN).user.id

    @contextmanager
    def transfer(user_id: int) -> Iterator[None]:
        with lock:
            if user_id in busy or len(busy) >= AT_ONCE:
                raise RateLimited("Another import or export is being transferred.", 30)
            busy.add(user_id)
        try:
            TRANSFERS.spend(db, str(user_id))
            yield
        finally:
            busy.discard(user_id)

    @blueprint.get("/archive")
    def download() -> Response:
        user_id = owner()
        response = Response(export.packed(db, user_id), mimetype="application/gzip")
        name = f"feedloom-{db.now():%Y-%m-%d}.jsonl.gz"
        response.headers.set("Content-Disposition", "attachment", filename=name)
        held = ExitStack()
        held.enter_context(transfer(user_id))
        response.call_on_close(held.close)
        return response

    @blueprint.put("/import")
    def upload() -> tuple[Response, int]:
        user_id = owner()
        with db.read() as tx:
            uploads.refuse_if_busy(tx, user_id)
        request.max_content_length = uploads.MAX_BYTES
        with transfer(user_id), TemporaryFile() as file:
            try:
                shutil.copyfileobj(request.stream, file)
            except RequestEntityTooLarge:
                problem = f"is over {uploads.MAX_BYTES >> 20} MB. `feedloom import` takes more."
                raise BadInput("file", problem) from None
            if file.tell() < (request.content_length or 0):
                raise BadInput("file", "arrived only in part. Send it again.")
            file.seek(0)
            uploads.add(db, user_id, file, request.args.get("keep_history") in ("1", "true"))
        return jsonify(data=uploads.latest(db, user_id)), 202

    @blueprint.get("/import")
    def progress() -> Response:
        return jsonify(data=uploads.latest(db, owner()))

    return blueprint
