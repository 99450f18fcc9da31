import gc
import gzip
import json
import weakref
from dataclasses import replace

import pytest

from api.graphql import batch_loader
from models.accounts import throttle
from models.base.errors import TooComplex
from models.library.lists import scanning
from tests.api.replies import fault_of
from tests.support.origin import item, rss

pytestmark = pytest.mark.parametrize("kind", ["sqlite"])

BODIES = "query($n: Int!) { articles(first: $n) { nodes { html } } }"


@pytest.fixture
def long_articles(loom, reader, origin):
    reader.add(origin.put("/feed", rss(*(item(str(n), text=f"é{n} " * 250) for n in range(10)))))
    loom.work()


def test_reply_is_compressed_for_a_client_that_asks(loom, send, reader, long_articles):
    plain = send(BODIES, {"n": 10}, token=reader.token)
    packed = send(BODIES, {"n": 10}, token=reader.token, headers={"Accept-Encoding": "gzip"})
    assert (plain.content_encoding, packed.content_encoding) == (None, "gzip")
    assert gzip.decompress(packed.data) == plain.data
    assert "Accept-Encoding" in packed.vary
    headers = {"Authorization": f"Bearer {reader.token}", "Accept-Encoding": "gzip"}
    for_app = loom.app.test_client().get("/reader/api/0/stream/contents", headers=headers)
    assert len(json.loads(gzip.decompress(for_app.data))["items"]) == 10


def test_reply_past_the_bound_is_given_up_early(
    loom, send, reader, long_articles, recording_sql, monkeypatch
):
    monkeypatch.setattr(batch_loader, "BODIES_AT_ONCE", 2)
    three = send(BODIES, {"n": 3}, token=reader.token)
    assert len({one["html"] for one in three.json["data"]["articles"]["nodes"]}) == 3
    loom.configure(max_reply_bytes=len(three.data))
    assert send(BODIES, {"n": 3}, token=reader.token).data == three.data
    with recording_sql() as statements:
        refused = send(BODIES, {"n": 10}, token=reader.token)
    assert fault_of(refused) == (200, "TOO_COMPLEX", None)
    assert f"over {len(three.data):,} bytes. Lower `first`" in refused.text
    assert sum("articles.html" in one for one in statements) == 2


def test_aliases_count_toward_the_bound(loom, reader, long_articles):
    loom.configure(max_reply_bytes=5000)
    assert reader.error(f"{{ articles {{ nodes {{ {'a' * 1000}: id }} }} }}").code == "TOO_COMPLEX"


def test_mutation_with_too_large_a_reply_says_that_it_was_done(loom, reader, long_articles):
    ids = [one["id"] for one in reader.articles()]
    loom.configure(max_reply_bytes=5000)
    mark = "mutation($ids: [ID!]!) { markArticles(ids: $ids, read: true) { html } }"
    error = reader.error(mark, ids=ids)
    assert error.extensions == {"code": "TOO_COMPLEX", "committed": ["markArticles"]}
    assert reader.titles(read=False) == []


def test_429_is_only_for_a_request_that_did_nothing(loom, send, reader, origin, monkeypatch):
    loom.configure(rate_limits=True)
    monkeypatch.setattr(throttle, "DISCOVERIES", replace(throttle.DISCOVERIES, hits=0))
    add = f'added: addFeed(input: {{url: "{origin.url}/feed"}}) {{ id }}'
    discover = f'discover(url: "{origin.url}") {{ id }}'

    refused = send(f"mutation {{ {discover} {add} }}", token=reader.token)
    assert (fault_of(refused), reader.feeds()) == ((429, "RATE_LIMITED", None), [])

    partly = send(f"mutation {{ {add} {discover} }}", token=reader.token)
    assert (fault_of(partly), len(reader.feeds())) == ((200, "RATE_LIMITED", None), 1)
    assert "Retry-After" not in partly.headers
    assert partly.json["errors"][0]["extensions"]["committed"] == ["added"]


@pytest.mark.parametrize("count", [250, 500])
def test_chain_of_fragments_is_refused_with_its_cause(reader, count):
    chain = " ".join(f"fragment F{n} on Query {{ ...F{n + 1} }}" for n in range(count))
    error = reader.error(f"{{ ...F0 }} {chain} fragment F{count} on Query {{ __typename }}")
    assert (error.code, "nested too deeply" in error.message) == ("TOO_COMPLEX", True)


def test_what_a_refused_field_had_read_is_freed_at_once(reader, monkeypatch, request):
    def refuse(*_, **__):
        rows = set()
        held.append(weakref.ref(rows))
        try:
            raise TimeoutError
        except TimeoutError:
            raise TooComplex("That is too much.") from None

    held = []
    monkeypatch.setattr(scanning, "matches", refuse)
    request.addfinalizer(gc.enable)
    gc.disable()
    error = reader.error('{ articles(filter: {query: "/a/"}) { totalCount } }')
    assert (error.code, [rows() for rows in held]) == ("TOO_COMPLEX", [None])
