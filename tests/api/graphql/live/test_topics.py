import pytest
from sqlalchemy import func, insert, select

from models.database.tables import sync_logs
from models.workflows import live
from tests.support.origin import item, rss
from tests.support.pages import PROSE, web_page

ARRIVED = "subscription($f: ArticleFilter) { articleArrived(filter: $f) { title content } }"
FETCHED = "subscription($ids: [ID!]) { feedFetched(feedIds: $ids) { id status } }"
CHANGED = """subscription($after: String, $first: Int! = 500) {
    changed(after: $after, first: $first) { articles { title read } cursor hasMore } }"""


def titles(stream, count):
    return [stream.value()["title"] for _ in range(count)]


def test_only_arrivals_are_sent_and_only_to_their_user(listen, publish, reader, other, origin):
    mine, theirs = listen(reader, ARRIVED), listen(other, ARRIVED)
    assert mine.response.headers["Content-Type"].startswith("text/event-stream")
    reader.mark(reader.ids("Old"), starred=True)
    publish(item("New", text="Line\nby line"), item("Old", text="Edited"))
    assert mine.value() == {"title": "New", "content": "Line\nby line"}
    other.add(origin.put("/own", rss("Theirs")))
    publish("Last")
    assert (titles(mine, 1), titles(theirs, 1)) == (["Last"], ["Theirs"])


def test_filter_picks_among_more_arrivals_than_a_page(listen, publish, reader):
    stream = listen(reader, ARRIVED, f={"search": "tide", "feedIds": [publish.feed_id]})
    tides = [f"Tide {n}" for n in range(210)]
    publish("Gale", *tides, "Calm")
    assert sorted(titles(stream, 210)) == sorted(tides)
    publish("Last tide")
    assert titles(stream, 1) == ["Last tide"]


def test_folded_stream_sends_a_story_once(loom, listen, publish, reader, origin):
    stream = listen(reader, ARRIVED, f={"fold": True})
    publish(item("The spring tide floods the quay", link="https://news.test/quay"))
    assert titles(stream, 1) == ["The spring tide floods the quay"]
    copy = item("Quay flooded by the spring tide", link="https://news.test/quay")
    reader.add(origin.put("/copier", rss(copy)))
    loom.work()
    publish("Last")
    assert titles(stream, 1) == ["Last"]


@pytest.mark.parametrize("kind", ["sqlite"])
def test_what_cannot_start_is_refused_in_the_stream(loom, listen, reader):
    for client, query, variables, code, words in [
        (loom.client(), ARRIVED, {}, "UNAUTHENTICATED", "Sign in"),
        (reader, ARRIVED, {"f": {"ids": ["1"] * 1001}}, "BAD_INPUT", "1,001 IDs"),
        (reader, ARRIVED, {"f": {"folder": "x" * 300}}, "BAD_INPUT", "folder is 300"),
        (reader, ARRIVED, {"f": {"query": "(tide"}}, "BAD_INPUT", "query"),
        (reader, ARRIVED, {"f": {"viewId": "1"}}, "NOT_FOUND", "view"),
        (reader, FETCHED, {"ids": ["1"] * 10_001}, "BAD_INPUT", "10,001 IDs"),
        (reader, CHANGED, {"after": "nonsense"}, "BAD_INPUT", "after is not a cursor"),
        (reader, CHANGED, {"first": 0}, "BAD_INPUT", "first must be"),
        (reader, "subscription { articleArrived { titel } }", {}, "BAD_INPUT", "titel"),
        (reader, "subscription { changed { cursor } feedFetched { id } }", {}, "BAD_INPUT", "one"),
    ]:
        error = listen(client, query, **variables).last_error()
        assert (error["extensions"]["code"], words in error["message"]) == (code, True), error


def test_refresh_can_be_awaited(loom, listen, reader, other, origin):
    paths = {"/same": 200, "/failing": 500, "/paused": 200}
    same, failing, paused = (reader.add(origin.put(p, rss(), paths[p])) for p in paths)
    reader.update(paused, paused=True)
    others = other.add(f"{origin.url}/paused")
    loom.work()
    everything, one = listen(reader, FETCHED), listen(reader, FETCHED, ids=[same, others])
    other.refresh()
    assert reader.refresh() == 2
    loom.work()
    results = [everything.value() for _ in range(2)]
    assert {feed["id"]: feed["status"] for feed in results} == {same: "OK", failing: "FAILING"}
    assert one.value()["id"] == same
    reader.refresh(same)
    loom.work()
    assert (everything.value()["id"], one.value()["id"]) == (same, same)


def test_attempt_that_commits_behind_a_later_one_is_not_missed(loom, publish, reader):
    with loom.db.read() as tx:
        attempts = live.AttemptReader(tx)
        [row] = tx.rows(select(sync_logs))
        last = tx.value(select(func.max(sync_logs.c.id)))
    for log_id in (last + 2, last + 1):
        with loom.db.write() as tx:
            tx.run(insert(sync_logs).values(row._asdict() | {"id": log_id}))
        with loom.db.read() as tx:
            assert attempts.read(tx, [reader.id]) == [(reader.id, int(publish.feed_id))]
            assert attempts.read(tx, [reader.id]) == []


def test_changes_are_not_missed_across_a_reconnect(listen, publish, reader):
    stream = listen(reader, CHANGED)
    assert stream.value()["articles"] == []
    reader.mark(reader.ids("Old"), read=True)
    page = stream.value()
    assert page["articles"] == [{"title": "Old", "read": True}]
    stream.close()

    publish("One", "Two", "Three")
    stream = listen(reader, CHANGED, after=page["cursor"], first=2)
    pages = [stream.value(), stream.value()]
    assert [page["hasMore"] for page in pages] == [True, False]
    assert {one["title"] for page in pages for one in page["articles"]} == {"One", "Two", "Three"}
    publish("Four")
    assert stream.value()["articles"] == [{"title": "Four", "read": False}]


@pytest.mark.parametrize("kind", ["sqlite"])
def test_event_that_fails_ends_the_stream_rather_than_leave_a_gap(loom, listen, publish, reader):
    loom.configure(max_reply_bytes=1000)
    stream = listen(reader, ARRIVED)
    publish(item("Long", text="word " * 300))
    assert "over 1,000 bytes" in stream.last_error()["message"]


def test_an_article_that_matches_on_its_page_alone_is_sent_once(loom, listen, reader, origin):
    feed_id = reader.add(origin.put("/whole", rss()), fullText=True)
    loom.work()
    stream = listen(reader, ARRIVED, f={"search": "barnacles", "feedIds": [feed_id]})

    def page(_asked):
        assert titles(stream, 1) == ["Early"]  # so the stream has seen both without their pages
        return 200, {}, web_page(f"<p>{PROSE}</p>")

    late, early = item("Late", link=origin.put("/page", page)), item("Early", text="Barnacles")
    origin.put("/whole", rss(late, early))
    loom.work(days=1)
    assert titles(stream, 1) == ["Late"]
    reader.mark(reader.ids("Late"), starred=True)
    origin.put("/whole", rss(item("Last", text="Barnacles")))
    loom.work(days=1)
    assert titles(stream, 1) == ["Last"]
