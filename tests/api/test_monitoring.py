import pytest
from prometheus_client.parser import text_string_to_metric_families

from models.sources import health
from models.system import tallies
from tests.support import outages
from tests.support.loom import until
from tests.support.origin import rss
from tests.support.workers import claim, running

FIGURES = {
    "workers": ("workers", 1),
    "sources": ("sources", 6),
    "queued": ("sources_queued", 2),
    "fetching": ("sources_fetching", 1),
    "stuck": ("sources_stuck", 0),
    "stale": ("sources_stale", 1),
    "failing": ("sources_failing", 1),
    "broken": ("sources_broken", 1),
    "lagSeconds": ("queue_lag_seconds", 180),
    "fetchesLastHour": ("fetches_last_hour", 3),
    "failuresLastHour": ("failures_last_hour", 2),
}
STATS = f"{{ fetcherStats {{ healthy problems {' '.join(FIGURES)} }} }}"


def get(loom, path, user=None):
    headers = {"Authorization": f"Bearer {user.token}"} if user else {}
    return loom.app.test_client().get(path, headers=headers)


def beat(loom):
    with loom.db.write() as tx:
        health.beat(tx, 1)


def problems(loom):
    reply = get(loom, "/healthz")
    assert reply.status_code == 200
    assert reply.json["status"] == ("degraded" if reply.json["problems"] else "ok")
    return [" ".join(problem.split()[:2]) for problem in reply.json["problems"]]


def test_stats_and_metrics_give_the_same_figures(loom, clock, admin, reader, origin):
    reader.add(origin.put("/ok", rss()))
    reader.add(origin.put("/failing", status=500))
    reader.add(origin.put("/broken", status=404), intervalMinutes=1)
    loom.work()
    for n in range(3):
        reader.add(f"{origin.url}/{n}")
    claim(loom.db)
    clock.advance(minutes=3)
    beat(loom)

    expected = {field: value for field, (_, value) in FIGURES.items()}
    assert admin(STATS) == {"healthy": True, "problems": [], **expected}
    reply = get(loom, "/metrics", admin)
    assert reply.content_type.startswith("text/plain")
    families = text_string_to_metric_families(reply.text)
    found = {one.name: one.samples[0].value for one in families if one.type == "gauge"}
    gauges = [("healthy", 1), ("outage", 0), *FIGURES.values()]
    assert found == {f"feedloom_{name}": value for name, value in gauges}
    assert origin.host not in reply.text

    clock.advance(hours=1)
    later = admin(STATS)
    assert (later["healthy"], later["stuck"], later["fetchesLastHour"]) == (False, 1, 0)


def test_counters_add_up_over_workers_and_outlast_them(loom, admin, reader, origin):
    def figures():
        families = text_string_to_metric_families(get(loom, "/metrics", admin).text)
        return {
            " ".join([one.name.removeprefix("feedloom_"), *one.labels.values()]): one.value
            for family in families
            for one in family.samples
        }

    assert figures()["attempts_total failed"] == 0
    reader.add(origin.put("/ok", rss("One", "Two")))
    reader.add(origin.put("/failing", status=500))
    reader("mutation($u: String!) { discover(url: $u) { id } }", u=f"{origin.url}/ok")
    loom.work()
    loom.work(hours=1)
    expected = {
        "attempts_total success": 1,
        "attempts_total skipped": 1,
        "attempts_total failed": 2,
        "articles_total": 2,
        "jobs_total discovery success": 1,
        "fetch_duration_seconds_count": 4,
        "fetch_duration_seconds_bucket 30.0": 4,
        "request_duration_seconds_count graphql": 3,
        "request_duration_seconds_bucket +Inf graphql": 3,
    }
    assert figures()["request_duration_seconds_sum graphql"] > 0
    loom.configure()
    found = figures()
    assert {name: found.get(name) for name in expected} == expected


def test_counts_wait_out_an_outage(loom):
    counts = tallies.Tallies(loom.db, saves_itself=False)
    counts.observe("wait", seconds=0.1)
    with outages.unreachable(loom.db):
        counts.save()
    counts.observe("wait", seconds=0.11)
    counts.save()
    expected = {("wait", "0.1"): 1, ("wait", "0.25"): 1, ("wait", tallies.SUM): 210_000}
    assert tallies.totals(loom.db) == expected


def test_only_admins_see_the_figures(loom, reader):
    assert [get(loom, "/metrics", user).status_code for user in (None, reader)] == [401, 403]
    assert reader.error(STATS).code == "FORBIDDEN"


def test_workers_trouble_is_reported_with_a_200(loom, clock, reader, origin):
    for path in ("/a", "/b"):
        reader.add(origin.put(path, rss()))
    beat(loom)
    claim(loom.db)
    assert problems(loom) == []
    clock.advance(minutes=1)
    assert problems(loom) == ["No worker"]
    clock.advance(minutes=10)
    assert problems(loom) == ["No worker", "Stuck leases:"]
    clock.advance(minutes=5)
    assert problems(loom) == ["No worker", "Stuck leases:", "Backlog: 1"]
    with running(loom.db):
        until(lambda: problems(loom) == [])
    assert problems(loom) == ["No worker"]


def test_503_lasts_as_long_as_the_database_is_unreachable(loom):
    with outages.unreachable(loom.db):
        reply = get(loom, "/healthz")
    assert (reply.status_code, reply.json["problems"]) == (503, ["The database is unreachable."])
    assert get(loom, "/healthz").status_code == 200


@pytest.mark.parametrize("kind", ["sqlite"])
def test_health_check_is_never_rate_limited(loom):
    loom.configure(rate_limits=True)
    assert {get(loom, "/healthz").status_code for _ in range(70)} == {200}
