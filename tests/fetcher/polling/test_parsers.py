"""Feeds that are parsed in other processes."""

import logging
import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from fetcher import children
from fetcher.children import FEEDS, PAGES, Died
from fetcher.polling import parsers
from tests.support.loom import until
from tests.support.origin import item, rss

pytestmark = pytest.mark.parametrize("kind", ["sqlite"])
WHOLE = "title content description html categories publishedAt"


def process_of(_body):
    return os.getpid()


def grumble(text):
    logging.getLogger("fetcher.parsing").warning("about %s", text)
    logging.getLogger("library").warning("a secret")
    raise KeyError(text)


def wait_for(path):
    path.with_name("began").touch()
    while not path.exists():
        time.sleep(0.01)
    return os.getpid()


class Fussy(Exception):
    """It can be pickled, but not unpickled."""

    def __init__(self, what, why):
        super().__init__(what)


def fuss():
    logging.getLogger("fetcher").warning("x" * 200_000)
    raise Fussy("tides", "moon")


def test_another_process_gives_the_same_articles_and_errors(
    loom, reader, other, origin, monkeypatch
):
    feed = rss(item("Tide", guid="1", text="High &lt;b&gt;water&lt;/b&gt; at Rødby"), "Ebb")
    bodies = {"feed": feed, "cut": feed[:-60], "page": b"<html><body>Hello</body></html>"}
    loom.configure(parsers=1)
    seen = []
    for user in (reader, other):
        ids = [user.add(origin.put(f"/{user.id}/{name}", body)) for name, body in bodies.items()]
        loom.work()
        seen.append((user.articles(WHOLE), [user.feed(id_)["error"] for id_ in ids]))
        monkeypatch.setattr(parsers, "BURST_BYTES", 1)
        monkeypatch.setattr(parsers, "parsing_turn", None)  # which this process would need
    assert seen[0] == seen[1]
    assert len(seen[0][0]) == 2
    assert [error and error["code"] for error in seen[0][1]] == [None, "NOT_A_FEED", "NOT_A_FEED"]


def test_a_feed_that_ends_its_parser_fails_alone_and_is_tried_again(
    loom, reader, origin, monkeypatch
):
    loom.configure(parsers=1)
    monkeypatch.setattr(parsers, "BURST_BYTES", 1)
    with monkeypatch.context() as patch:
        patch.setattr(children, "FEEDS", replace(FEEDS, cpu_seconds=0.001))
        feed_id = reader.add(origin.put("/feed", rss(*map(str, range(300)))))
        loom.work()
    assert "too much time or memory" in reader.feed(feed_id)["error"]["message"]
    loom.clock.advance(hours=1)
    loom.work()
    assert reader.feed(feed_id)["unreadCount"] == 300


def test_processes_start_only_for_much_work_and_none_outlives_a_huge_feed(kind):
    pool, here = parsers.Parsers(2), os.getpid()
    assert pool.run(process_of, b"small") == here
    first = pool.run(process_of, bytes(parsers.BURST_BYTES * 2))
    assert pool.run(process_of, bytes(parsers.HUGE_BYTES + 1)) == first != here
    with pytest.raises(ProcessLookupError):
        os.kill(first, 0)
    assert parsers.Parsers(0).run(process_of, bytes(parsers.BURST_BYTES * 2)) == here


def test_a_child_passes_on_our_log_and_errors_and_is_replaced_when_it_dies(kind, caplog, capfd):
    with pytest.raises(Died):
        children.call(FEEDS, "os:_exit", 1)
    with pytest.raises(KeyError, match="tides") as caught:
        children.call(FEEDS, f"{__name__}:grumble", "tides")
    children.close(FEEDS)
    assert "in grumble" in caught.value.__notes__[0]
    assert caplog.messages == ["about tides"]
    assert "secret" not in capfd.readouterr().err


def test_a_reply_that_cannot_be_read_spoils_no_later_one(kind):
    assert children.call(FEEDS, "builtins:len", "ebb") == 3
    with pytest.raises(TypeError):
        children.call(FEEDS, f"{__name__}:fuss")
    assert children.call(FEEDS, "builtins:len", "tides") == 5
    children.close(FEEDS)


def test_a_child_finishes_its_call_when_a_host_stops_every_process(kind):
    assert children.call(FEEDS, "signal:raise_signal", signal.SIGTERM) is None
    children.close(FEEDS)


def test_a_child_that_ends_while_idle_is_reaped_and_a_live_one_is_kept(kind):
    pid = children.call(FEEDS, "os:getpid")
    children.reap()
    assert children.call(FEEDS, "os:getpid") == pid
    os.kill(pid, signal.SIGALRM)  # as its timer would
    os.waitid(os.P_PID, pid, os.WEXITED | os.WNOWAIT)
    children.reap()
    with pytest.raises(ProcessLookupError):
        os.kill(pid, 0)


def test_a_full_lane_holds_up_only_its_own_work(kind, tmp_path):
    with ThreadPoolExecutor(3) as threads:
        first = threads.submit(children.call, PAGES, f"{__name__}:wait_for", tmp_path / "go")
        try:
            until((tmp_path / "began").exists)
            second = threads.submit(children.call, PAGES, "os:getpid")
            feed = threads.submit(children.call, FEEDS, "os:getpid").result(timeout=30)
            assert not second.done()
        finally:
            (tmp_path / "go").touch()
    assert first.result() == second.result() != feed
    children.close(FEEDS)
    children.close(PAGES)
