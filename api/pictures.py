"""Feeds' icons, and articles' pictures. None can run as a page."""

from flask import Blueprint, Response, abort

from api import credentials
from models.base.inputs import row_id
from models.base.pictures import Picture
from models.base.text.characters import storable
from models.database import Database
from models.features.icons import icons
from models.features.mail import contents
from models.features.picture_cache import cache
from models.features.pictures import kept_pictures

POLICY = "default-src 'none'; frame-ancestors 'none'; sandbox"
FOR_SVG = "; style-src 'unsafe-inline'; img-src data:"  # what a drawing carries in itself


def routes(db: Database) -> Blueprint:
    blueprint = Blueprint("pictures", __name__)

    @blueprint.get("/icons/<name>")
    def icon(name: str) -> Response:
        """Serve a feed's icon. Apps load icons without a token, so the name is the only key."""
        return _served(icons.named(db, storable(name)), "public")

    @blueprint.get("/pictures/<article_id>/<name>")
    def picture(article_id: str, name: str) -> Response:
        caller = credentials.signed_in(credentials.authenticate(db))
        wanted = (db, caller.user.id, row_id(article_id), storable(name))
        if article_id == "cached":
            found = cache.for_reader(db, caller.user.id, name)
        else:
            found = kept_pictures.for_reader(*wanted) or contents.for_reader(*wanted)
        response = _served(found, "private")
        response.vary.update(["Authorization", "Cookie"])
        return response

    return blueprint


def _served(picture: Picture | None, cached_by: str) -> Response:
    """Answer with a picture, to be cached for good: another picture gets another name."""
    picture = picture or abort(404)
    response = Response(picture.content, mimetype=picture.media_type)
    response.headers["Cache-Control"] = f"{cached_by}, max-age=31536000, immutable"
    response.headers["Content-Security-Policy"] = POLICY + FOR_SVG * ("svg" in picture.media_type)
    return response
