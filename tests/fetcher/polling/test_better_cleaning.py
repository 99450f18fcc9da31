"""Articles that release 1.0.0 stored meet today's cleaning. None has a guid or a link."""

from dataclasses import replace

import pytest

from fetcher import parsing
from fetcher.polling import drafts
from models.articles.identity.fingerprints import Fingerprint, Stored, Traits
from models.base.packing import pack_ids
from models.workflows.attempts import listings
from tests.fetcher.parsing.feeds import URL, rss

PNG = "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAkAAAAJ"
# Each is cleaned better now than in 1.0.0. Changing ONE to TWO is a real edit.
BODIES = {
    "footnote": '<p>ONE<a href="#n">1</a></p><p id="n">Note</p>',
    "hidden": "<p>ONE</p><p hidden>Secret</p>",
    "emoji": '<p>ONE <img class="emoji" src="/e.png" alt="☕"></p>',
    "picture": f'<p>Chart</p><img alt="ONE" src="{PNG}">',
    "drawing": "<p>Plan</p><svg><text>ONE</text></svg>",
    "magnet": '<a href="magnet:?xt=ONE">Seed</a>',
    "formula": '<math><mi>ONE</mi></math><span aria-hidden="true">ONE</span>',
}
ITEMS = {
    name: f"<description><![CDATA[{body}]]></description>" for name, body in BODIES.items()
} | {
    "author": "<description>Minutes</description><dc:author>ONE</dc:author>",
    "thumbnail": '<media:thumbnail url="/s.png" width="9"/><media:content url="/ONE.png"/>',
    "ansi": "<title>\x1b[1mBuild\x1b[0m</title><description>ONE</description>",
    "ordinary": "<description>ONE</description>",
}
# As 1.0.0 computed them: the raw hash, the identity, and the traits title, text and whole.
RELEASED = {
    "footnote": "94a5c9bcba3c2f18 ac1e6f2bc22bedc1 0 ac1e6f2bc22bedc1 18aca035d836b2ad",
    "hidden": "fd0e5c2b12a81607 79eee0c5f7d00bb2 0 79eee0c5f7d00bb2 4f4f3cc72df7d5de",
    "emoji": "1293008e07449959 2192e8955d5e1ad1 0 2192e8955d5e1ad1 1e7ff11f5e4603a4",
    "picture": "6932a16d0c21d86f 3e5b90ae053ff3e7 0 3e5b90ae053ff3e7 045bce38c098ff98",
    "drawing": "b022ebb59a6379af fa8ed0bdabdd6bcb 0 fa8ed0bdabdd6bcb a1a99caab849a260",
    "magnet": "e160fde7754c6912 367ef06b8fbf3aaa 0 367ef06b8fbf3aaa 28cba5e49107dec1",
    "formula": "2c0d21502c2c3b3e 935fa60b9853b15f 0 935fa60b9853b15f 87b352b91f8e9cb8",
    "author": "c1d5b87fd82b5f46 4f846a84e7fc9ef6 0 4f846a84e7fc9ef6 b8449d128f76004d",
    "thumbnail": "6b0ba5238367d1db 013a11f262ebf14f 0 013a11f262ebf14f bd04587a6991a271",
    "ansi": "a01407bb410f668f ab79f0759e2caca2 8dd3b823f6761d8c 2192e8955d5e1ad1 c187b6045266ebdc",
    "ordinary": "348b5ae81f21470e 2192e8955d5e1ad1 0 2192e8955d5e1ad1 eff86415f06af800",
}


def released(name):
    numbers = [
        int.from_bytes(bytes.fromhex(n.zfill(16)), signed=True) for n in RELEASED[name].split()
    ]
    raw_hash, identity, title, text, whole = numbers
    traits = Traits.unpacked(pack_ids([0, title, 0, text, whole]))
    return raw_hash, Stored(1, Fingerprint(identity, None, traits))


def plan_for(item, *stored):
    document = parsing.read_document(rss(item).encode(), URL)
    return listings.plan(drafts.contents_of(document, 1, {}), stored, ())


@pytest.mark.parametrize("name", ITEMS)
@pytest.mark.parametrize("is_pruned", [False, True])
def test_stored_article_is_neither_new_nor_edited(name, is_pruned):
    plan = plan_for(ITEMS[name], replace(released(name)[1], is_pruned=is_pruned))
    assert (plan.new, plan.edited, plan.renamed, [*plan.listing.values()]) == ({}, {}, {}, [1])


@pytest.mark.parametrize("name", [name for name in ITEMS if name != "author"])
def test_raw_hash_is_as_released(name):
    assert [*plan_for(ITEMS[name]).new] == [released(name)[0]]


@pytest.mark.parametrize("name", ITEMS)
def test_real_edit_is_noticed(name):
    item = f"<guid>1</guid>{ITEMS[name]}"
    [(raw_hash, draft)] = plan_for(item).new.items()
    plan = plan_for(item.replace("ONE", "TWO"), Stored(1, draft.fingerprint))
    assert [*plan.edited] == [1]
    assert raw_hash not in plan.listing


def test_real_edit_of_a_released_article_is_noticed():
    assert [*plan_for(ITEMS["ansi"].replace("ONE", "TWO"), released("ansi")[1]).edited] == [1]


def test_released_article_gets_a_fingerprint_that_sees_its_pictures():
    refreshed = plan_for(ITEMS["drawing"], released("drawing")[1]).refreshed[1]
    assert [*plan_for(ITEMS["drawing"].replace("ONE", "TWO"), Stored(1, refreshed)).edited] == [1]


@pytest.mark.parametrize("name", ITEMS)
def test_released_article_is_converted_by_its_place_in_the_listing(name):
    """Its stored hashes belong to another item, as if no reading could give them again."""
    document = parsing.read_document(rss(ITEMS[name]).encode(), URL)
    [(raw_hash, draft)] = plan_for(ITEMS[name]).new.items()
    contents = drafts.contents_of(document, 1, {raw_hash: 1}, reread=True)
    stored = released("hidden" if name == "footnote" else "footnote")[1]
    plan = listings.plan(contents, [stored], {1})
    assert (plan.new, plan.edited, plan.refreshed) == ({}, {}, {1: draft.fingerprint})
