"""Random queries give the same articles in lists, counts and rules as a plain reference does."""

import random
from datetime import timedelta
from types import SimpleNamespace

import pytest

from models.articles import indexing
from models.base.paging import Window
from models.database import tables
from models.library.lists import articles, selection, unread_counts, unread_sets
from models.library.lists.names import Names
from models.library.lists.scanning import Scanner
from models.library.lists.selection import ArticleFilter
from models.library.marks.delivery import Offer
from models.search.matching import Matcher, Texts
from models.search.terms import Marked, Query, Tagged
from tests.support import databases
from tests.support.lasting import lasting_loom
from tests.support.loom import START
from tests.support.origin import item, rss

WORDS = ["tide", "tidal", "spring", "neap", "moon", "or", "c", "C++", "C#", "net", ".NET", "1e5x"]
FEEDS = {"Sea": "Nature/Water", "Sea Mail": "Nature", "Code Notes": "Natures"}
FILES = {"audio": "audio/mpeg", "video": "video/mp4", "image": "image/png"}


def invent(jitter, n):
    def words(most):
        return jitter.choices(WORDS, k=jitter.randint(1, most))

    return SimpleNamespace(
        title=words(3),
        text=words(7),
        author=words(2),
        categories=[words(2) for _ in range(jitter.randint(0, 2))],
        link=[jitter.choice(WORDS[:5]), f"n{n}"],
        file=jitter.choice([None, *FILES]),
        feed=jitter.choice(list(FEEDS)),
        date=START - timedelta(days=jitter.randint(0, 9)),
        read=jitter.random() < 0.4,
        starred=jitter.random() < 0.3,
        tags=jitter.sample(["later", "work"], jitter.randint(0, 2)),
    )


def as_item(n, one):
    extra = f"<author>{' '.join(one.author)}</author>"
    extra += "".join(f"<category>{' '.join(name)}</category>" for name in one.categories)
    if one.file:
        extra += f'<enclosure url="https://files.example/{n}" type="{FILES[one.file]}"/>'
    link, text = "https://site.example/" + "/".join(one.link), " ".join(one.text)
    return item(" ".join(one.title), guid=str(n), link=link, text=text, date=one.date, extra=extra)


@pytest.fixture(scope="module", params=databases.KINDS)
def world(request, templates, tmp_path_factory):
    jitter = random.Random(1)
    invented = [invent(jitter, n) for n in range(90)]
    with lasting_loom(request.param, templates, tmp_path_factory) as (loom, origin):
        reader, other = loom.user("reader@example.com"), loom.user("other@example.com")
        for path, (title, folder) in enumerate(FEEDS.items()):
            items = (as_item(n, one) for n, one in enumerate(invented) if one.feed == title)
            url = origin.put(f"/{path}", rss(*items, title=title))
            reader.add(url, folders=[folder])
            other.add(url, title="Sea", folders=["Nature"])
        loom.work()
        by_id = {int(one["id"]): invented[int(one["guid"])] for one in reader.articles("id guid")}
        other.tag(list(by_id), add=["later"])
        for flag in ("read", "starred"):
            reader.mark([n for n, one in by_id.items() if getattr(one, flag)], **{flag: True})
        for name in ("later", "work"):
            reader.tag([n for n, one in by_id.items() if name in one.tags], add=[name])
        yield loom.db, reader.id, by_id


def is_word(typed, word):
    typed, word = typed.lower(), word.lower()
    if typed.endswith("*"):
        return word.strip(".").startswith(typed[:-1])
    return typed in (word, word.strip("+#."))


def holds(words, typed):
    starts = range(len(words) - len(typed) + 1)
    return any(all(map(is_word, typed, words[start:])) for start in starts)


def text_term(jitter):
    typed = jitter.choice(
        [[jitter.choice([*WORDS, "tid*", "ne*", "x"])], jitter.sample(WORDS[:8], 2)]
    )
    field, texts = jitter.choice(
        [("", lambda one: [one.title, one.text])] * 4
        + [
            ("title:", lambda one: [one.title]),
            ("author:", lambda one: [one.author]),
            ("category:", lambda one: one.categories),
            ("link:", lambda one: [one.link]),
        ]
    )
    spelt = typed[0] if len(typed) == 1 else f'"{" ".join(typed)}"'
    return field + spelt, lambda one: any(holds(words, typed) for words in texts(one))


OTHER_TERMS = {
    "feed:sea": lambda one: one.feed == "Sea",
    "feed:notes": lambda one: one.feed == "Code Notes",
    'feed:"sea mail"': lambda one: one.feed == "Sea Mail",
    "feed:unknown": lambda one: False,
    "folder:nature": lambda one: one.feed != "Code Notes",
    "folder:Nature/Water": lambda one: one.feed == "Sea",
    "folder:natüre/water/": lambda one: one.feed == "Sea",
    "tag:Later": lambda one: "later" in one.tags,
    "tag:work": lambda one: "work" in one.tags,
    "is:read": lambda one: one.read,
    "is:unread": lambda one: not one.read,
    "is:starred": lambda one: one.starred,
    "/TID|eap/": lambda one: bool({"tide", "tidal", "neap"} & {*one.title, *one.text}),
    r"title:/^c\+\+/": lambda one: one.title[0] == "C++",
    "author:/(?-i)N/": lambda one: ".NET" in one.author,
    "category:/^moon$/": lambda one: ["moon"] in one.categories,
    "link:/e/n[0-4]/": lambda one: one.link[0] == "tide" and one.link[1][1] < "5",
    "~moons": lambda one: "moon" in one.title + one.text,
    "after:3d": lambda one: one.date >= START - timedelta(days=3),
    "before:2026-03-05": lambda one: one.date.day < 5,
    **{f"has:{kind}": lambda one, kind=kind: one.file == kind for kind in FILES},
}


