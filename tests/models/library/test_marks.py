"""Random histories of two users and two sources, against a model kept in sets.

TEST_HISTORIES=50 runs more of them.
"""

import os
import random
from collections import Counter
from datetime import timedelta

import pytest

from models.base.paging import Window
from models.library.feeds import feeds
from models.library.lists import articles
from models.library.lists.selection import ArticleFilter
from models.library.marks import marks
from models.workflows.following import feed_edits
from tests.support.loom import START
from tests.support.origin import item, rss

KEEP_PER_FEED, PRUNE_AGE, FEED_LENGTH = 2, timedelta(days=3), 5
PATHS = ["/a", "/b"]


class Model:
    """An article is known by its title, which starts with its source's path."""

    def __init__(self):
        self.now = START
        self.dates, self.arrived = {}, {}  # the second by user and title
        self.stored, self.tombstoned = set(), set()
        # Pairs that start with a user. `has` is what they see, `had` what their feed ever got.
        self.follows, self.paused = set(), set()
        self.has, self.had, self.read, self.starred = set(), set(), set(), set()

    def of(self, path, titles):
        return sorted((t for t in titles if t.startswith(path)), key=self.dates.get, reverse=True)

    def visible(self, user):
        return self.of("/", [title for owner, title in self.has if owner == user])

    def unread(self, user):
        followed = [t for t in self.visible(user) if (user, t[:2]) in self.follows]
        return [title for title in followed if (user, title) not in self.read]

    def wanting(self, title):
        active = self.follows - self.paused
        return {(user, title) for user, path in active if path == title[:2]} - self.had

    def give(self):
        for title in self.stored:
            self.arrived |= dict.fromkeys(self.wanting(title) - self.has, self.now)
            self.has |= self.wanting(title)
            self.had |= self.wanting(title)

    def fetch(self, listed):
        self.stored |= set(filter(self.wanting, listed))
        self.tombstoned -= self.stored
        self.give()

    def take(self, pairs):
        self.has -= pairs
        self.read -= pairs

    def mark(self, user, title, read, starred):
        for marked, value in ((self.read, read), (self.starred, starred)):
            if value is not None:
                (marked.add if value else marked.discard)((user, title))
        if (user, title[:2]) not in self.follows:
            self.take({(user, title)} - self.starred)

    def unsubscribe(self, user, path):
        self.follows.remove((user, path))
        self.paused.discard((user, path))
        theirs = {(user, title) for title in self.of(path, self.dates)}
        self.had -= theirs
        self.take(theirs - self.starred)
        self.clear_if_abandoned(path)

    def clear_if_abandoned(self, path):
        if not any(followed == path for _, followed in self.follows):
            self.stored -= set(self.of(path, self.stored)) - {title for _, title in self.has}

    def prune(self):
        def is_old(key):
            return self.arrived[key] < self.now - PRUNE_AGE

        for user, path in self.follows:
            older = {(user, t) for t in self.of(path, self.visible(user))[KEEP_PER_FEED:]}
            self.take(set(filter(is_old, older & self.read - self.starred)))
        spared = {title for _, title in self.has}
        for user, path in self.paused:
            spared |= {t for t in self.of(path, self.stored) if (user, t) not in self.had}
        for path in PATHS:
            older = self.of(path, self.stored)[KEEP_PER_FEED:]
            unwanted = {t for t in older if self.dates[t] < self.now - PRUNE_AGE} - spared
            self.stored -= unwanted
            self.tombstoned |= unwanted
            self.clear_if_abandoned(path)


