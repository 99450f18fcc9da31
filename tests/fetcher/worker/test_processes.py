"""Real worker processes, and real signals."""

import signal
import threading
from collections import Counter

import pytest

from models.database import system_clock
from tests.support import databases
from tests.support.loom import until
from tests.support.origin import rss
from tests.support.processes import stop_cleanly
from tests.support.publishers import Publishers
from tests.support.workers import Held, import_urls, running

SOURCES = 250


@pytest.fixture
def clock():
    return system_clock


@pytest.mark.usefixtures("either_settings")
@pytest.mark.parametrize(("kind", "stop"), [("sqlite", "SIGHUP"), (databases.KINDS[-1], "SIGTERM")])
def test_a_stop_lets_the_fetch_finish_and_exits_cleanly(reader, origin, commands, stop):
    held = Held(rss("One"))
    reader.add(origin.put("/feed", held))
    worker = commands.start("worker")
    held.wait()
    worker.send_signal(signal.Signals[stop])
    held.release()
    assert worker.wait(25) == 0
    assert reader.titles() == ["One"]
    assert "level=info event=attempt source=1" in worker.log.read_text()


@pytest.mark.usefixtures("either_settings")
def test_after_sigkill_the_next_worker_takes_over_and_nothing_is_held_against_the_feed(
    loom, admin, reader, origin, commands
):
    held = Held(rss("One"))
    feed_id = reader.add(origin.put("/feed", held))
    worker = commands.start("worker", FEEDLOOM_FETCH_TIMEOUT_SECONDS="300")
    held.wait()
    worker.kill()
    worker.wait()
    held.release()
    with running(loom.db):
        until(reader.titles)
    logs = reader.feed(feed_id)["syncLogs"]
    assert [(log["status"], log["articlesAdded"]) for log in logs] == [("SUCCESS", 1)]


class Publisher:
    """Answers only as many requests as it has been allowed to, so that work is left for each
    victim, and keeps one of each victim's waiting, so that every kill strands a lease.

    The victims use the origin as their proxy, which is how their requests are told apart.
    """

    def __init__(self):
        self.changed = threading.Condition()
        self.in_flight, self.overlaps = {}, []
        self.allowed = self.answered = self.kills = 0
        self.is_holding_one = False

    def __call__(self, handler):
        number = int(handler.path.rpartition("/")[2])
        is_victims = handler.path.startswith("http")
        with self.changed:
            if number in self.in_flight:
                self.overlaps.append(number)
            self.in_flight[number], kills = is_victims, self.kills
            is_held = is_victims and not self.is_holding_one
            self.is_holding_one |= is_held
            while True:
                if (is_victims and self.kills > kills) or handler.server.closing.is_set():
                    return None
                if not is_held and self.answered < self.allowed:
                    break
                self.changed.wait(1)
            self.answered += 1
            self.in_flight.pop(number, None)
        return 200, {}, rss(f"{number} a", f"{number} b")

    def allow(self, count):
        with self.changed:
            self.allowed += count
            self.changed.notify_all()

    def kill(self, victim):
        with self.changed:
            victim.kill()
            victim.wait()
            self.kills += 1
            self.in_flight = {n: theirs for n, theirs in self.in_flight.items() if not theirs}
            self.changed.notify_all()


@pytest.mark.parametrize("kind", databases.KINDS[1:])
def test_two_workers_one_killed_repeatedly_store_every_article_once(
    loom, admin, reader, origin, commands
):
    publisher = Publisher()
    wanted = [origin.put(f"/{n}", publisher) for n in range(SOURCES)]
    origin.routes |= dict.fromkeys(wanted, publisher)
    import_urls(loom.db, reader.id, wanted)
    commands.env |= {"FEEDLOOM_FETCH_TIMEOUT_SECONDS": "300"}

    survivor = commands.start("worker")
    for _ in range(4):
        publisher.is_holding_one = False
        victim = commands.start("worker", FEEDLOOM_PROXY_URL=origin.url)
        until(lambda: publisher.is_holding_one, 60)
        publisher.allow(50)
        until(lambda: publisher.answered > publisher.allowed - 20, 60)
        publisher.kill(victim)
    publisher.allow(10 * SOURCES)
    until(lambda: publisher.answered >= SOURCES, 120)
    until(lambda: admin("{ sources(status: OK) { totalCount } }")["totalCount"] == SOURCES, 120)
    survivor.terminate()
    assert survivor.wait(25) == 0

    assert publisher.overlaps == []
    assert len(origin.seen) >= SOURCES + 4
    assert Counter(reader.titles()) == Counter(f"{n} {x}" for n in range(SOURCES) for x in "ab")
    assert reader("{ me { unreadCount } }")["unreadCount"] == 2 * SOURCES
    stats = admin("{ fetcherStats { fetchesLastHour failuresLastHour } }")
    assert stats["fetchesLastHour"] - stats["failuresLastHour"] == SOURCES
    assert "event=bug" not in survivor.log.read_text()


@pytest.mark.usefixtures("shipped")
def test_with_the_shipped_settings_two_workers_take_over_politely_from_a_killed_one(
    loom, reader, make_origin, commands
):
    publishers = Publishers(make_origin, hosts=12, feeds_each=2)
    held = publishers.hold(3)
    import_urls(loom.db, reader.id, publishers.urls)
    victim = commands.start("worker")
    for one in held:
        one.wait()
    victim.kill()
    victim.wait()
    for one in held:
        one.release()
    survivors = [commands.start("worker") for _ in range(2)]
    until(lambda: publishers.have_reached(reader), 120)
    stop_cleanly(survivors)
    assert Counter(reader.titles()) == publishers.titles
    assert {log["status"] for feed in reader.feeds() for log in feed["syncLogs"]} == {"SUCCESS"}
    publishers.assert_polite()
