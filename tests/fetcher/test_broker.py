"""Worker processes on a real Redis, and on moto's SQS."""

import sys
import threading
from collections import Counter

import pytest
import trustme
from kombu.exceptions import OperationalError

from fetcher.broker.channel import QUEUE, TASK, celery_app
from fetcher.broker.scheduler import MOST_OUTSTANDING, Scheduler
from models.base.settings import Settings
from models.database import system_clock
from tests.support import databases
from tests.support.loom import Clock, until
from tests.support.origin import rss
from tests.support.processes import free_port, is_listening, stop_cleanly
from tests.support.programs import program
from tests.support.publishers import Publishers
from tests.support.workers import import_urls

pytestmark = pytest.mark.parametrize("kind", databases.KINDS[-1:])


@pytest.fixture
def clock():
    return system_clock


@pytest.fixture
def port():
    return free_port()


@pytest.fixture
def start_redis(commands, port):
    """It keeps nothing on disk, so a restart loses every message."""
    commands.env["FEEDLOOM_BROKER_URL"] = f"redis://127.0.0.1:{port}"

    def start():
        options = ["--bind", "127.0.0.1", "--port", str(port), "--save", ""]
        server = commands.start(*options, program=[program("redis-server")])
        until(lambda: is_listening(port))
        return server

    return start


class Gate:
    """Answers only as many requests as it has been allowed to."""

    def __init__(self):
        self.passes = threading.Semaphore(0)

    def __call__(self, handler):
        while not (self.passes.acquire(timeout=0.1) or handler.server.closing.is_set()):
            pass
        return 200, {}, rss(handler.path)


def follow(loom, reader, origin, count, route=lambda handler: (200, {}, rss(handler.path))):
    paths = [f"/{n}" for n in range(count)]
    import_urls(loom.db, reader.id, [origin.put(path, route) for path in paths])
    return Counter(paths)


def unread(reader):
    return reader("{ me { unreadCount } }")["unreadCount"]


def test_nothing_is_lost_or_doubled_when_redis_and_a_fetcher_are_killed(
    loom, reader, origin, commands, start_redis
):
    gate, redis = Gate(), start_redis()
    published = follow(loom, reader, origin, 120, gate)
    commands.env["FEEDLOOM_LEASE_SECONDS"] = "4"
    scheduler = commands.start("worker", "--role", "scheduler")
    victim, survivor = (commands.start("worker", "--role", "fetcher") for _ in range(2))
    until(lambda: len(origin.seen) == 8, 60)  # both have all their threads waiting
    gate.passes.release(30)
    until(lambda: unread(reader) == 30 and len(origin.seen) == 38)
    for process in (redis, victim):
        process.kill()
        process.wait()
    until(lambda: "event=broker_error" in scheduler.log.read_text())
    start_redis()
    gate.passes.release(1000)
    until(lambda: unread(reader) >= 120, 90)
    for process in (scheduler, survivor):
        process.terminate()
    for process in (scheduler, survivor):
        assert process.wait(25) == 0
        assert "event=bug" not in process.log.read_text()
    assert Counter(reader.titles()) == published
    assert len(origin.seen) == 120 + 4


@pytest.mark.usefixtures("shipped")
def test_with_the_shipped_settings_hosts_stay_spaced_when_redis_and_a_fetcher_are_killed(
    loom, reader, make_origin, commands, start_redis
):
    publishers, redis = Publishers(make_origin, hosts=12, feeds_each=2), start_redis()
    held = publishers.hold(3)
    import_urls(loom.db, reader.id, publishers.urls)
    commands.env |= {"FEEDLOOM_LEASE_SECONDS": "4", "FEEDLOOM_FETCH_TIMEOUT_SECONDS": "6"}
    victim = commands.start("worker", "--role", "fetcher")
    until(lambda: "worker_started" in victim.log.read_text(), 60)
    survivors = [commands.start("worker", "--role", "scheduler")]
    for one in held:
        one.wait()
    for process in (redis, victim):
        process.kill()
        process.wait()
    for one in held:
        one.release()
    start_redis()
    survivors += [commands.start("worker", "--role", "fetcher") for _ in range(2)]
    until(lambda: publishers.have_reached(reader), 120)
    stop_cleanly(survivors)
    assert Counter(reader.titles()) == publishers.titles
    publishers.assert_polite()


