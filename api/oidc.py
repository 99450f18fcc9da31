"""Talking to the operator's OIDC provider: the web process's only outbound requests.

The server remembers nothing of a sign-in that is under way. The browser keeps one random secret,
from which the state, the nonce and PKCE's verifier are derived, so a code is of no use elsewhere.
Nor is the provider's description kept, so new keys and endpoints count at once.
"""

import hmac
import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from authlib.common.errors import AuthlibBaseError
from authlib.integrations.base_client import BaseApp, FrameworkIntegration, OAuth2Mixin, OpenIDMixin
from authlib.integrations.requests_client import OAuth2Session
from requests.exceptions import RequestException

from api import shares, site
from models.accounts.identities import Person
from models.base import telemetry
from models.base.errors import BadInput, Forbidden, Unavailable
from models.base.settings import Settings
from models.base.text.characters import storable

TIMEOUT_SECONDS = 10
LONGEST_SUBJECT = 255
# A slow provider can hold only so many of a process's threads.
_talking = threading.Semaphore(4)
WAIT_SECONDS = 2


class _Client(OAuth2Mixin[Any], OpenIDMixin, BaseApp[Any]):
    client_cls = OAuth2Session


def start(settings: Settings) -> tuple[str, str]:
    """Return the address to send the browser to, and the secret that it has to keep."""
    secret = secrets.token_urlsafe()
    derived = {name: _derived(secret, name) for name in ("state", "nonce", "code_verifier")}
    with _provider(settings) as client:
        url: str = client.create_authorization_url(_callback(), **derived)["url"]
        if not url.startswith(("https://", "http://")):
            raise ValueError("Its authorization_endpoint is no web address.")
    return url, secret


def finish(settings: Settings, secret: str, state: str, code: str) -> Person:
    """Exchange the code that the browser came back with for the person whom it stands for."""
    if not secret or state != _derived(secret, "state"):
        raise BadInput("state", "is not of the sign-in that this browser started last. Try again.")
    with _provider(settings) as client:
        verifier = _derived(secret, "code_verifier")
        token = client.fetch_access_token(_callback(), code=storable(code), code_verifier=verifier)
        claims = client.parse_id_token(token, _derived(secret, "nonce"))
        subject = claims.get("sub") if claims else None
        if not claims or not isinstance(subject, str) or not 0 < len(subject) <= LONGEST_SUBJECT:
            raise ValueError("It sent no ID token with a subject.")
        if not subject.isprintable():
            raise ValueError("Its subject is not plain text.")
        # Authelia, for one, leaves the address out of the ID token.
        if "email" not in claims and "userinfo_endpoint" in client.server_metadata:
            claims = client.userinfo(token={**token, "userinfo": claims})
    is_verified = claims.get("email_verified") in (True, "true")
    return Person(subject, str(claims.get("email") or ""), is_verified)


def _callback() -> str:
    return f"{site.url()}oidc/callback"


def _derived(secret: str, purpose: str) -> str:
    return hmac.new(secret.encode(errors="replace"), purpose.encode(), "sha256").hexdigest()


@contextmanager
def _provider(settings: Settings) -> Iterator[_Client]:
    """Give a client for the provider, and turn whatever goes wrong into an error for people."""
    with shares.waiting():
        if not _talking.acquire(timeout=WAIT_SECONDS):
            raise Unavailable("The sign-in provider is slow to answer. Try again shortly.")
        try:
            yield _discovered(settings)
        except RequestException as error:
            telemetry.warn("oidc_failed", cause=error)
            raise Unavailable(
                "The sign-in provider cannot be reached, or gave no usable answer."
                " Try again shortly. The server's log has the cause."
            ) from None
        # Authlib raises built-in errors too, at replies of the wrong shape.
        except (AuthlibBaseError, ValueError, LookupError, TypeError, RuntimeError) as error:
            telemetry.warn("oidc_failed", cause=error)
            raise Forbidden(f"Signing in through the provider failed: {error}") from None
        finally:
            _talking.release()


def _discovered(settings: Settings) -> _Client:
    secret = settings.oidc_client_secret
    client = _Client(
        FrameworkIntegration("oidc"),
        client_id=settings.oidc_client_id,
        client_secret=secret.get_secret_value() if secret else None,
        server_metadata_url=f"{settings.oidc_issuer}/.well-known/openid-configuration",
        client_kwargs={
            "scope": "openid email",
            "code_challenge_method": "S256",
            "default_timeout": TIMEOUT_SECONDS,
            "trust_env": False,
            "verify": str(settings.oidc_ca_file or "") or True,
        },
    )
    # Loading the description also checks that it names the issuer that was asked.
    methods = client.load_server_metadata().get("token_endpoint_auth_methods_supported") or ()
    if secret and "client_secret_post" in methods and "client_secret_basic" not in methods:
        client.client_kwargs["token_endpoint_auth_method"] = "client_secret_post"
    return client
