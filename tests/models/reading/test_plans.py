"""SQLite plans without statistics, so a query can quietly take an index that fits less well.

These tests count the steps of its virtual machine, which do not depend on the computer.
"""

from datetime import timedelta

import pytest
from sqlalchemy import event

from tests.support.loom import START
from tests.support.origin import item, rss

LIST = "query($f: ArticleFilter) { articles(filter: $f, first: 5) { nodes { id html } } }"
COUNT = "query($f: ArticleFilter) { articles(filter: $f, first: 5) { totalCount } }"
FEEDS = "{ feeds { nodes { unreadCount articles(first: 5) { nodes { id } } } } }"


@pytest.mark.parametrize("kind", ["sqlite"])
def test_work_does_not_grow_with_the_articles_that_were_read(loom, reader, origin):
    old = [item(f"Tide {n}", date=START - timedelta(days=9)) for n in range(10)]
    feed_id = reader.add(origin.put("/feed", rss(*old)), folders=["Sea"])
    loom.work()
    ids = [article["id"] for article in reader.articles("id")]
    reader.mark(ids[:3], starred=True)
    narrow = [{"read": False}, {"starred": True}, {"starred": True, "read": False}]
    narrow += [{**one, "folder": "Sea"} for one in narrow] + [{"search": "tide"}, {"ids": ids}]
    wide = [{}, {"folder": "Sea"}, {"feedIds": [feed_id]}, {"until": START.isoformat()}]
    actions = {
        **{f"list {f}": lambda f=f: reader(LIST, f=f) for f in narrow + wide},
        **{f"count {f}": lambda f=f: reader(COUNT, f=f) for f in narrow},
        "feeds": lambda: reader(FEEDS),
        "star": lambda: [reader.mark(ids[-1:], starred=value) for value in (True, False)],
        "read": lambda: [reader.mark(ids[-1:], read=value) for value in (True, False)],
    }
    steps = []
    for engine in (loom.db.backend.readers, loom.db.backend.writer):
        count = lambda connection, *_: connection.set_progress_handler(lambda: steps.append(1), 1)  # noqa: E731
        event.listen(engine, "checkout", count)

    def cost(action):
        steps.clear()
        action()
        return len(steps)

    before = {name: cost(action) for name, action in actions.items()}
    origin.put("/feed", rss(*(f"Read {n}" for n in range(1000))))
    loom.work(hours=1)
    since = (START - timedelta(days=1)).isoformat()
    reader("mutation($f: ArticleFilter) { markAllRead(filter: $f) }", f={"since": since})
    after = {name: cost(action) for name, action in actions.items()}
    assert min(before.values()) > 0
    assert [name for name in actions if after[name] > before[name] + 500] == []
