"""Prometheus metrics. No label holds anything that a caller has written.

The workers add up their counts through files in $PROMETHEUS_MULTIPROC_DIR, which `server` sets.
"""

import time
from collections.abc import Iterable
from functools import cache

from prometheus_client import (
    CONTENT_TYPE_PLAIN_0_0_4,
    CollectorRegistry,
    Counter,
    Histogram,
    generate_latest,
)
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.multiprocess import MultiProcessCollector
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from clicklens.serving.api.live import Reloader

_ROUTES = {"/", "/ad", "/rank", "/recommend", "/score", "/health", "/metrics", "/openapi.json"}
_BUCKETS = (0.0005, 0.001, 0.002, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5)


class Metrics:
    def __init__(self, live: Reloader) -> None:
        self._live = live
        seconds = Histogram(
            "clicklens_request_seconds",
            "The time to answer a request.",
            ["route", "status"],
            registry=None,
            buckets=_BUCKETS,
        )
        self.seconds = cache(seconds.labels)
        self._ads = Counter("clicklens_ranked_ads", "Candidates that were ranked.", registry=None)
        self._unknown = Counter(
            "clicklens_unknown_ads", "Candidates about which nothing was known.", registry=None
        )
        self._unknown_context = Counter(
            "clicklens_unknown_context",
            "Searches with a value of this column that the model has not learned.",
            ["column"],
            registry=None,
        )
        self._registry = CollectorRegistry()
        self._registry.register(self)
        MultiProcessCollector(self._registry)  # type: ignore[no-untyped-call]

    def count_ads(self, ranked: int, unknown: int) -> None:
        self._ads.inc(ranked)
        if unknown:
            self._unknown.inc(unknown)

    def count_unknown_context(self, columns: Iterable[str]) -> None:
        """The names are the model's own, so there are few."""
        for column in columns:
            self._unknown_context.labels(column).inc()

    def exposition(self) -> Response:
        return Response(generate_latest(self._registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    def collect(self) -> list[Metric]:
        """The state of the worker that answers."""
        ranker, is_current = self._live.ranker, self._live.fault is None
        model = GaugeMetricFamily("clicklens_model", "The model in use.", labels=["version"])
        if ranker:
            model.add_metric([ranker.version], 1)
        meaning = "0 while what is published cannot be loaded."
        return [model, GaugeMetricFamily("clicklens_model_is_current", meaning, float(is_current))]


class Timed:
    """ASGI middleware that times each request."""

    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self.app, self._metrics = app, metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started, status = time.perf_counter(), 500

        async def note_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self.app(scope, receive, note_status)
        finally:
            if scope["type"] == "http":
                route = scope["path"] if scope["path"] in _ROUTES else "other"
                self._metrics.seconds(route, status).observe(time.perf_counter() - started)
