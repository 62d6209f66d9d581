"""The server's metrics for Prometheus. No label holds a speaker's name."""

from collections.abc import Sized

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

_SECONDS = 0.005, 0.01, 0.025, 0.05, 0.075, 0.1, 0.25, 0.5, 0.75, 1, 2.5, 5, 7.5, 10, 30, 60, 300
_OUTCOMES = {
    "verify": ("accepted", "rejected", "slowed", "refused"),
    "listen": ("accepted", "rejected"),
    "identify": ("named", "unknown", "refused"),
    "search": ("hits", "none", "refused"),
}


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self._requests = Counter(
            "balsas_requests", "Requests", ["route", "status"], registry=registry
        )
        self._request_seconds = Histogram(
            "balsas_request_seconds",
            "Time to answer",
            ["route"],
            registry=registry,
            buckets=_SECONDS,
        )
        self._decisions = Counter(
            "balsas_decisions", "Decisions", ["kind", "outcome"], registry=registry
        )
        self._decision_seconds = Histogram(
            "balsas_decision_seconds",
            "Time to decide",
            ["kind"],
            registry=registry,
            buckets=_SECONDS,
        )
        for kind, outcomes in _OUTCOMES.items():
            for outcome in outcomes:  # from zero, or `rate` would miss the first of each
                self._decisions.labels(kind, outcome)

    def watch(self, name: str, meaning: str, held: Sized) -> None:
        """Report the size of a collection as the gauge `balsas_NAME`."""
        Gauge(f"balsas_{name}", meaning, registry=self.registry).set_function(lambda: len(held))

    def answered(self, route: str, status: int, seconds: float) -> None:
        self._requests.labels(route, status).inc()
        self._request_seconds.labels(route).observe(seconds)

    def decided(self, kind: str, outcome: str, seconds: float | None = None) -> None:
        """Count a decision, such as ("verify", "accepted"), and the time that it took."""
        self._decisions.labels(kind, outcome).inc()
        if seconds is not None:
            self._decision_seconds.labels(kind).observe(seconds)
