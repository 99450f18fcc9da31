"""The Flask application."""

from flask import Flask, Response, jsonify, request
from flask_compress import Compress
from werkzeug.exceptions import HTTPException
from werkzeug.middleware.proxy_fix import ProxyFix

from api import (
    dashboard,
    fever,
    greader,
    mcp,
    monitoring,
    moving,
    pictures,
    public,
    shares,
    site,
    websub,
)
from api.errors import shown, status_of, with_retry_header
from api.graphql import endpoint
from models.database import Database
from models.system.tallies import Tallies

MAX_BODY_BYTES = 5 * 2**20  # room for the OPML of 10,000 feeds
COMPRESSED = [
    *("application/json", "application/graphql-response+json", "application/feed+json"),
    *("application/xml", "application/atom+xml", "application/rss+xml", "text/xml", "text/x-opml"),
]
HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def create_app(db: Database, *, is_one_of_many: bool = False) -> Flask:
    """Build the app. A process among many saves its counts each second, for all to report."""
    app = Flask(__name__)
    app.config["MAX_CONTENT_LENGTH"] = MAX_BODY_BYTES
    monitoring.register(app, db, Tallies(db, saves_itself=is_one_of_many))
    shares.register(app, db)
    app.config["COMPRESS_MIMETYPES"] = COMPRESSED
    app.config["COMPRESS_ALGORITHM_STREAMING"] = ["zstd", "br", "gzip"]  # apps' long lists
    Compress(app)
    site.register(app, db.settings)
    if proxies := db.settings.trusted_proxies:
        app.wsgi_app = ProxyFix(app.wsgi_app, x_for=proxies, x_proto=1, x_host=1)  # type: ignore[method-assign]
    for part in (endpoint, fever, mcp, moving, pictures, public, websub):
        app.register_blueprint(part.routes(db))
    app.register_blueprint(dashboard.routes(db.settings))
    greader.register(app, db)

    @app.after_request
    def add_headers(response: Response) -> Response:
        request.environ["feedloom.route"] = str(request.url_rule or "-")  # for the access log
        for name, value in HEADERS.items():
            response.headers.setdefault(name, value)
        return response

    @app.errorhandler(Exception)
    def explain(error: Exception) -> Response:
        told = shown(error)
        response = jsonify(errors=[told])
        response.status_code, response.mimetype = status_of(error, told), endpoint.media_type()
        if response.status_code == 401:
            response.headers["WWW-Authenticate"] = "Bearer"
        if isinstance(error, HTTPException):
            response.headers.extend(pair for pair in error.get_headers() if pair[0] == "Allow")
        return with_retry_header(response, [told])

    return app
