"""The dashboard: one page and its files. All its data comes from the public API.

The files in `static` are served as they are, with no build step: edit one and reload.

    api/      Requests, the stream, the rate limit and polling
    state/    The store (library.js), how it is pulled (pulling.js) and when (sync.js); unsent
              marks and positions, places and preferences
    shell/    Addresses, the sidebar, a phone's bar, the keys and the player
    screens/  A file or folder for each screen; reading/actions.js lists an article's actions
    ui/       Elements, forms, dialogs, toolbars, drags and charts
    styles/   The colours are at the top of base.css, and the narrow layout is in phone.css

Write a GraphQL query as one string, which may take in constants by `${NAME}`. Then
tests/api/test_dashboard_source.py checks it against the schema. `make lint-js` lints the scripts,
and tests/browser runs them.
"""

from urllib.parse import urlencode

from flask import Blueprint, Response, redirect, request
from werkzeug import Response as Redirect

POLICY = "; ".join(
    [
        "default-src 'none'",
        "script-src 'self'",
        "style-src 'self'",
        "connect-src 'self'",
        "manifest-src 'self'",
        # Articles show their publishers' pictures and play their recordings.
        "img-src 'self' https: http: data:",
        "media-src https: http:",
        "base-uri 'none'",
        "form-action 'none'",
        "frame-ancestors 'none'",
        # The browser itself refuses a string as markup, but for the one policy in body.js.
        "require-trusted-types-for 'script'",
        "trusted-types article",
    ]
)


def routes() -> Blueprint:
    blueprint = Blueprint(
        "dashboard", __name__, static_folder="static", static_url_path="/dashboard"
    )

    @blueprint.get("/")
    def page() -> Response:
        response = blueprint.send_static_file("index.html")
        response.headers["Content-Security-Policy"] = POLICY
        return response

    @blueprint.get("/oidc/callback")
    def back_from_provider() -> Redirect:
        """Hand the OIDC provider's answer to the page, which has the secret that completes it."""
        answer = {name: request.args.get(name, "") for name in ("code", "state", "error")}
        return redirect(f"{request.script_root}/#/account?oidc&{urlencode(answer)}")

    @blueprint.after_request
    def revalidate(response: Response) -> Response:
        """File names carry no hash, so a cached module could otherwise outlive an upgrade."""
        response.headers["Cache-Control"] = "no-cache"
        return response

    return blueprint
