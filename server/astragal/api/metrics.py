"""The node's figures, for Prometheus."""

import os
from collections import Counter
from collections.abc import Callable

import prometheus_client as prometheus
from prometheus_client import multiprocess

from astragal.node.node import Node

_SECONDS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5)
_OUTCOMES = """
ok bad_request unauthorized forbidden unknown_game no_room room_full not_seated not_playing not_your_turn
illegal_action stale rate_limited too_many unavailable internal
"""


class Metrics:
    def __init__(self, node: Node, count_connections: Callable[[], int]) -> None:
        self._node = node
        self._count_connections = count_connections
        self._answered = Counter[str]()
        self._registry = registry = prometheus.CollectorRegistry()

        def gauge(name: str, meaning: str) -> prometheus.Gauge:
            return prometheus.Gauge(
                f"astragal_{name}", meaning, registry=registry, multiprocess_mode="livesum"
            )

        def histogram(name: str, meaning: str) -> prometheus.Histogram:
            return prometheus.Histogram(
                f"astragal_{name}_seconds", meaning, registry=registry, buckets=_SECONDS
            )

        self._connections = gauge("connections", "Open websockets")
        self._rooms = gauge("rooms", "Rooms that are cached for their members")
        self._subscriptions = gauge("subscriptions", "Rooms that are followed through Redis pub/sub")
        self._commands = prometheus.Counter(
            "astragal_commands",
            "Requests answered, by `ok` or the error's code",
            ["outcome"],
            registry=registry,
        )
        for outcome in _OUTCOMES.split():  # Or a rate would miss the first of each.
            self._commands.labels(outcome)
        self._conflicts = prometheus.Counter(
            "astragal_conflicts", "Commits that another node's got ahead of", registry=registry
        )
        self._lag = prometheus.Gauge(
            "astragal_outbox_lag_seconds",
            "Age of the oldest event that a consumer has yet to get",
            ["consumer"],
            registry=registry,
            multiprocess_mode="livemax",
        )
        self._set_aside = prometheus.Counter(
            "astragal_events_set_aside", "Events that a consumer gave up on", ["consumer"], registry=registry
        )
        self._lateness = histogram("timer_lateness", "From a clock's or timer's deadline to its commit")
        self._commits = histogram("commit", "Round trip of a batch of commits")
        if "PROMETHEUS_MULTIPROC_DIR" in os.environ:
            self._registry = prometheus.CollectorRegistry()
            multiprocess.MultiProcessCollector(self._registry)  # type: ignore[no-untyped-call]
        else:
            prometheus.ProcessCollector(registry=registry)

    def collect(self) -> None:
        """Move the node's stats into the metrics."""
        context, stats = self._node.context, self._node.context.stats
        self._connections.set(self._count_connections())
        self._rooms.set(len(self._node.rooms.live))
        self._subscriptions.set(len(context.store.subscriptions.listeners))
        for outcome, count in stats.outcomes.items():
            self._commands.labels(outcome).inc(count)
        self._conflicts.inc(stats.conflicts)
        for lateness in stats.timer_lateness:
            self._lateness.observe(lateness)
        while context.store.batcher.commit_times:
            self._commits.observe(context.store.batcher.commit_times.popleft())
        for consumer, lag in self._node.relay.lags().items():
            self._lag.labels(consumer).set(lag)
            self._set_aside.labels(consumer).inc(stats.set_aside.pop(consumer, 0))
        self._answered.update(stats.outcomes)
        stats.outcomes.clear()
        stats.timer_lateness.clear()
        stats.conflicts = 0

    def answered(self) -> Counter[str]:
        """This node's requests since it started, by outcome."""
        return self._answered + Counter(self._node.context.stats.outcomes)

    def render(self) -> tuple[bytes, str]:
        self.collect()
        return prometheus.generate_latest(self._registry), prometheus.CONTENT_TYPE_PLAIN_0_0_4