@pytest.mark.usefixtures("either_settings")
def test_a_doubled_or_foreign_message_fetches_nothing(
    loom, reader, origin, make_origin, commands, start_redis
):
    start_redis()
    loom.configure(broker_url=commands.env["FEEDLOOM_BROKER_URL"])
    publishers = Publishers(make_origin, hosts=10)
    import_urls(loom.db, reader.id, publishers.urls)
    app = celery_app(loom.db.settings)
    with app.connection() as broker:
        app.send_task(TASK, ("not", "a ticket"), connection=broker)
        app.send_task(TASK, (1, 2), connection=broker)
        assert Scheduler(loom.db, app).hand_out(broker) == 10
        client = broker.default_channel.client
        client.lpush(QUEUE, *client.lrange(QUEUE, 0, -1))
    commands.start("worker")
    reader.add(origin.put("/last", rss("Last")))  # its message is behind all the others
    until(lambda: unread(reader) == 11, 60)
    assert (publishers.feed_paths, origin.paths) == (publishers.titles, ["/last"])


@pytest.mark.parametrize("clock", [Clock()])
def test_at_most_a_thousand_are_outstanding(loom, reader, origin, commands, start_redis, clock):
    start_redis()
    loom.configure(broker_url=commands.env["FEEDLOOM_BROKER_URL"])
    follow(loom, reader, origin, MOST_OUTSTANDING + 150)
    app = celery_app(loom.db.settings)
    scheduler = Scheduler(loom.db, app)
    with app.connection() as broker:
        client = broker.default_channel.client
        assert sum(iter(lambda: scheduler.hand_out(broker), 0)) == client.llen(QUEUE) == 1000
        clock.advance(hours=1)  # the tickets have run out, but their messages still wait
        assert scheduler.hand_out(broker) == 0
        client.ltrim(QUEUE, 0, 959)
        assert scheduler.hand_out(broker) == 40


@pytest.mark.usefixtures("either_settings")
def test_sqs(loom, reader, make_origin, commands, port):
    commands.start(
        "-H", "127.0.0.1", "-p", str(port), program=[sys.executable, "-m", "moto.server"]
    )
    publishers = Publishers(make_origin, hosts=15)
    import_urls(loom.db, reader.id, publishers.urls)
    until(lambda: is_listening(port), 60)
    worker = commands.start(
        "worker",
        FEEDLOOM_BROKER_URL=f"sqs://key:hunter2@127.0.0.1:{port}",
        AWS_DEFAULT_REGION="eu-west-1",
        AWS_EC2_METADATA_DISABLED="true",
        NO_PROXY="127.0.0.1",
    )
    until(lambda: unread(reader) == 15, 60)
    worker.terminate()
    assert worker.wait(25) == 0
    assert publishers.feed_paths == Counter(reader.titles()) == publishers.titles
    assert "hunter2" not in worker.log.read_text()


def test_a_role_needs_a_broker(commands):
    done = commands.run("worker", "--role", "fetcher", check=False)
    assert (done.returncode, "FEEDLOOM_BROKER_URL" in done.stderr) == (1, True)


def test_the_certificate_of_redis_is_checked(commands, port, tmp_path):
    authority, pem, trusted = trustme.CA(), tmp_path / "server.pem", tmp_path / "authority.pem"
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(pem)
    authority.cert_pem.write_to_path(trusted)
    options = f"--bind 127.0.0.1 127.0.0.2 --port 0 --tls-port {port} --tls-auth-clients no"
    options += f" --tls-cert-file {pem} --tls-key-file {pem}"
    commands.start(*options.split(), program=[program("redis-server")])
    until(lambda: is_listening(port))

    def connect(host, options=""):
        app = celery_app(Settings(broker_url=f"rediss://{host}:{port}/0{options}"))
        with app.connection_for_write() as connection:
            return connection.ensure_connection(max_retries=0).connected

    assert connect("127.0.0.1", f"?ssl_ca_certs={trusted}")
    assert connect("127.0.0.1", "?ssl_cert_reqs=none")
    for refused in (["127.0.0.1"], ["127.0.0.2", f"?ssl_ca_certs={trusted}"]):
        with pytest.raises(OperationalError, match="CERTIFICATE_VERIFY_FAILED"):
            connect(*refused)
