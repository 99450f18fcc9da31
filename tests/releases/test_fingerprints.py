"""Each release's articles meet their feed again, under a sanitiser that has changed."""

import json

import pytest
from sqlalchemy import select, update

from fetcher.parsing import read_document
from models.articles.identity import stored_fingerprints
from models.articles.identity.fingerprints import pack_listing, unpack_listing
from models.database.tables import sources
from tests.fetcher.jobs.importing.test_archive import imported
from tests.releases.sample import ITEMS
from tests.releases.test_promises import release, upgraded  # noqa: F401
from tests.support.origin import rss
from tests.support.sanitiser import change_sanitiser

WHOLE = "id guid title html read starred"


@pytest.fixture(params=["the same address", "another address"])
def library(request, upgraded, origin, monkeypatch):  # noqa: F811
    """The dump's feed is served again. An item's raw hash includes its feed's address."""
    loom, kept = upgraded
    url = origin.put("/feed", rss(*ITEMS))
    with loom.db.write() as tx:
        [source] = tx.rows(select(sources).where(sources.c.url.endswith("/feed")))
        listing = unpack_listing(source.listing)
        if request.param == "the same address":
            then, now = (read_document(rss(*ITEMS), at).items for at in (source.url, url))
            listing = {
                new.raw_hash: listing[old.raw_hash] for old, new in zip(then, now, strict=True)
            }
        moved = {"url": url, "listing": pack_listing(listing)}
        tx.run(update(sources).where(sources.c.id == source.id).values(moved))
        tx.run(update(sources).where(sources.c.id != source.id).values(due_at=None))
    change_sanitiser(monkeypatch)
    return loom, loom.client(kept["token"]), set(listing.values())


def stored(loom, ids):
    with loom.db.read() as tx:
        return stored_fingerprints.with_ids(tx, ids)


@pytest.mark.parametrize("release", ["1.0.0", "1.1.0"], indirect=True)
def test_listed_articles_are_converted_and_none_is_new_or_edited(library):
    loom, admin, ids = library
    before, cursor = admin.articles(WHOLE), admin("{ changes { cursor } }")["cursor"]
    assert not any(known.fingerprint.traits.is_current for known in stored(loom, ids))
    loom.work(hours=1)
    changes = admin("query($c: String) { changes(after: $c) { articles { id } } }", c=cursor)
    assert (admin.articles(WHOLE), changes["articles"]) == (before, [])
    assert [known.fingerprint.traits.is_current for known in stored(loom, ids)] == [True] * 5
    assert sum(known.is_pruned for known in stored(loom, ids)) == 1


@pytest.mark.parametrize("edit", ["Highest water", 'High &lt;a href="/tides"&gt;water&lt;/a&gt;'])
@pytest.mark.parametrize("kind", ["sqlite"])
def test_edit_that_comes_with_the_conversion_is_seen(library, origin, edit):
    loom, admin, _ = library
    before = admin.articles(WHOLE)
    origin.put("/feed", rss(*ITEMS).replace(b"High water", edit.encode()))
    loom.work(hours=1)
    after = zip(before, admin.articles(WHOLE), strict=True)
    assert [new["title"] for old, new in after if new != old] == ["Café 潮汐"]


def test_pruned_record_with_a_released_fingerprint_keeps_its_article_away(library, origin):
    loom, _, ids = library
    [gone] = [known.fingerprint for known in stored(loom, ids) if known.is_pruned]
    newcomer, url = loom.user("new@example.com"), origin.put("/elsewhere", rss(*ITEMS))
    records = [
        {"type": "feedloom-archive", "format": 1},
        {"type": "feed", "url": url},
        {"type": "pruned", "feed": url, "identity": gone.identity, "traits": gone.traits},
        {"type": "end"},
    ]
    imported(loom, newcomer, "\n".join(map(json.dumps, records)).encode())
    loom.work(hours=1)
    assert sorted(newcomer.titles()) == ["Café 潮汐", "No guid", "Twin one", "Twin two"]
