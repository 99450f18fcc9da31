"""The dashboard: one page and its files. All its data comes from the public API.

The files in `static` are served as they are, with no build step: edit one and reload.

    api/      Requests, the stream, the rate limit and polling
    state/    The store (library.js), how it is pulled (pulling.js) and when (sync.js); unsent
              marks and positions, places and preferences
    shell/    Addresses, the sidebar, a phone's bar, the keys and the player
    offline/  The service worker, the device's copy of the articles, and taking upgrades
    screens/  A file or folder for each screen; reading/actions.js lists an article's actions
    ui/       Elements, forms, dialogs, toolbars, drags and charts
    styles/   The colours are at the top of base.css, and the narrow layout is in phone.css

Write a GraphQL query as one string, which may take in constants by `${NAME}`. Then
tests/api/test_dashboard_source.py checks it against the schema. `make lint-js` lints the scripts,
and tests/browser runs them.
"""

from functools import partial
from mimetypes import guess_type
from pathlib import Path
from urllib.parse import urlencode

from flask import Blueprint, Response, abort, redirect, request
from werkzeug import Response as Redirect

from api.credentials import USER_HEADER, is_same_origin
from api.dashboard.files import PAGE, WORKER, Folder
from models.base.settings import Settings

STATIC = Path(__file__).parent / "static"
VERSION_HEADER = "Feedloom-Dashboard"
POLICY = "; ".join(
    [
        "default-src 'none'",
        "script-src 'self'",
        "style-src 'self'",
        "connect-src 'self'",
        "manifest-src 'self'",
        "media-src https: http:",  # recordings play from their publishers
        "base-uri 'none'",
        "form-action 'none'",
        "frame-ancestors 'none'",
        # The browser itself refuses a string as markup, but for the policy in body.js,
        # and as a script's address, but for the policy in offline/installing.js.
        "require-trusted-types-for 'script'",
        "trusted-types article worker",
    ]
)


def routes(settings: Settings) -> Blueprint:
    blueprint = Blueprint(
        "dashboard", __name__, static_folder="static", static_url_path="/dashboard"
    )

    folder = Folder(STATIC)
    publishers = "" if settings.picture_cache_bytes else " https: http:"
    served = partial(_served, f"{POLICY}; img-src 'self' data:{publishers}")

    @blueprint.get("/")
    def page() -> Response:
        return served(PAGE, folder.read().files[PAGE])

    @blueprint.get("/dashboard/at/<version>/<path:name>")
    def file_of_version(version: str, name: str) -> Response:
        """Serve a file for good. A page from before an upgrade gets none of the new files."""
        present = folder.last_read() if folder.last_read().name == version else folder.read()
        if present.name != version or name not in present.files:
            abort(404)
        response = served(name, present.files[name])
        response.headers["Cache-Control"] = "max-age=31536000, immutable"
        return response

    @blueprint.get("/dashboard/service-worker.js")
    def service_worker() -> Response:
        response = served(WORKER, folder.read().worker)
        response.headers["Service-Worker-Allowed"] = "../"
        return response

    @blueprint.post("/dashboard/clear-cache")
    def clear_cache() -> Response:
        """Have the browser empty its cache, which holds the pictures of a user who has left."""
        if not is_same_origin():
            abort(403)
        return Response(status=204, headers={"Clear-Site-Data": '"cache"'})

    @blueprint.get("/oidc/callback")
    def back_from_provider() -> Redirect:
        """Hand the OIDC provider's answer to the page, which has the secret that completes it."""
        answer = {name: request.args.get(name, "") for name in ("code", "state", "error")}
        return redirect(f"{request.script_root}/#/account?oidc&{urlencode(answer)}")

    @blueprint.after_request
    def revalidate(response: Response) -> Response:
        """An address that names no version must not outlive an upgrade in a cache."""
        response.headers.setdefault("Cache-Control", "no-cache")
        return response

    @blueprint.after_app_request
    def name_version(response: Response) -> Response:
        """Tell an open dashboard which version is served, so that it notices an upgrade."""
        if request.method == "POST" and USER_HEADER in request.headers:
            response.headers[VERSION_HEADER] = folder.last_read().name
        return response

    return blueprint


def _served(policy: str, name: str, content: bytes) -> Response:
    response = Response(content, mimetype=guess_type(name)[0])
    if name.endswith(".html") or name == WORKER:
        response.headers["Content-Security-Policy"] = policy
    response.add_etag()
    response.make_conditional(request)
    return response
