"""The Fever API. Its one route does whatever the names among the parameters ask for."""

from flask import Blueprint, Response

from api.greader import parameters, replies
from models.database import Database


def routes(db: Database) -> Blueprint:
    blueprint = Blueprint("fever", __name__)
    blueprint.before_request(parameters.allow_long_forms)
    blueprint.register_error_handler(Exception, replies.error_reply)

    @blueprint.route("/fever/", methods=["GET", "POST"], strict_slashes=False)
    @blueprint.route("/api/fever.php/", methods=["GET", "POST"], strict_slashes=False)
    def answer() -> Response:
        from api.fever import answering

        return answering.answer(db)

    return blueprint
