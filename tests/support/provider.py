"""An OIDC provider on loopback: oidc-provider-mock, with a way to spoil its answers."""

import json
from contextlib import contextmanager
from urllib.parse import urlsplit

import flask
import oidc_provider_mock
import requests
from authlib.oauth2 import OAuth2Request
from oidc_provider_mock._app import OpenIDCode

from tests.support.streams import serving

# The provider's last release for Python 3.11 was written for an older Authlib's server classes.
if "get_jwt_config" in vars(OpenIDCode):
    OAuth2Request.redirect_uri = property(lambda request: request.payload.redirect_uri)
    OAuth2Request.data = property(lambda request: request.payload.data)
    OpenIDCode.get_client_claims = lambda self, _: {"iss": self.get_jwt_config(None)["iss"]}
    OpenIDCode.resolve_client_private_key = lambda self, _: self.get_jwt_config(None)["key"]


class Provider:
    def __init__(self):
        self.app = oidc_provider_mock.app(require_client_registration=True, require_nonce=True)
        self.app.after_request(self._amend)
        self.http = requests.Session()
        self.http.trust_env = False
        self.changes = {}  # by a path's last part, a function that is given the JSON to change
        self.forms = []  # that were posted to it

    def _amend(self, response):
        self.forms.append(flask.request.form.to_dict())
        if change := self.changes.get(flask.request.path.rpartition("/")[2]):
            body = response.get_json()
            change(body)
            response.set_data(json.dumps(body))
        return response

    def settings_for(self, site):
        """Register a client, and return Feedloom's settings for it."""
        wish = {"redirect_uris": [f"{site}/oidc/callback"]}
        client = self.http.post(f"{self.url}/oauth2/clients", json=wish).json()
        return {
            "oidc_issuer": self.url,
            "oidc_client_id": client["client_id"],
            "oidc_client_secret": client["client_secret"],
        }

    def describe(self, subject, **claims):
        self.http.put(f"{self.url}/users/{subject}", json=claims).raise_for_status()

    def approve(self, url, subject):
        """Sign in at the provider, and return the path that the browser is sent back to."""
        reply = self.http.post(url, data={"sub": subject}, allow_redirects=False)
        return urlsplit(reply.headers["Location"])._replace(scheme="", netloc="").geturl()


@contextmanager
def running():
    provider = Provider()
    with serving(provider) as provider.url, provider.http:
        yield provider
