import pytest

from models.sources.known_sites import places_to_look, url_of

VIDEOS = "https://www.youtube.com/feeds/videos.xml"


@pytest.mark.parametrize(
    ("typed", "first"),
    [
        ("youtube.com/channel/UCa-b_c/videos", f"{VIDEOS}?channel_id=UCa-b_c"),
        ("https://m.youtube.com/playlist?list=PLx&si=1", f"{VIDEOS}?playlist_id=PLx"),
        ("www.youtube.com/watch?v=a&list=PLx", f"{VIDEOS}?playlist_id=PLx"),
        ("youtube.com/@tides?si=1", "https://www.youtube.com/@tides?ucbcb=1"),
        ("r/sailing", "https://www.reddit.com/r/sailing/.rss"),
        ("r/a+b", "https://www.reddit.com/r/a+b/.rss"),
        ("/r/a_b/top?t=week", "https://www.reddit.com/r/a_b/top/.rss?t=week"),
        ("u/some-name", "https://www.reddit.com/user/some-name/.rss"),
        ("old.reddit.com/r/a+b/top/?t=week", "https://www.reddit.com/r/a+b/top/.rss?t=week"),
        ("reddit.com/u/mill-er/", "https://www.reddit.com/user/mill-er/.rss"),
        ("github.com/mill?tab=stars", "https://github.com/mill.atom"),
        ("github.com/mill/wheel.js.git", "https://github.com/mill/wheel.js/commits.atom"),
        ("github.com/mill/wheel/releases/", "https://github.com/mill/wheel/releases.atom"),
        ("github.com/mill/wheel/commits/next", "https://github.com/mill/wheel/commits/next.atom"),
        (" @mill.er@Social.example ", "https://social.example/@mill.er.rss"),
        ("@mill.bsky.social", "https://bsky.app/profile/mill.bsky.social/rss"),
        ("bsky.app/profile/did:plc:abc", "https://bsky.app/profile/did:plc:abc/rss"),
    ],
)
def test_what_people_paste(typed, first):
    url = url_of(typed)
    assert [*places_to_look(url), url][0] == first


@pytest.mark.parametrize(
    "url",
    [
        f"{VIDEOS}?channel_id=UCa",
        "https://www.reddit.com/r/sailing/.rss",
        "https://github.com/mill.atom",
        "https://github.com/mill/wheel/releases.atom",
        "https://github.com/mill/wheel/commits/next.atom",
        "https://bsky.app/profile/mill.test/rss",
        "https://notgithub.com/mill",
        "https://github.com.test/mill",
        "https://me:pw@a.test/",
    ],
)
def test_feeds_and_other_sites_are_left_alone(url):
    assert (url_of(url), places_to_look(url)) == (url, [])
