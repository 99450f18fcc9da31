"""The dashboard: one page and its files. All its data comes from the public API."""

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
