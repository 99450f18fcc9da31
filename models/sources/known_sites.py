"""Where the feeds are on sites whose addresses people paste. Pure."""

import re

from models.base import urls

# A handle, and the address that it stands for.
HANDLES = [
    (r"@([\w.-]+)@([^\s/@]+)", r"https://\2/@\1.rss"),  # Mastodon and its kin
    (r"@([\w-]+(?:\.[\w-]+)+)", r"https://bsky.app/profile/\1"),
    (r"/?[rR]/(\w[\w+]*(?:/(?:hot|new|top|rising))?/?(?:\?.*)?)", r"https://www.reddit.com/r/\1"),
    (r"/?[uU]/([\w-]+)/?", r"https://www.reddit.com/u/\1"),
]
YOUTUBE = r"(?:(?:www|m|music)\.)?youtube\.com"
VIDEOS = "https://www.youtube.com/feeds/videos.xml"
YOUTUBE_HUB = "https://pubsubhubbub.appspot.com/"
YOUTUBE_TOPIC = "https://www.youtube.com/xml/feeds/videos.xml"
REDDIT = r"(?:\w+\.)?reddit\.com"
GITHUB = r"(?:www\.)?github\.com"
REPOSITORY = rf"{GITHUB}/(?!(?:orgs|topics|settings)/)([\w-]+/(?![\w.-]*\.atom$)[\w.-]+?)"
ANY_TAB = r"(?:/[\w-]*)?(?:\?.*)?"
END = r"/?(?:\?.*)?"
# A URL without its scheme, and where to look instead, the main feed first.
PAGES = [
    (rf"{YOUTUBE}/channel/(UC[\w-]+){ANY_TAB}", [rf"{VIDEOS}?channel_id=\1"]),
    (rf"{YOUTUBE}/(?:playlist|watch)\?(?:.*&)?list=([\w-]+).*", [rf"{VIDEOS}?playlist_id=\1"]),
    # Only the page knows a handle's channel. The query takes it past Europe's consent screen.
    (rf"{YOUTUBE}/((?:@|c/|user/)[^/?]+){ANY_TAB}", [r"https://www.youtube.com/\1?ucbcb=1"]),
    (
        rf"{REDDIT}/r/([\w+]+)(/(?:hot|new|top|rising))?/?(\?.*)?",
        [r"https://www.reddit.com/r/\1\2/.rss\3"],
    ),
    (rf"{REDDIT}/u(?:ser)?/([\w-]+){END}", [r"https://www.reddit.com/user/\1/.rss"]),
    (rf"{GITHUB}/([\w-]+){END}", [r"https://github.com/\1.atom"]),
    (
        rf"{REPOSITORY}/(releases|tags|commits(?:/(?!.*\.atom$)[^?]+?)?){END}",
        [r"https://github.com/\1/\2.atom"],
    ),
    (
        rf"{REPOSITORY}(?:\.git)?{END}",
        [rf"https://github.com/\1/{name}.atom" for name in ("commits", "releases", "tags")],
    ),
    (rf"bsky\.app/profile/([^/?]+){END}", [r"https://bsky.app/profile/\1/rss"]),
]


def url_of(typed: str) -> str:
    """The URL that a person means by an address or a handle."""
    for pattern, url in HANDLES:
        if found := re.fullmatch(pattern, typed.strip()[: urls.MAX_URL + 1]):
            return urls.normalise(found.expand(url))
    return urls.normalise(typed)


def places_to_look(url: str) -> list[str]:
    for pattern, places in PAGES:
        if found := re.fullmatch(f"https?://{pattern}", url):
            return [found.expand(place) for place in places]
    return []


def webfinger_query(url: str) -> str | None:
    """For the URL that a Mastodon handle stands for, return where to ask for its real server."""
    found = re.fullmatch(r"(https?://([^/@]+))/@([\w.-]+)\.rss", url)
    return found and found.expand(r"\1/.well-known/webfinger?resource=acct:\3@\2")


def hub_and_topic(url: str) -> tuple[str, str] | None:
    """Return the WebSub hub and topic of a feed that has them and does not say so."""
    found = re.fullmatch(rf"https?://{YOUTUBE}/feeds/videos\.xml(\?channel_id=UC[\w-]+)", url)
    return (YOUTUBE_HUB, YOUTUBE_TOPIC + found[1]) if found else None
