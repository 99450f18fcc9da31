"""What a WebFinger reply (RFC 7033) says of where an account is. Pure."""

import json

from models.base import urls

PROFILE_PAGE = "http://webfinger.net/rel/profile-page"


def profile_page(body: bytes) -> str | None:
    """Return the URL of the account's page, or None if the reply does not give one."""
    try:
        links = [link for link in json.loads(body)["links"] if isinstance(link, dict)]
    except (ValueError, LookupError, TypeError, RecursionError):
        return None
    pages = (link.get("href") for link in links if link.get("rel") == PROFILE_PAGE)
    return next((urls.if_valid(page) for page in pages if isinstance(page, str)), None)
