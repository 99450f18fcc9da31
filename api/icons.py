"""Feeds' icons. Apps load them without a token, so the name is the only key."""

from flask import Blueprint, Response, abort

from models.base.text.characters import storable
from models.database import Database
from models.sources import icons

HEADERS = {
    "Cache-Control": "public, max-age=31536000, immutable",  # another picture gets another name
    "Content-Security-Policy": "default-src 'none'; frame-ancestors 'none'; sandbox",
}


def routes(db: Database) -> Blueprint:
    blueprint = Blueprint("icons", __name__)

    @blueprint.get("/icons/<name>")
    def icon(name: str) -> Response:
        picture = icons.named(db, storable(name)) or abort(404)
        return Response(picture.content, headers=HEADERS, mimetype=picture.media_type)

    return blueprint
