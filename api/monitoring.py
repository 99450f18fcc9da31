"""/healthz and /metrics."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass

from flask import Blueprint, Response, jsonify
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, Metric, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from api import credentials
from models.base import telemetry
from models.base.database_errors import OUTAGES
from models.base.errors import Forbidden, Unauthenticated
from models.database import Database
from models.sources import health

GAUGES = {
    "workers": ("workers", "Workers heard from in the last minute."),
    "sources": ("sources", "Sources that someone follows."),
    "queued": ("sources_queued", "Sources that are due and not being fetched."),
    "fetching": ("sources_fetching", "Sources being fetched."),
    "stuck": ("sources_stuck", "Sources whose lease has run out."),
    "stale": ("sources_stale", "Sources with no success for over twice their interval."),
    "failing": ("sources_failing", "Sources that are being retried with backoff."),
    "broken": ("sources_broken", "Sources that have left the rotation."),
    "lag_seconds": ("queue_lag_seconds", "How long the stalest queued source has waited."),
    "outage": ("outage", "1 while nearly every fetch fails."),
    "fetches_last_hour": ("fetches_last_hour", "Attempts in the last hour."),
    "failures_last_hour": ("failures_last_hour", "Failed attempts in the last hour."),
}


@dataclass
class _Gauges(Collector):
    """Read from the database, so every web process gives the same figures for all workers."""

    measured: health.Health

    def collect(self) -> Iterator[Metric]:
        is_healthy = not self.measured.problems
        yield GaugeMetricFamily("feedloom_healthy", "1 when there is no problem.", is_healthy)
        for field, value in asdict(self.measured).items():
            name, meaning = GAUGES[field]
            yield GaugeMetricFamily(f"feedloom_{name}", meaning, value)


def routes(db: Database) -> Blueprint:
    blueprint = Blueprint("monitoring", __name__)

    @blueprint.get("/healthz")
    def healthz() -> tuple[Response, int]:
        """A worker's trouble is no reason to restart the web process, so it is still a 200."""
        try:
            now = health.queue_stats(db)
        except OUTAGES as error:
            telemetry.report_outage(error)
            return jsonify(
                status="down", healthy=False, problems=["The database is unreachable."]
            ), 503
        return jsonify(
            status="degraded" if now.problems else "ok",
            healthy=not now.problems,
            problems=now.problems,
            workers=now.workers,
            stuck=now.stuck,
            queued=now.queued,
            lagSeconds=now.lag_seconds,
        ), 200

    @blueprint.get("/metrics")
    def metrics() -> Response:
        caller = credentials.caller(db)
        if caller is None:
            raise Unauthenticated("Send an admin's token as `Authorization: Bearer TOKEN`.")
        if not caller.user.is_admin:
            raise Forbidden("Only admins can read the metrics.")
        text = generate_latest(_Gauges(health.measure(db)))
        return Response(text, content_type=CONTENT_TYPE_PLAIN_0_0_4)

    return blueprint