class History:
    """Each step is done to the product and to the model."""

    def __init__(self, loom, origin, users, seed):
        self.loom, self.db, self.origin, self.users = loom, loom.db, origin, users
        self.random, self.model = random.Random(seed), Model()
        self.feed_ids, self.listed = {}, {path: [] for path in PATHS}

    def rows(self, user, **wanted):
        return articles.page(self.db, user, ArticleFilter(**wanted), Window(200)).rows

    def subscribe(self, user, path):
        if (user, path) not in self.feed_ids:
            self.feed_ids[user, path] = feed_edits.add(self.db, user, self.origin.url + path).id
            self.model.follows.add((user, path))
            self.model.give()

    def pause_or_resume(self, user, path):
        if feed_id := self.feed_ids.get((user, path)):
            self.model.paused ^= {(user, path)}
            feed_edits.change(self.db, user, feed_id, paused=(user, path) in self.model.paused)
            self.model.give()

    def unsubscribe(self, user, path):
        if feed_id := self.feed_ids.pop((user, path), None):
            feed_edits.remove(self.db, user, feed_id)
            self.model.unsubscribe(user, path)

    def fetch(self, *_):
        dates = self.model.dates
        self.model.now += timedelta(days=1)
        for path, listed in self.listed.items():
            for _ in range(2):
                title = f"{path} {len(dates)}"
                age = timedelta(days=self.random.choice([1, 40, 50]), seconds=len(dates))
                dates[title] = self.loom.clock.now - age
                listed[:] = [title, *listed][:FEED_LENGTH]
            self.origin.put(path, rss(*[item(title, date=dates[title]) for title in listed]))
            self.model.fetch(listed)
        self.loom.work(days=1)

    def mark(self, user, _):
        rows = self.rows(user)
        chosen = self.random.sample(rows, min(3, len(rows)))
        read, starred = (self.random.choice([True, True, False, None]) for _ in range(2))
        marks.set_marks(self.db, user, [row.id for row in chosen], read, starred)
        with self.db.write() as tx:
            marks.purge_dropped_stars(tx)
        for row in chosen:
            self.model.mark(user, row.title, read, starred)

    def mark_all(self, user, path):
        wanted = ArticleFilter(feed_ids=[self.feed_ids.get((user, path), 0)])
        unread = self.model.of(path, self.model.unread(user))
        assert len(marks.mark_all_read(self.db, user, wanted, None)) == len(unread)
        self.model.read |= {(user, title) for title in unread}

    def prune(self, *_):
        self.loom.prune(days=2)
        self.model.now += timedelta(days=2)
        self.model.prune()

    def check(self, user):
        model = self.model
        assert [(row.title, row.feed_id, row.read, row.starred) for row in self.rows(user)] == [
            (
                t,
                self.feed_ids.get((user, t[:2])),
                (user, t) in model.read,
                (user, t) in model.starred,
            )
            for t in model.visible(user)
        ]
        assert [row.title for row in self.rows(user, read=False)] == model.unread(user)
        unread = Counter(title[:2] for title in model.unread(user))
        assert {feed.id: feed.unread_count for feed in feeds.every(self.db, user)} == {
            feed_id: unread[path]
            for (owner, path), feed_id in self.feed_ids.items()
            if owner == user
        }


STEPS = {"subscribe": 4, "unsubscribe": 3, "fetch": 2, "mark": 5, "mark_all": 2, "prune": 2}
STEPS["pause_or_resume"] = 2


@pytest.mark.parametrize("seed", range(int(os.environ.get("TEST_HISTORIES", 1))))
def test_lists_and_counts_agree_with_the_model(loom, admin, reader, origin, seed, monkeypatch):
    monkeypatch.setattr(marks, "UNDO_WITHIN", timedelta(0))
    admin.configure(keepPerFeed=KEEP_PER_FEED, pruneDays=PRUNE_AGE.days)
    history = History(loom, origin, [admin.id, reader.id], seed)
    steps = [name for name, times in STEPS.items() for _ in range(4 * times)]
    history.random.shuffle(steps)
    has_pruned = False
    for step in steps:
        getattr(history, step)(history.random.choice(history.users), history.random.choice(PATHS))
        has_pruned |= bool(history.model.tombstoned)
        for user in history.users:
            history.check(user)
    assert has_pruned or seed  # the usual history, at least, has to reach the pruning
