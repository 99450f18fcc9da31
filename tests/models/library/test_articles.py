from datetime import timedelta

import pytest

from models.database.tables import articles
from tests.support.loom import PASSWORD, START
from tests.support.origin import item, rss

PAGE = """query($f: ArticleFilter, $order: ArticleOrder!, $after: String) {
    articles(filter: $f, order: $order, first: 3, after: $after) {
        nodes { id } pageInfo { hasNextPage endCursor } } }"""
LISTS = ["articles", "feeds", "users", "sources", "events"]


@pytest.mark.parametrize("order", ["NEWEST", "OLDEST"])
def test_paging_neither_skips_nor_repeats_while_articles_arrive_and_are_read(
    loom, reader, origin, order
):
    same_date = [item(f"Old {n}", date=START - timedelta(days=1)) for n in range(10)]
    reader.add(origin.put("/feed", rss(*same_date)))
    loom.work()
    at_start = [one["id"] for one in reader.articles("id", order)]
    seen, after = [], None
    while True:
        page = reader(PAGE, f={"read": False}, order=order, after=after)
        seen += [one["id"] for one in page["nodes"]]
        if not page["pageInfo"]["hasNextPage"]:
            break
        after = page["pageInfo"]["endCursor"]
        reader.mark(seen, read=True)
        if len(seen) < 9:
            late = item(f"Late {len(seen)}", date=START - timedelta(days=1))
            origin.put("/feed", rss(f"New {len(seen)}", late, *same_date))
            loom.work(hours=1)
    assert len(set(seen)) == len(seen) == (10 if order == "NEWEST" else 14)
    assert [one for one in seen if one in at_start] == at_start


def test_description_that_repeats_the_body_is_not_stored_twice(loom, reader, origin):
    shown = {
        "é" * 5000: "é" * 5000,
        "é" * 5001: "é" * 4999 + "…",
        "é" * 4998 + " 🌊🌊": "é" * 4998 + "…",
    }
    reader.add(origin.put("/feed", rss(*(item(str(n), text=t) for n, t in enumerate(shown)))))
    loom.work()
    assert [one["description"] for one in reader.articles("description")] == list(shown.values())
    with loom.db.read() as tx:
        assert tx.count(articles, articles.c.description.is_not(None)) == 0


def test_cursor_outlives_its_article(loom, reader, origin):
    days = [START - timedelta(days=n) for n in range(4)]
    leaving = reader.add(origin.put("/a", rss(item("Second", date=days[1]))))
    reader.add(origin.put("/b", rss(item("First", date=days[0]), item("Third", date=days[2]))))
    loom.work()
    cursor = reader("{ articles { edges { cursor } } }")["edges"][1]["cursor"]
    reader.remove(leaving)
    page = reader(PAGE, order="NEWEST", after=cursor)
    assert [one["id"] for one in page["nodes"]] == reader.ids("Third")


def test_undated_and_postdated_articles_stand_where_they_arrived(loom, reader, origin):
    early = [item("Future", date=START + timedelta(days=9))]
    reader.add(origin.put("/feed", rss(*early)))
    loom.work()
    origin.put("/feed", rss("Undated", item("Dated", date=START + timedelta(minutes=5)), *early))
    loom.work(hours=1)
    titles = [one["title"] for one in reader.articles(first=1)]
    assert titles == ["Undated", "Dated", "Future"]


def test_every_list_pages_by_its_own_cursors_only(loom, admin, origin):
    for n, title in enumerate(["Same", "same", "Sämé", "Other"]):
        admin.add(origin.put(f"/{n}", rss("One", title=title)))
    for name in ("second", "third"):
        loom.user(f"{name}@example.com")
    loom.work()
    query = """query($first: Int! = 200, $after: String) { %s(first: $first, after: $after) {
        totalCount edges { cursor } pageInfo { hasNextPage endCursor } } }"""
    cursors = {name: [edge["cursor"] for edge in admin(query % name)["edges"]] for name in LISTS}
    for name, whole in cursors.items():
        assert len(set(whole)) == len(whole) > 2
        for after, expected in zip([None, *whole], [*whole, None], strict=True):
            page = admin(query % name, first=1, after=after)
            more = expected not in (None, whole[-1])
            assert page["pageInfo"] == {"hasNextPage": more, "endCursor": expected}
            assert page["totalCount"] == len(whole)
        foreign = cursors["users" if name != "users" else "events"][0]
        for field, value in [("first", 0), ("first", 201), ("after", "broken"), ("after", foreign)]:
            error = admin.error(query % name, **{field: value})
            assert error.extensions == {"code": "BAD_INPUT", "field": field}
            assert error.message.startswith(field)
    for nested in ("articles(first: 0) { totalCount }", "syncLogs(first: 201) { status }"):
        assert admin.error(f"{{ feeds {{ nodes {{ {nested} }} }} }}").field == "first"


def test_ids_are_never_reused(loom, admin, origin):
    def live_and_leave():
        user = loom.user("brief@example.com")
        feed_id = user.add(origin.put("/feed", rss("One")))
        loom.work()
        source, token = admin("{ sources { nodes { id } } }"), user("{ me { tokens { id } } }")
        ids = [
            user.id,
            feed_id,
            *user.ids("One"),
            source["nodes"][0]["id"],
            token["tokens"][0]["id"],
        ]
        user(f'mutation {{ deleteAccount(password: "{PASSWORD}") }}')
        return map(int, ids)

    assert [old < new for old, new in zip(live_and_leave(), live_and_leave(), strict=True)] == [
        True
    ] * 5
