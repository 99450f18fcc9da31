"""What to call a sign-in, so that its user can tell it from the others."""

from collections.abc import Mapping

UNKNOWN = "Sign-in"
# Each also claims to be some of those after it.
BROWSERS = {
    "Edge": ("Edg/", "EdgA/", "EdgiOS/"),
    "Opera": ("OPR/",),
    "Samsung Internet": ("SamsungBrowser/",),
    "Firefox": ("Firefox/", "FxiOS/"),
    "Chrome": ("Chrome/", "CriOS/"),
    "Safari": ("Safari/",),
}
SYSTEMS = {
    "iPhone": ("iPhone",),
    "iPad": ("iPad",),
    "Android": ("Android",),
    "ChromeOS": ("CrOS",),
    "Windows": ("Windows",),
    "macOS": ("Macintosh",),
    "Linux": ("Linux",),
}


def name_of(user_agent: str) -> str:
    """Name a browser, as in "Firefox on Linux". No text of the header itself is kept."""
    browser, system = _first(BROWSERS, user_agent), _first(SYSTEMS, user_agent)
    return f"{browser} on {system}" if browser and system else browser or UNKNOWN


def _first(signs: Mapping[str, tuple[str, ...]], user_agent: str) -> str | None:
    return next((name for name in signs if any(sign in user_agent for sign in signs[name])), None)
