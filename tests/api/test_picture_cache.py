"""Pictures that the worker fetches for a reader, and the choice of a thumbnail."""

import pytest
from sqlalchemy import select

from models.features.picture_cache import cache
from models.features.picture_cache.tables import cached_pictures
from tests.support.origin import item, rss
from tests.support.pages import PNG

PICTURE = "{ url status src width height }"
FETCH = f"mutation($wanted: [WantedPicture!]!) {{ fetchPictures(wanted: $wanted) {PICTURE} }}"


def images(*urls):
    return "".join(f'<p>Look: <img src="{url}"></p>' for url in urls)


def fetch(user, article_id, *urls, **more):
    return user(FETCH, wanted=[{"articleId": article_id, "url": url, **more} for url in urls])


def statuses(*given, **more):
    return [one["status"] for one in fetch(*given, **more)]


def get(loom, user, path):
    return loom.app.test_client().get(path, headers={"Authorization": f"Bearer {user.token}"})


@pytest.fixture
def album(loom, reader, origin, elsewhere):
    """An article's ID, and the addresses of its five pictures."""
    urls = [elsewhere.put(f"/{n}.png?a=1&b=2", PNG) for n in range(5)]
    reader.add(origin.put("/feed", rss(item("Album", text=images(*urls).replace("&", "&amp;")))))
    loom.work()
    assert not elsewhere.seen
    return *reader.ids("Album"), urls


def test_a_picture_is_fetched_once_and_for_its_reader_alone(
    loom, reader, other, origin, elsewhere, album
):
    id_, [url, *_] = album
    stranger = elsewhere.put("/unnamed.png", PNG)
    assert statuses(reader, id_, url, stranger) == ["PENDING", "FAILED"]
    assert statuses(reader, id_, url) == ["PENDING"]
    assert statuses(other, id_, url) == []
    loom.work()
    [ready] = fetch(reader, id_, url)
    assert (ready["status"], ready["width"], ready["height"]) == ("READY", 2, 2)
    assert reader.articles(f"pictures {PICTURE} thumbnail {PICTURE}") == [
        {"pictures": [ready], "thumbnail": ready}
    ]
    assert len(elsewhere.seen) == 1
    served = get(loom, reader, ready["src"])
    assert (served.data, served.mimetype) == (PNG, "image/png")

    other.add(f"{origin.url}/feed")
    assert other.articles("pictures { url } thumbnail { src }") == [
        {"pictures": [], "thumbnail": {"src": None}}
    ]
    assert get(loom, other, ready["src"]).status_code == 404
    assert loom.app.test_client().get(ready["src"]).status_code == 401
    loom.prune(days=7)
    assert get(loom, reader, ready["src"]).status_code == 404


def test_only_pictures_ahead_of_the_reader_wait_for_their_host(loom, reader, elsewhere, album):
    loom.configure(host_spacing_seconds=3)
    id_, urls = album
    assert statuses(reader, id_, None, isAwaited=False) == ["PENDING"] * 3
    loom.work()
    assert len(elsewhere.seen) == 1
    fetch(reader, id_, *urls)
    loom.work()
    assert statuses(reader, id_, *urls) == ["READY"] * 5
    for _ in range(3):
        loom.work(seconds=3)
    assert len(elsewhere.seen) == 5


def test_the_oldest_make_room(loom, reader, album):
    loom.configure(picture_cache_bytes=3 * len(PNG))
    id_, urls = album
    for url in urls:
        fetch(reader, id_, url)
        loom.work(seconds=1)
    assert [one["url"] for one in reader.articles("pictures { url }")[0]["pictures"]] == urls[2:]
    loom.configure(picture_cache_bytes=0)
    assert [one["src"] for one in fetch(reader, id_, *urls)] == urls
    loom.prune(days=1)
    assert not loom.db.count(select(cached_pictures.c.id))


@pytest.mark.parametrize("hindrance", ["blocklist", "guard", "page", "redirect"])
def test_a_picture_that_may_not_be_had_fails_for_a_while(
    loom, admin, reader, origin, elsewhere, album, hindrance
):
    id_, [url, *_] = album
    path = url.removeprefix(elsewhere.url)
    if hindrance == "blocklist":
        admin('mutation { blockDomain(domain: "127.0.0.2") { domain } }')
    elif hindrance == "guard":
        loom.configure(allowed_networks="127.0.0.1/32")
    elif hindrance == "page":
        elsewhere.put(path, b"<script>alert(1)</script>", headers={"Content-Type": "image/png"})
    else:
        loom.configure(allowed_networks="127.0.0.2/32")
        elsewhere.redirect(path, 302, origin.put("/inside.png", PNG))
    fetch(reader, id_, url)
    loom.work()
    assert statuses(reader, id_, url) == ["FAILED"]
    assert len(elsewhere.seen) == (hindrance in ("page", "redirect"))
    assert "/inside.png" not in origin.paths
    loom.clock.now += cache.ASK_AGAIN_AFTER
    assert statuses(reader, id_, url) == ["PENDING"]


def test_a_thumbnail_is_the_feeds_or_the_bodys_or_what_a_star_keeps(loom, reader, origin):
    lead, photo, art = (origin.put(f"/{name}.png", PNG) for name in ("lead", "photo", "art"))
    ornaments = f'<img src="{origin.url}/emoji/1.png"><img src="{origin.url}/a.png" width="20">'
    items = [
        item("Named", text=images(photo), extra=f'<enclosure url="{lead}" type="image/png"/>'),
        item("Unnamed", text=ornaments + images(photo)),
        item("Episode", extra=f'<enclosure url="{origin.url}/1.mp3" type="audio/mpeg"/>'),
        item("Plain", text=f"Words {ornaments}"),
    ]
    reader.add(origin.put("/feed", rss(*items, extra=f"<image><url>{art}</url></image>")))
    loom.work()
    chosen = [
        one["thumbnail"] and one["thumbnail"]["url"] for one in reader.articles("thumbnail { url }")
    ]
    assert chosen == [lead, photo, art, None]
    loom.configure(og_images=True)  # without which no star keeps anything
    reader.mark(reader.ids("Named"), starred=True)
    loom.work()
    [kept] = (one["thumbnail"] for one in reader.articles(f"thumbnail {PICTURE}", starred=True))
    assert (get(loom, reader, kept["src"]).data, kept["width"]) == (PNG, 2)
