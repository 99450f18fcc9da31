"""A worker beside the test, and ways to catch it in the middle of a fetch."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import datetime

from fetcher.worker.job_runner import JobRunner
from fetcher.worker.loop import Worker
from fetcher.worker.maintenance import Maintenance
from models.jobs import hosts
from models.sources.queue import claims, leases
from models.system.tallies import Tallies
from models.workflows.following import opml


@contextmanager
def running(db, prune_first=True):
    """Raises, at the end, whatever killed the worker."""
    if prune_first:  # or the worker's own pruning locks rows, which its first claim passes over
        Maintenance(db).prune_if_due()
    worker = Worker(db)
    with ThreadPoolExecutor(1, "worker") as thread:
        run = thread.submit(worker.run)
        try:
            yield worker
        finally:
            worker.stop()
            run.result(60)


class Held:
    """A route that keeps its requests waiting until it is released."""

    def __init__(self, body):
        self.body, self._arrived, self._released = body, threading.Event(), threading.Event()

    def __call__(self, handler):
        self._arrived.set()
        while not (self._released.wait(0.02) or handler.server.closing.is_set()):
            pass
        return 200, {}, self.body

    def wait(self):
        assert self._arrived.wait(60), "no request came"

    def release(self):
        self._released.set()


def import_urls(db, user_id, urls):
    outlines = "".join(f'<outline xmlUrl="{url}"/>' for url in urls)
    done = opml.import_feeds(db, user_id, f"<opml><body>{outlines}</body></opml>")
    assert not done.rejected


def claim(db, room=1, lanes=None):
    """Take leases as a worker does, and fetch nothing. Left alone, that is a worker that died."""
    with db.write() as tx:
        tx.lock_name(hosts.QUEUE_LOCK)
        return claims.claim(
            tx, room, lanes or claims.Lanes(), tx.now, leases.new_token(), leases.grant
        )


def claim_jobs(db):
    """Like `claim`, for jobs."""
    with db.write() as tx:
        tx.lock_name(hosts.QUEUE_LOCK)
        return list(
            JobRunner(db, Tallies(db, saves_itself=False)).claim(tx, leases.new_token()).values()
        )


def minutes_to_next(feed, clock):
    due = feed["nextFetchAt"]
    return due and (datetime.fromisoformat(due) - clock.now).total_seconds() / 60
