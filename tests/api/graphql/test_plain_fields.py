import json

import pytest

from api.graphql.plain_fields import Executor
from api.graphql.reply_size import BoundedExecutor
from api.graphql.schema import schema
from api.graphql.types.reading import Feed
from tests.support.loom import FEED
from tests.support.origin import rss

QUERY = f"""{{ feeds {{ nodes {{ __typename name: title ... on Feed {{ {FEED} }}
    createdAt @skip(if: true) articles {{ nodes {{ id nodeId read link createdAt }} }} }} }} }}"""


@pytest.mark.parametrize("kind", ["sqlite"])
@pytest.mark.parametrize("spoilt", [{}, {"title": None}, {"keep_days": 2**40}, {"status": "ODD"}])
def test_replies_are_those_of_the_library(loom, reader, origin, monkeypatch, spoilt):
    reader.add(origin.put("/feed", rss("Tide")))
    loom.work()
    real = Feed.all_of

    def all_of(rows):
        [feed] = real(rows)
        vars(feed).update(spoilt)
        return [feed]

    monkeypatch.setattr(Feed, "all_of", all_of)
    headers = {"Content-Type": "application/json", "Authorization": f"Bearer {reader.token}"}
    replies = []
    for executor in (Executor, BoundedExecutor):
        monkeypatch.setattr(schema, "execution_context_class", executor)
        replies.append(reader.post(json.dumps({"query": QUERY}), headers))
    assert replies[0] == replies[1]
    assert ("errors" in json.loads(replies[0])) == bool(spoilt)
