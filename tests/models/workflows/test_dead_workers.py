"""The clock stands still unless it is moved, so no lease here runs out by itself."""

from contextlib import ExitStack, closing

import pytest

from fetcher.worker.job_runner import JobRunner
from models.base.errors import Conflict
from models.database import Database, presence
from models.database.tables import global_settings, jobs, sources, workers
from models.database.tables.source import QueueState
from models.jobs import hosts, queue
from models.sources import health
from models.sources.queue import claims, leases
from models.system.tallies import Tallies
from models.workflows import pruning
from models.workflows.dead_workers import Lookout
from tests.support import databases
from tests.support.loom import until
from tests.support.origin import rss

on_postgres = pytest.mark.parametrize("kind", databases.KINDS[1:])


class Holder(ExitStack):
    """A worker with its own connections, which takes what is due. Closing it is its death."""

    def __init__(self, loom, is_local=True):
        super().__init__()
        self.id = leases.new_worker_id()
        self.db = self.enter_context(closing(Database(loom.db.settings, loom.clock)))
        if is_local:
            self.enter_context(presence.holding_lock(self.db, self.id))
        self.jobs = JobRunner(self.db, Tallies(self.db, saves_itself=False))
        token = leases.tokens_of(self.id)[-1]
        with self.db.write() as tx:
            tx.lock_name(hosts.QUEUE_LOCK)
            claims.claim(tx, 1, claims.Lanes(), tx.now, token, leases.grant)
            self.jobs.started(self.jobs.claim(tx, token))
        self.beat()

    def beat(self):
        with self.db.write() as tx:
            self.jobs.renew(tx)
            health.beat(tx, self.id)
            self.session = presence.own_session(tx)

    def lose_connections(self, loom):
        self.db.close()
        with loom.db.read() as tx:
            until(lambda: not presence.has_session(tx, self.session))


@pytest.fixture
def work(loom, reader, origin, elsewhere):
    """A feed is due, and a webhook's post."""
    loom.configure(host_spacing_seconds=3)
    reader.add(origin.put("/feed", rss("One")))
    add = "mutation($url: String!) { addWebhook(url: $url) { webhook { id } } }"
    hook = reader(add, url=elsewhere.put("/hook"))["webhook"]
    reader("mutation($id: ID!) { testWebhook(id: $id) { id } }", id=hook["id"])


def held(loom):
    """How many sources and jobs are under a lease that is in force."""
    with loom.db.read() as tx:
        leased = (sources.c.place == QueueState.LEASED, sources.c.lease_expires_at > tx.now)
        return tx.count(sources, *leased), tx.count(jobs, jobs.c.due_at > tx.now)


def watch(loom, seconds, lookout=None):
    lookout = lookout or Lookout(loom.db)
    for _ in range(seconds // 2):
        loom.clock.advance(seconds=2)
        lookout.release_the_dead()
    return held(loom)


@pytest.mark.usefixtures("work")
def test_a_slow_worker_keeps_its_feed_job_and_hosts_and_a_dead_one_does_not(
    loom, reader, origin, elsewhere
):
    with Holder(loom) as holder:
        loom.work(seconds=590)
        assert (held(loom), origin.paths, elsewhere.paths) == ((1, 1), [], [])
        with holder.db.write() as tx:  # as for a redirect
            tx.lock_name(hosts.QUEUE_LOCK)
            hosts.take(tx, [origin.host], holder.id)
    loom.work()
    assert origin.paths == []
    loom.work(seconds=3)
    assert (reader.titles(), elsewhere.paths) == (["One"], ["/hook"])
    assert presence.holds_lock(loom.db, holder.id) is None
    with loom.db.read() as tx:
        assert tx.count(workers) == 0


def test_only_the_dead_worker_loses_its_leases(loom, reader, origin):
    for path in ("/a", "/b"):
        reader.add(origin.put(path, rss(path)))
    with Holder(loom) as survivor:
        Holder(loom).close()
        loom.work()
        assert (held(loom), len(reader.titles())) == ((1, 0), 1)
    presence.remove_lock(loom.db, survivor.id)


def test_a_dead_workers_pruning_passes_on(loom):
    def note_lease():
        with loom.db.read() as tx:
            leases_seen.extend(tx.rows(global_settings.select()))
        return False

    leases_seen = []
    with Holder(loom) as holder, pytest.MonkeyPatch.context() as patch:
        patch.setattr(pruning, "_steps", lambda *_: [0])
        pruning.prune(loom.db, worker_id=holder.id, keep_going=note_lease)
        with loom.db.write() as tx:  # as it was in the middle
            tx.run(global_settings.update().values(leases_seen[0]._asdict()))
        watch(loom, 2)
        with pytest.raises(Conflict):
            pruning.prune(loom.db)
    watch(loom, 2)
    assert pruning.prune(loom.db) == 0


@pytest.mark.usefixtures("work")
def test_a_live_worker_keeps_a_job_and_its_key_for_longer_than_one_lease(loom):
    with Holder(loom, is_local=False) as holder:
        for _ in range(4):
            loom.clock.advance(seconds=50)
            holder.beat()
        assert watch(loom, 2) == (1, 1)
        with loom.db.read() as tx:
            assert hosts.busy(tx, tx.column(jobs.select().with_only_columns(jobs.c.key)))


def test_a_silent_worker_loses_even_a_job_with_a_long_lease(loom, reader):
    with loom.db.write() as tx:
        queue.add(tx, [queue.NewJob("picture", 1, reader.id, "a.test")])
    with Holder(loom, is_local=False):
        loom.clock.advance(seconds=596)
        assert (watch(loom, 2), watch(loom, 2)) == ((0, 1), (0, 0))


@on_postgres
@pytest.mark.usefixtures("work")
def test_a_worker_elsewhere_is_dead_when_its_session_ends_and_no_heartbeat_follows(loom):
    lookout = Lookout(loom.db)
    with Holder(loom, is_local=False) as holder:
        assert watch(loom, 30, lookout) == (1, 1)
        for _ in range(2):
            holder.lose_connections(loom)
            assert watch(loom, 16, lookout) == (1, 1)
            holder.beat()
        holder.lose_connections(loom)
        watch(loom, 2, lookout)
        loom.clock.advance(seconds=20)  # in which the database may have been down for both
        assert watch(loom, 20, lookout) == (1, 1)
        assert watch(loom, 2, lookout) == (0, 0)


@on_postgres
@pytest.mark.usefixtures("work")
def test_a_worker_that_holds_its_lock_is_alive_without_a_session(loom):
    with Holder(loom) as holder:
        holder.lose_connections(loom)
        assert watch(loom, 40) == (1, 1)
    assert watch(loom, 2) == (0, 0)
