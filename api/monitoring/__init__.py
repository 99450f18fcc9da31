"""/healthz and /metrics."""

from flask import Blueprint, Flask, Response, jsonify
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, CollectorRegistry, Gauge, generate_latest

from api import credentials
from api.monitoring import counted
from models.base import telemetry
from models.base.database_errors import OUTAGES
from models.database import Database
from models.sources import health
from models.system.tallies import Tallies, totals

GAUGES = {
    "healthy": ("healthy", "1 when there is no problem."),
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


def _gauges(measured: health.Health) -> CollectorRegistry:
    """Build the gauges from the database, so that every web process gives the same figures."""
    registry = CollectorRegistry()
    for field, (name, meaning) in GAUGES.items():
        Gauge(f"feedloom_{name}", meaning, registry=registry).set(getattr(measured, field))
    return registry


def register(app: Flask, db: Database, tallies: Tallies) -> None:
    counted.time_requests(app, tallies)
    blueprint = Blueprint("monitoring", __name__)

    @blueprint.get("/healthz")
    def healthz() -> tuple[Response, int]:
        """Report health. A worker's trouble is a 200, as restarting this process won't help."""
        try:
            now = health.queue_stats(db)
        except OUTAGES as error:
            telemetry.report_outage(error)
            problems = ["The database is unreachable."]
            return jsonify(status="down", healthy=False, problems=problems), 503
        return jsonify(
            status="ok" if now.healthy else "degraded",
            healthy=now.healthy,
            problems=now.problems,
            workers=now.workers,
            stuck=now.stuck,
            queued=now.queued,
            lagSeconds=now.lag_seconds,
        ), 200

    @blueprint.get("/metrics")
    def metrics() -> Response:
        credentials.signed_in(credentials.authenticate(db)).require_admin()
        tallies.save()
        registry = _gauges(health.measure(db))
        registry.register(counted.Counted(totals(db)))
        return Response(generate_latest(registry), content_type=CONTENT_TYPE_PLAIN_0_0_4)

    app.register_blueprint(blueprint)
