"""Every filter, alone and combined, against the same filter written in plain Python."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import combinations, product
from types import SimpleNamespace

import pytest

from models.base.paging import Window
from models.library.lists import articles, selection
from models.library.lists.selection import ArticleFilter
from tests.support import databases
from tests.support.lasting import lasting_loom
from tests.support.loom import START
from tests.support.origin import item, rss

FOLDERS = {"a": ["Sea"], "b": ["Sea", "Sky"], "c": [], "left": ["Sea"], "foreign": ["Sea"]}
TEXTS = ["red fish", "blue fish", "red bird"]
SINCE, UNTIL = START - timedelta(days=3), START - timedelta(days=1)
PLANS = {"few": {}, "many feeds": {"FEW_FEEDS": 0}, "many hits": {"FEW_HITS": 1}}


@dataclass
class Known:
    id: int
    feed: str
    text: str
    date: datetime
    read: bool
    starred: bool


def entries(feed):
    """Marks, texts and dates vary apart from each other, and many dates are equal."""
    for n, (read, starred, text) in enumerate(product([False, True], [False, True], TEXTS)):
        yield f"{feed} {n}", text, START - timedelta(days=(n + len(feed)) % 5), read, starred


@pytest.fixture(scope="module", params=databases.KINDS)
def library(request, templates, tmp_path_factory):
    with lasting_loom(request.param, templates, tmp_path_factory) as (loom, origin):
        reader, other = loom.user("reader@example.com"), loom.user("other@example.com")
        feeds = {}
        for name, folders in FOLDERS.items():
            items = [item(title, text=text, date=date) for title, text, date, *_ in entries(name)]
            url = origin.put(f"/{name}", rss(*items))
            feeds[name] = int(other.add(url, folders=["Sea", "Sky"]))
            if name != "foreign":
                feeds[name] = int(reader.add(url, folders=folders))
        loom.work()
        ids = {one["title"]: int(one["id"]) for one in other.articles()}
        other.mark(list(ids.values()), read=True, starred=True)
        known = [Known(ids[title], name, *rest) for name in feeds for title, *rest in entries(name)]
        reader.mark([one.id for one in known if one.read], read=True)
        reader.mark([one.id for one in known if one.starred], starred=True)
        reader.remove(feeds["left"])
        visible = [
            one for one in known if one.feed in "abc" or (one.feed == "left" and one.starred)
        ]
        some_ids = [one.id for one in known if one.id % 4]
        filters = [
            ("ids", some_ids, lambda one: one.id in some_ids),
            (
                "feed_ids",
                [feeds[name] for name in feeds if name != "a"],
                lambda one: one.feed in "bc",
            ),
            ("folder", "Sea", lambda one: one.feed in "ab"),
            ("read", True, lambda one: one.read),
            ("read", False, lambda one: not one.read),
            ("starred", True, lambda one: one.starred),
            ("starred", False, lambda one: not one.starred),
            ("search", "fish", lambda one: "fish" in one.text),
            ("search", "-blue", lambda one: "blue" not in one.text),
            ("since", SINCE, lambda one: one.date >= SINCE),
            ("until", UNTIL, lambda one: one.date < UNTIL),
        ]
        yield SimpleNamespace(
            db=loom.db, reader=reader, feeds=feeds, visible=visible, filters=filters
        )


def cases(library, sizes):
    """Each combination of so many filters, with the articles that it finds, oldest first."""
    for chosen in (group for size in sizes for group in combinations(library.filters, size)):
        wanted = {name: value for name, value, _ in chosen}
        if len(wanted) == len(chosen):
            found = [one for one in library.visible if all(test(one) for *_, test in chosen)]
            if wanted.get("read") is False and not wanted.get("starred"):
                found = [one for one in found if one.feed != "left"]
            yield wanted, sorted(found, key=lambda one: (one.date, one.id))


def ids_of(rows):
    return [row.id for row in rows]


@pytest.mark.parametrize("plan", PLANS)
def test_filters_hold_alone_in_pairs_and_all_together(library, monkeypatch, plan):
    for name, value in PLANS[plan].items():
        monkeypatch.setattr(articles if name == "FEW_FEEDS" else selection, name, value)
    affected = {"many feeds": {"feed_ids", "folder"}, "many hits": {"search"}}.get(plan)
    db, user_id = library.db, library.reader.id
    for wanted, found in cases(library, [0, 1, 2, 8]):
        if affected and not affected & wanted.keys():
            continue
        chosen = ArticleFilter(**wanted)
        assert articles.count(db, user_id, chosen) == len(found), wanted
        for newest_first in (False, True):
            size = len(found) // 2 + 1
            page = articles.page(db, user_id, chosen, Window(size, None, newest_first))
            after = page.cursor_of(page.rows[-1]) if page.rows else None
            rest = articles.page(db, user_id, chosen, Window(size, after, newest_first))
            listed = ids_of([*page.rows, *rest.rows])
            assert listed == ids_of(found[::-1] if newest_first else found), wanted
            assert (page.has_next, rest.has_next) == (bool(rest.rows), False)


@pytest.mark.parametrize("few_hits", [1, selection.FEW_HITS])
def test_filters_hold_within_each_feed(library, monkeypatch, few_hits):
    monkeypatch.setattr(selection, "FEW_HITS", few_hits)
    feeds = {name: library.feeds[name] for name in "abc"}
    for (wanted, found), newest_first in product(cases(library, [0, 1, 8]), [False, True]):
        asked = (library.db, library.reader.id, feeds.values(), ArticleFilter(**wanted))
        pages = articles.pages_of_feeds(*asked, Window(5, None, newest_first))
        counts = articles.counts_of_feeds(*asked)
        for name, feed_id in feeds.items():
            inside = [one for one in found if one.feed == name][:: -1 if newest_first else 1]
            assert ids_of(pages[feed_id].rows) == ids_of(inside[:5]), wanted
            assert counts[feed_id] == len(inside), wanted


@pytest.mark.parametrize("order", ["OLDEST", "NEWEST"])
def test_api_passes_on_each_filter(library, order):
    for wanted, found in cases(library, [1]):
        [(name, value)] = wanted.items()
        value = value.isoformat() if isinstance(value, datetime) else value
        listed = library.reader.articles("id", order, **{name.replace("_ids", "Ids"): value})
        assert found
        assert [int(one["id"]) for one in listed] == ids_of(found)[
            :: -1 if order == "NEWEST" else 1
        ]


def test_empty_lists_find_nothing_and_blank_searches_everything(library):
    for wanted in ({"ids": []}, {"feedIds": []}, {"folder": "sea"}, {"search": "?!"}):
        assert library.reader.titles(**wanted) == []
    for wanted in ({"search": ""}, {"search": " "}, {"ids": None}, {"since": "0001-01-01T00:00Z"}):
        assert len(library.reader.titles(**wanted)) == len(library.visible)


def test_times_are_compared_in_utc(library):
    spellings = ["2026-03-07T12:00:00Z", "2026-03-07T21:00:00+09:00", "2026-03-07T12:00:00"]
    counts = {len(library.reader.titles(until=time)) for time in spellings}
    assert counts == {sum(one.date < SINCE for one in library.visible)}
