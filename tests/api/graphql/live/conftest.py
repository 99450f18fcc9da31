from contextlib import ExitStack, closing

import pytest

from api.graphql.live import watcher
from tests.support.origin import rss
from tests.support.streams import Stream, serving


@pytest.fixture
def site(loom, monkeypatch):
    monkeypatch.setattr(watcher, "POLL_SECONDS", 0.01)
    with serving(loom) as url:
        yield url


@pytest.fixture
def listen(site):
    with ExitStack() as stack:

        def listen(client, query, **variables):
            return stack.enter_context(closing(Stream(site, client.token, query, **variables)))

        yield listen


@pytest.fixture
def publish(loom, reader, origin):
    """Makes the reader's feed list these items, and fetches it. "Old" is there already."""

    def publish(*items):
        origin.put("/feed", rss(*items))
        loom.work(hours=1)

    publish.feed_id = reader.add(f"{origin.url}/feed")
    publish("Old")
    return publish
