"""What the bots count, in forms that add up across seconds and processes."""

import math
from collections import Counter
from dataclasses import dataclass, field

_BUCKETS_PER_E = 100  # so a bucket is 1% wide
_SHORTEST = 1e-6


class Histogram:
    """Durations in seconds. A percentile is at most 1% too high; `longest` is exact."""

    def __init__(self) -> None:
        self._buckets: Counter[int] = Counter()
        self.longest = 0.0

    def record(self, seconds: float, times: int = 1) -> None:
        self._buckets[math.ceil(math.log(max(seconds, _SHORTEST)) * _BUCKETS_PER_E)] += times
        if seconds > self.longest:
            self.longest = seconds

    def add(self, other: "Histogram") -> None:
        self._buckets.update(other._buckets)
        self.longest = max(self.longest, other.longest)

    @property
    def count(self) -> int:
        return self._buckets.total()

    def milliseconds(self, percentile: float) -> float | None:
        """None if nothing was recorded."""
        left = math.ceil(round(self.count * percentile / 100, 6))
        for bucket in sorted(self._buckets):
            left -= self._buckets[bucket]
            if left <= 0:
                return round(1000 * min(math.exp(bucket / _BUCKETS_PER_E), self.longest), 2)
        return None


@dataclass
class Stats:
    moves: int = 0
    unanswered: int = 0
    """Moves that were due before the end and never confirmed."""
    updates: int = 0
    missing: int = 0
    out_of_order: int = 0
    resets: int = 0
    errors: Counter[str] = field(default_factory=Counter)
    messages: dict[str, str] = field(default_factory=dict)
    """One example for each error code."""
    mover: Histogram = field(default_factory=Histogram)
    spectators: Histogram = field(default_factory=Histogram)
    lag: Histogram = field(default_factory=Histogram)
    """How late the generator's own timers fire."""

    def error(self, code: str, message: str) -> None:
        self.errors[code] += 1
        self.messages.setdefault(code, message)

    def add(self, other: "Stats") -> None:
        self.moves += other.moves
        self.unanswered += other.unanswered
        self.updates += other.updates
        self.missing += other.missing
        self.out_of_order += other.out_of_order
        self.resets += other.resets
        self.errors.update(other.errors)
        self.messages = other.messages | self.messages
        self.mover.add(other.mover)
        self.spectators.add(other.spectators)
        self.lag.add(other.lag)


@dataclass
class Sample:
    """About a second of one process."""

    phase: str
    second: int
    """Counted from the start of its phase."""
    seconds: float
    cpu_seconds: float
    connections: int
    stats: Stats


@dataclass
class Outage:
    """From a lost connection until none is lost, in `time.monotonic()`, which processes share."""

    began: float
    connections: int = 0
    first_back: float = math.inf
    settled: float = math.inf