def query(jitter, depth=3):
    """The text, and a function that tells whether an article matches it."""
    roll = jitter.random()
    if not depth or roll < 0.25:
        is_text = jitter.random() < 0.65
        return text_term(jitter) if is_text else jitter.choice(list(OTHER_TERMS.items()))
    if roll < 0.45:
        typed, test = query(jitter, depth - 1)
        return f"-({typed})", lambda one: not test(one)
    texts, tests = zip(
        *(query(jitter, depth - 1) for _ in range(jitter.randint(2, 3))), strict=True
    )
    joint, meets = (" ", all) if roll < 0.7 else (" OR ", any)
    return f"({joint.join(texts)})", lambda one: meets(test(one) for test in tests)


@pytest.mark.parametrize(("seed", "few_hits"), [(1, 2000), (2, 3)])
def test_every_way_of_matching_agrees_with_the_reference(world, monkeypatch, seed, few_hits):
    monkeypatch.setattr(selection, "FEW_HITS", few_hits)
    monkeypatch.setattr(unread_counts, "LARGE_BACKLOG", few_hits)
    monkeypatch.setattr(unread_sets, "MOST_LOOK_UPS", 20)
    (db, user_id, by_id), jitter, sizes = world, random.Random(seed), set()
    everything = articles.page(db, user_id, ArticleFilter(), Window(200)).rows
    offers = [Offer(row.feed_id, user_id, row.id, row.timeline_at) for row in everything]
    with db.read() as tx:
        words = indexing.words_for(tx, dict.fromkeys(by_id))
    for _ in range(80):
        typed, test = query(jitter)
        expected = [row.id for row in everything if test(by_id[row.id])]
        size = jitter.choice([1, 2, 200])
        sizes.add(len(expected))
        page = articles.page(db, user_id, ArticleFilter(query=typed), Window(size))
        assert [row.id for row in page.rows] == expected[:size], typed
        assert page.has_next == (len(expected) > size), typed
        assert articles.count(db, user_id, ArticleFilter(query=typed)) == len(expected), typed
        [unread] = unread_counts.of_queries(db, user_id, [Query(typed)])
        assert unread.articles == sum(not by_id[n].read for n in expected), typed
        with db.read() as tx:
            tree = Names(tx, user_id).resolve(Query(typed))
            arrived = Matcher(offers, Texts(words, [tree]), Scanner(tx, {}).search)
            for id_, one in by_id.items():
                flags = [Marked(flag) for flag in ("read", "starred") if getattr(one, flag)]
                for term in (*flags, *map(Tagged, one.tags)):
                    arrived.having[term].add(id_)
            assert arrived.matching(tree) == set(expected), typed
    assert len(sizes) > 25


def test_remembered_counts_follow_every_change(loom, clock, reader, origin, monkeypatch):
    monkeypatch.setattr(unread_counts, "LARGE_BACKLOG", 0)
    jitter = random.Random(3)
    items = [as_item(n, invent(jitter, n)) for n in range(30)]
    reader.add(origin.put("/feed", rss(*items[:20], title="Sea")))
    loom.work()
    plain = ["is:starred", "-is:starred", "tag:later", "has:note", "neap", "after:3d", "/ea/"]
    queries = plain + [query(jitter, 2)[0] for _ in range(8)]

    def check():
        counts = unread_counts.of_queries(loom.db, reader.id, list(map(Query, queries)))
        for typed, count in zip(queries, counts, strict=True):
            wanted = ArticleFilter(query=typed, read=False)
            assert count.articles == articles.count(loom.db, reader.id, wanted), typed

    def some():
        return [row["id"] for row in jitter.sample(reader.articles(), 6)]

    check()
    for round_ in range(3):
        for change in (
            lambda: reader.mark(some(), starred=jitter.random() < 0.8),
            lambda: reader.mark(some(), read=jitter.random() < 0.5),
            lambda: reader.tag(some(), add=["later"]),
            lambda: reader.note(some()[0], text="neap"),
            lambda: loom.work(hours=2),
        ):
            change()
            check()
        origin.put("/feed", rss(*items[: 25 + round_], title="Sea"))


def test_a_remembered_count_expires(loom, clock, reader, origin, monkeypatch):
    """A feed may give an article a category later, which the change log leaves out."""

    def counted():
        return unread_counts.of_queries(loom.db, reader.id, [Query("category:sea")])[0].articles

    monkeypatch.setattr(unread_counts, "LARGE_BACKLOG", 0)
    reader.add(origin.put("/feed", rss("Tide")))
    loom.work()
    assert counted() == 0
    with loom.db.write() as tx, indexing.reindexing(tx, ids := [int(*reader.ids("Tide"))]):
        tx.update_many(tables.articles, [{"id": ids[0], "categories": '["Sea"]'}])
    assert counted() == 0
    clock.advance(hours=6, minutes=1)
    assert counted() == 1
