"""Published views, as feeds that need no sign-in."""

from flask import Blueprint, Response, request

from api import site
from api.public.formats import FORMATS
from models.base.errors import NotFound
from models.base.text.characters import storable
from models.database import Database
from models.features.views import public_feeds

HEADERS = {
    "Access-Control-Allow-Origin": "*",
    "Cache-Control": "no-cache",  # so that unpublishing takes effect at once
    "X-Robots-Tag": "noindex",
}


def routes(db: Database) -> Blueprint:
    blueprint = Blueprint("public", __name__)

    @blueprint.get("/public/<file>")
    def feed(file: str) -> Response:
        name, _, ending = storable(file).partition(".")
        if ending not in FORMATS:
            raise NotFound("A public feed's address ends in .atom, .rss or .json.")
        media_type, write = FORMATS[ending]
        body = write(public_feeds.named(db, name), f"{site.url()}public/{file}")
        response = Response(body, headers=HEADERS, content_type=f"{media_type}; charset=utf-8")
        response.add_etag(weak=True)  # the same for every compression
        response.make_conditional(request)
        return response

    return blueprint
