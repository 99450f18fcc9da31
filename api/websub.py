"""The callback that WebSub hubs are given. Its name is the only key, so it needs no sign-in."""

import hmac
import re
from datetime import timedelta

from flask import Blueprint, Response, abort, request

from models.base import urls
from models.base.text.characters import storable
from models.database import Database
from models.features.websub import websub

ALGORITHMS = ("sha1", "sha256", "sha384", "sha512")
CHALLENGE = re.compile(r"[ -~]{1,2000}")
SECONDS = re.compile(r"[0-9]{1,12}")
UNSTATED_LEASE = timedelta(days=1)


def routes(db: Database) -> Blueprint:
    blueprint = Blueprint("websub", __name__)

    @blueprint.get("/websub/<name>")
    def verify(name: str) -> Response:
        wanted = websub.named(db, storable(name)) or abort(404)
        mode, challenge = request.args.get("hub.mode"), request.args.get("hub.challenge", "")
        if urls.if_valid(request.args.get("hub.topic")) != urls.if_valid(wanted.topic):
            abort(404)
        if mode == "denied":
            websub.note_denial(db, wanted)
            return Response(status=204)
        if mode != "subscribe" or not CHALLENGE.fullmatch(challenge):
            abort(404)
        stated = SECONDS.fullmatch(request.args.get("hub.lease_seconds", ""))
        lease = timedelta(seconds=int(stated[0])) if stated else UNSTATED_LEASE
        websub.note_verification(db, wanted, lease)
        return Response(challenge, mimetype="application/octet-stream")

    @blueprint.post("/websub/<name>")
    def push(name: str) -> Response:
        """Take a hub's push. A wrong signature gets the same answer, so a guess learns nothing."""
        if not (wanted := websub.named(db, storable(name))):
            return Response(status=410)
        request.max_content_length = db.settings.max_feed_bytes
        if _is_signed_with(wanted.secret):
            websub.note_push(db, wanted)
        return Response(status=202)

    return blueprint


def _is_signed_with(secret: str) -> bool:
    algorithm, _, given = request.headers.get("X-Hub-Signature", "").lower().partition("=")
    if algorithm not in ALGORITHMS:
        return False
    signature = hmac.new(secret.encode(), digestmod=algorithm)
    while part := request.stream.read(2**16):
        signature.update(part)
    return hmac.compare_digest(signature.hexdigest().encode(), given.encode())
