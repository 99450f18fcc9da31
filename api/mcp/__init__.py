"""The Model Context Protocol, through which an assistant reads and sorts a user's articles."""

from flask import Blueprint, Response

from models.database import Database


def routes(db: Database) -> Blueprint:
    blueprint = Blueprint("mcp", __name__)

    @blueprint.post("/mcp", strict_slashes=False)
    def answer() -> Response:
        from api.mcp import protocol  # most servers never need it

        return protocol.answer(db)

    return blueprint
