import random
import string

import pytest

from models.sources.addresses import Address
from models.sources.privacy import holds_secret


@pytest.mark.parametrize(
    "url",
    [
        "https://name:word@example.org/feed",
        "https://name@example.org/feed",
        "https://example.org/rss?auth=open",
        "https://example.org/rss?user=7&api_key=1234",
        "https://example.org/rss?accessToken=x",
        "https://example.org/rss?u=Zx81kQp03LmA7",
        "https://example.org/rss?Zx81kQp03LmA7",
        "https://example.org/Zx81kQp03LmA7/feed.xml",
        "https://example.org/private/ab12cd/feed.xml",
        "https://example.org/token/AB12CD34/feed",
        "https://example.org/private/839201748311/feed",
        "https://example.org/rss?uid=12&hash=9f3a1c2b7d",
        "https://example.org/rss?u=7&k=Zx81QmP0aa",
        "https://example.org/feeds/xoqwaezbikfumjpa.xml",
        "https://example.org/feeds/0a1b2c3d4e5f60718293.rss",
        "https://example.org/show/123e4567-e89b-12d3-a456-426614174000.rss",
        "https://example.org/alerts/01234567890123456789/1",
        "https://example.org/feeds/qhzkwtrbnvxmpdlcsjgf.xml",
        "https://a8f3k2m9x7q1z5b4c6d0e2.example.org/feed",
        "https://github.com/someone.private.atom?token=ABC",
        "https://www.reddit.com/saved.rss?feed=0a1b2c3d4e5f60718293a4b5&user=someone",
        "https://www.youtube.com/feeds/videos.xml?channel_id=UCx8Zq1k3LmN0pQ7rS2tUv9w&key=1",
        "https://notyoutube.com/feeds/videos.xml?channel_id=UCx8Zq1k3LmN0pQ7rS2tUv9w",
    ],
)
def test_an_address_with_a_password_or_a_token_holds_a_secret(url):
    assert holds_secret(Address(url))


@pytest.mark.parametrize(
    "url",
    [
        "https://example.org/feed",
        "https://example.org/?feed=rss2&author=3&keywords=tides&design=plain",
        "https://example.org/tag/token/feed/",
        "https://example.org/the-top-10-mp3-players-of-2026-part-2/feed/",
        "https://example.org/2026/03/10/index.rss2.xml",
        "https://example.org/HowToBeADad2026",
        "https://example.org/szczecinwiadomosci/webdevpodcastblog.xml?format=atom10v2",
        "https://example.org/rss/BBCWorldServiceNewsUK.xml",
        "https://example.org/rss/deutschlandnachrichten.xml",
        "https://example.org/search?q=%E6%9D%B1%E4%BA%AC%E3%81%AE%E5%A4%A9%E6%B0%97&format=rss",
        "https://example.org/feeds/1234567890123456789/posts/default",
        "https://d2k8x1q9z7m3b5.example.org/feed",
        "http://127.0.0.1:43817/feed",
        "https://www.youtube.com/feeds/videos.xml?channel_id=UCx8Zq1k3LmN0pQ7rS2tUv9w",
        "https://www.youtube.com/feeds/videos.xml?playlist_id=PLx8Zq1k3LmN0pQ7rS2tUv9w",
        "https://bsky.app/profile/did:plc:z7x2k9q4m1b8c5d3f6g0h2j4/rss",
        "https://github.com/a1b2c3d4e5f6/k8s-i18n-a11y/releases.atom",
        "https://feeds.acast.com/public/shows/0a1b2c3d4e5f60718293a4b5",
    ],
)
def test_names_dates_and_public_ids_are_no_secrets(url):
    assert not holds_secret(Address(url))


def test_any_header_is_a_secret():
    assert holds_secret(Address("https://example.org/feed", '[["X-Member", "7"]]'))


@pytest.mark.parametrize(
    "alphabet",
    [
        string.digits + "abcdef",
        string.digits + string.ascii_lowercase,
        string.digits + string.ascii_uppercase,
        string.digits + string.ascii_letters + "-_",
        string.ascii_letters,
    ],
)
def test_nearly_every_random_token_is_recognised(alphabet):
    jitter = random.Random(1)
    tokens = ["".join(jitter.choices(alphabet, k=24)) for _ in range(1000)]
    missed = [t for t in tokens if not holds_secret(Address(f"https://example.org/{t}/feed"))]
    assert len(missed) <= 40
