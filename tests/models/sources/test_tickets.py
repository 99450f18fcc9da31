import pytest

from models.jobs import hosts
from models.sources.queue import claims, leases, tickets
from tests.support.origin import rss


@pytest.fixture
def issue(loom):
    def issue():
        with loom.db.write() as tx:
            tx.lock_name(hosts.QUEUE_LOCK)
            leases.reopen_expired_tickets(tx)
            return tickets.issue(tx, 10, claims.Lanes())

    return issue


@pytest.fixture
def redeem(loom):
    def redeem(held):
        with loom.db.write() as tx:
            tx.lock_name(hosts.QUEUE_LOCK)
            return [lease.id for lease in tickets.redeem(tx, held, leases.new_token())]

    return redeem


def test_a_ticket_works_once(reader, origin, issue, redeem):
    feed_id = reader.add(origin.url)
    [ticket] = issue()
    assert issue() == []
    assert reader.feed(feed_id)["activity"] == "QUEUED"
    assert redeem([ticket, ticket]) == [ticket.source_id]
    assert redeem([ticket]) == []
    assert reader.feed(feed_id)["activity"] == "FETCHING"


def test_a_lost_ticket_is_issued_again_and_then_worth_nothing(reader, origin, clock, issue, redeem):
    reader.add(origin.url)
    [lost] = issue()
    clock.advance(seconds=600)
    [again] = issue()
    assert redeem([lost]) == []
    assert redeem([again]) == [lost.source_id]


def test_a_worker_without_a_broker_takes_over_what_was_sent(loom, reader, origin, issue):
    feed_id = reader.add(origin.put("/feed", rss("One")))
    issue()
    loom.work()
    assert origin.paths == []
    loom.work(seconds=600)
    assert [log["status"] for log in reader.feed(feed_id)["syncLogs"]] == ["SUCCESS"]


def test_a_feed_paused_or_removed_on_the_way_is_not_leased(reader, origin, issue, redeem):
    paused, removed = reader.add(origin.url + "/a"), reader.add(origin.url + "/b")
    held = issue()
    reader.update(paused, paused=True)
    reader.remove(removed)
    assert (len(held), redeem(held)) == (2, [])
    reader.update(paused, paused=False)
    assert len(redeem(issue())) == 1


def test_a_host_has_one_request_at_a_time_however_slow_the_broker(
    loom, reader, origin, clock, issue, redeem
):
    loom.configure(host_spacing_seconds=3)
    for path in "abc":
        reader.add(f"{origin.url}/{path}")
    [first] = issue()
    assert issue() == []
    clock.advance(seconds=60)
    [second] = issue()
    assert redeem([first]) == [first.source_id]
    assert redeem([second]) == []
    clock.advance(seconds=60)
    assert len(redeem(issue())) == 1
