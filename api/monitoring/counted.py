"""The counters and histograms of /metrics."""

import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate

from flask import Flask, Response, g, request
from prometheus_client.core import CounterMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString

from models.database.tables.source import SyncStatus
from models.system.tallies import BUCKETS, SUM, Series, Tallies

# Each has its meaning and its labels.
COUNTERS = {
    "attempts": ("Attempts to fetch a source.", ["outcome"]),
    "articles": ("Articles that were new when their source was fetched.", []),
    "jobs": ("Tries at background jobs.", ["kind", "outcome"]),
}
HISTOGRAMS = {
    "fetch_duration_seconds": ("How long attempts took.", []),
    "request_duration_seconds": ("How long until a request's answer began.", ["route"]),
}
# Shown from the start, as Prometheus cannot see a series rise if it begins above zero.
AT_ZERO = [("articles",), *(("attempts", status.lower()) for status in SyncStatus)]


def time_requests(app: Flask, tallies: Tallies) -> None:
    @app.before_request
    def start() -> None:
        g.started = time.perf_counter()

    @app.after_request
    def stop(response: Response) -> Response:
        seconds, route = time.perf_counter() - g.started, request.blueprint or "other"
        route = "greader" if route == "freshrss" else route
        tallies.observe("request_duration_seconds", route, seconds=seconds)
        return response


@dataclass(eq=False)
class Counted(Collector):
    totals: Counter[Series]

    def collect(self) -> Iterator[Metric]:
        known = sorted({*AT_ZERO, *self.totals})
        for name, (meaning, labels) in COUNTERS.items():
            counter = CounterMetricFamily(f"feedloom_{name}", meaning, labels=labels)
            for series in (key for key in known if key[0] == name):
                counter.add_metric(series[1:], self.totals[series])
            yield counter
        for name, (meaning, labels) in HISTOGRAMS.items():
            histogram = HistogramMetricFamily(f"feedloom_{name}", meaning, labels=labels)
            for series in sorted({key[:-1] for key in known if key[0] == name}):
                counts = accumulate(self.totals[*series, str(bound)] for bound in BUCKETS)
                buckets = list(zip(map(floatToGoString, BUCKETS), counts, strict=True))
                histogram.add_metric(series[1:], buckets, self.totals[*series, SUM] / 1e6)
            yield histogram
