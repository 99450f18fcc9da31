"""Jobs of two users, while workers stop or die and accounts go."""

import json
import sys
from collections import Counter
from datetime import UTC, datetime

import pytest

from fetcher.worker import loop
from fetcher.worker.maintenance import Maintenance
from models.database.tables import jobs
from models.jobs import queue
from tests.support.loom import PASSWORD, Clock, until
from tests.support.origin import item, rss
from tests.support.publishers import PAGE
from tests.support.workers import Held, claim_jobs, running

ADD = "mutation($url: String!) { addWebhook(url: $url) { webhook { id } } }"
GENERATE = "mutation { generateSummary { id } }"
LATEST = "{ latestSummary { status } }"
MODEL = "/v1/chat/completions"
ANSWER = json.dumps({"choices": [{"message": {"content": "Tides."}}]}).encode()
WITH_SHORT_GRACE = """
from cli.main import main
from fetcher.worker import loop
loop.GRACE_SECONDS = 1
main()
"""


@pytest.fixture
def clock():
    """Starts at the real time, which other processes go by."""
    clock = Clock()
    clock.now = datetime.now(UTC)
    return clock


@pytest.fixture
def waiting(loom, reader, other, origin, commands, monkeypatch):
    """Each user has a post and a digest waiting, and their feed's new article a page look-up."""
    loom.configure(og_images=True, llm_url=f"{origin.url}/v1")
    commands.env |= {"FEEDLOOM_OG_IMAGES": "true", "FEEDLOOM_LLM_URL": f"{origin.url}/v1"}
    for user, path in ((reader, "/reader"), (other, "/other")):
        user.add(origin.put("/feed", rss()))
        user(ADD, url=origin.put(path))
    loom.work()
    origin.put(MODEL, ANSWER)
    origin.put("/feed", rss(item("New", link=origin.put("/page", PAGE))))
    reader.refresh()
    with monkeypatch.context() as patch:
        patch.setattr(queue, "ready_owners", lambda *_: {})
        loom.work()
    reader(GENERATE)
    other(GENERATE)
    origin.seen.clear()
    assert left(loom) == 5


def left(loom):
    with loom.db.read() as tx:
        return tx.count(jobs)


def assert_all_done(loom, *users):
    for user in users:
        assert user(LATEST)["status"] == "READY"
        assert user("{ webhooks { lastDeliveredAt } }")[0]["lastDeliveredAt"]
        assert user.articles("imageUrl")[0]["imageUrl"].endswith("/og.png")
    assert left(loom) == 0


def hold_all(origin):
    held = {"/reader": Held(b""), "/other": Held(b""), MODEL: Held(ANSWER), "/page": Held(PAGE)}
    origin.routes |= held
    return lambda: [one.release() for one in held.values()]


def test_after_sigkill_each_job_runs_again_at_once(loom, reader, other, origin, commands, waiting):
    release = hold_all(origin)
    worker = commands.start("worker")
    until(lambda: len(origin.seen) == 5, 60)
    worker.kill()
    worker.wait()
    release()
    loom.clock.now = datetime.now(UTC)
    loom.work()
    assert_all_done(loom, reader, other)
    sent = Counter(one.headers["webhook-id"] for one in origin.seen if "webhook-id" in one.headers)
    assert list(sent.values()) == [2, 2]


def test_after_sigterm_a_hanging_job_is_due_again_at_once(
    loom, reader, other, origin, commands, waiting
):
    held = Held(ANSWER)
    origin.routes |= {"/reader": held, MODEL: held}
    worker = commands.start("worker", program=[sys.executable, "-c", WITH_SHORT_GRACE])
    until(lambda: len(origin.seen) == 5 and left(loom) == 3, 60)
    worker.terminate()
    assert worker.wait(25) == 0
    held.release()
    loom.clock.now = datetime.now(UTC)
    loom.work()
    assert_all_done(loom, reader, other)
    assert Counter(origin.paths) == {"/reader": 2, "/other": 1, MODEL: 4, "/page": 1}


def test_two_workers_run_each_job_once(loom, reader, other, origin, commands, waiting):
    for n in range(15):
        reader(ADD, url=origin.put(f"/hook{n}"))
    workers = [commands.start("worker") for _ in range(2)]
    until(lambda: all("worker_started" in one.log.read_text() for one in workers), 60)
    until(lambda: not left(loom))
    origin.put("/feed", rss(item("Newer", link=origin.put("/newer", PAGE)), *map(str, range(59))))
    reader.refresh()
    until(lambda: len(reader.titles()) == 61 and not left(loom), 60)
    sent = Counter(one.headers["webhook-id"] for one in origin.seen if "webhook-id" in one.headers)
    assert list(sent.values()) == [1] * (2 + 17 * 3)
    assert (origin.paths.count(MODEL), origin.paths.count("/page")) == (2, 1)
    assert not any("level=error" in one.log.read_text() for one in workers)


@pytest.mark.parametrize("is_under_way", [False, True])
def test_a_deleted_accounts_jobs_end_and_harm_nobody(
    loom, reader, other, origin, waiting, caplog, is_under_way
):
    def delete():
        reader("mutation($p: String!) { deleteAccount(password: $p) }", p=PASSWORD)

    if is_under_way:
        release = hold_all(origin)
        with running(loom.db):
            until(lambda: len(origin.seen) == 5)
            delete()
            release()
            until(lambda: not left(loom))
    else:
        delete()
        loom.work()
        assert sorted(origin.paths) == ["/other", "/page", MODEL]
    assert_all_done(loom, other)
    assert "event=bug" not in caplog.text


def test_a_stop_frees_the_key_of_a_job_that_was_cancelled(
    loom, reader, origin, waiting, monkeypatch
):
    monkeypatch.setattr(loop, "GRACE_SECONDS", 0.5)
    held = Held(b"")
    origin.put("/reader", held)
    [hook] = reader("{ webhooks { id } }")
    switch = "mutation($id: ID!, $on: Boolean) { updateWebhook(id: $id, input: {enabled: $on})"
    with running(loom.db):
        held.wait()
        for on in (False, True):
            reader(switch + "{ id } }", id=hook["id"], on=on)
    held.release()
    origin.put("/feed", rss("Newer"))
    reader.refresh()
    loom.work()
    assert origin.paths.count("/reader") == 2


def test_a_backlog_that_is_put_off_keeps_its_order_and_spares_other_users(loom):
    loom.configure(og_images=True, host_spacing_seconds=3)
    backlog = [queue.NewJob("page_image", n, 1, "one.example") for n in range(30)]
    with loom.db.write() as tx:
        queue.add(tx, [*backlog, queue.NewJob("page_image", 99, 2, "one.example")])
    Maintenance(loom.db).spread_backlogs()
    with loom.db.read() as tx:
        due = queue.ready(tx, "page_image", [1, 2], 100)
    assert [one.subject_id for one in due] == [*range(20), 99]
    started = []
    for _ in range(31):
        started += [one.subject_id for one in claim_jobs(loom.db)]
        loom.clock.advance(seconds=40)
    assert [n for n in started if n != 99] == list(range(30))
