"""GraphiQL, with its libraries from this server, so that it works with no internet."""

import gzip
import mimetypes
from pathlib import Path

from flask import Response, abort, current_app, request

POLICY = (
    "default-src 'none'; script-src 'self'; connect-src 'self'; style-src 'self' 'unsafe-inline';"
    " font-src data:; img-src data:; frame-ancestors 'none'"
)
LIBRARIES = {file.stem: file for file in (Path(__file__).parents[1] / "static/vendor").glob("*.gz")}


def page() -> Response:
    response = current_app.send_static_file("graphiql.html")
    response.headers["Content-Security-Policy"] = POLICY
    return response


def library(name: str) -> Response:
    """Serve a library of GraphiQL's, to be cached for good: its name holds its version."""
    packed = (LIBRARIES.get(name) or abort(404)).read_bytes()
    response = Response(packed, mimetype=mimetypes.guess_type(name)[0])
    response.headers["Cache-Control"] = "public, max-age=31536000, immutable"
    if request.accept_encodings["gzip"]:
        response.content_encoding = "gzip"
    else:
        response.set_data(gzip.decompress(packed))
    return response
