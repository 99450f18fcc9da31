"""The queue's own rules, with kinds of job that are made up here."""

from dataclasses import replace

import pytest

from fetcher import jobs
from fetcher.http.messages import Request
from fetcher.jobs.kind import Kind
from models.database.tables import jobs as job_table
from models.jobs import queue
from models.jobs.queue import NewJob
from models.workflows import pruning
from tests.support.workers import claim_jobs


@pytest.fixture
def add(loom, origin, monkeypatch):
    """A job requests the path that is named after its kind, owner and subject."""

    def run(db, job):
        assert job.subject_id != 13
        yield Request(f"{origin.url}/{job.kind}{job.owner_id}.{job.subject_id}", {}, 5, 100)

    kind = Kind(run, max_tries=2, backoff=lambda *_: 0, asks_publishers=False, at_once=1)
    monkeypatch.setitem(jobs.KINDS, "a", kind)
    monkeypatch.setitem(jobs.KINDS, "b", replace(kind, at_once=3, per_user=2))

    def add(kind, owner, *subjects, key=None, **more):
        new = [NewJob(kind, n, owner, key or f"{kind} {owner} {n}", **more) for n in subjects]
        with loom.db.write() as tx:
            queue.add(tx, new)

    return add


def waiting(loom):
    with loom.db.read() as tx:
        return tx.count(job_table)


def test_users_take_turns_and_an_awaited_job_goes_first(loom, origin, add):
    add("a", 1, 1, 2, 3)
    loom.clock.advance(minutes=1)
    add("a", 2, 1, 2)
    add("a", 2, 9, priority=queue.AWAITED)
    loom.work()
    assert origin.paths == ["/a2.9", "/a1.1", "/a2.1", "/a1.2", "/a2.2", "/a1.3"]


def test_each_kind_and_user_has_its_own_room(loom, add):
    add("a", 1, 1, 2)
    add("b", 1, 1, 2, 3, 4)
    add("b", 2, 1, 2, key="one key")
    claimed = sorted((job.kind, job.owner_id, job.subject_id) for job in claim_jobs(loom.db))
    assert claimed == [("a", 1, 1), ("b", 1, 1), ("b", 1, 2), ("b", 2, 1)]
    assert {job.owner_id for job in claim_jobs(loom.db)} == {1}  # another worker respects the key


def test_a_job_with_a_bug_is_reported_and_runs_out_of_tries(loom, add, caplog):
    add("a", 1, 13)
    for _ in range(3):
        loom.work(hours=1)
    assert (caplog.text.count("event=bug"), waiting(loom)) == (2, 0)


def test_jobs_expire_but_not_because_the_server_was_off(loom, add):
    pruning.prune(loom.db)
    add("unknown", 1, 1)
    add("unknown", 1, 2, priority=queue.AWAITED)
    left = []
    for days in (30, 1):
        loom.clock.advance(days=days)
        pruning.prune(loom.db)
        left.append(waiting(loom))
    assert left == [2, 1]
