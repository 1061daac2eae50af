"""The processes' samples added up, and judged. `Results.report` is what `--json` prints."""

import math
from collections import defaultdict
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime
from typing import Any

from astragal.loadtest.plan import Plan
from astragal.loadtest.stats import Histogram, Outage, Sample, Stats

Report = dict[str, Any]

PERCENTILES = {"p50": 50, "p75": 75, "p90": 90, "p95": 95, "p99": 99, "p99.9": 99.9, "max": 100}
BUSY_CPU = 0.85
LATE_TIMERS_MS = 10


@dataclass(frozen=True, kw_only=True)
class Limits:
    max_p99: float | None = None
    max_spectator_p99: float | None = None
    min_rate: float | None = None
    max_errors: float | None = None
    max_join: float | None = None
    max_settle: float | None = None


@dataclass(frozen=True)
class Moment:
    """One second of the whole test."""

    phase: str
    at: float
    """Seconds from the start of its phase to its end."""
    connections: int
    moves_per_second: float
    mover_p50_ms: float | None
    mover_p99_ms: float | None
    spectators_p99_ms: float | None
    errors: int
    generator_cpu: float


@dataclass
class _Process:
    seconds: float = 0
    cpu_seconds: float = 0
    moves: int = 0
    phase_seconds: dict[str, float] = field(default_factory=lambda: defaultdict(float))


class Results:
    def __init__(self, plan: Plan) -> None:
        self.interrupted = False
        self.outages: list[Outage] = []
        self._plan = plan
        self._started = datetime.now(UTC)
        self._everything = Stats()
        self._measured = Stats()  # without the ramp
        self._processes = [_Process() for _ in range(plan.processes)]
        self._incomplete: dict[tuple[str, int], list[Sample]] = defaultdict(list)
        self._timeline: list[Moment] = []
        self._joins: list[tuple[int, float, float]] = []

    def take_join(self, connections: int, began: float, ended: float) -> bool:
        """True once every process has joined."""
        self._joins.append((connections, began, ended))
        return len(self._joins) == self._plan.processes

    def take_sample(self, share: int, sample: Sample) -> Moment | None:
        """The second's totals, once every process has reported it."""
        process = self._processes[share]
        process.phase_seconds[sample.phase] += sample.seconds
        self._everything.add(sample.stats)
        if sample.phase != "join":
            self._measured.add(sample.stats)
        if sample.phase == "play":
            process.seconds += sample.seconds
            process.cpu_seconds += sample.cpu_seconds
            process.moves += sample.stats.moves
        second = sample.phase, sample.second
        self._incomplete[second].append(sample)
        if sample.phase == "drain" or len(self._incomplete[second]) < self._plan.processes:
            return None
        self._timeline.append(_moment(self._incomplete.pop(second), process.phase_seconds[sample.phase]))
        return self._timeline[-1]

    def report(self, limits: Limits) -> Report:
        plan, everything, measured = self._plan, self._everything, self._measured
        timed = [process for process in self._processes if process.seconds]
        joined, began, ended = zip(*self._joins or [(0, 0, 0)], strict=True)
        report: Report = {
            "format": 1,
            "started": self._started.isoformat(timespec="seconds"),
            "plan": {name: value for name, value in asdict(plan).items() if name != "secret"},
            "interrupted": self.interrupted,
            "join": {
                "wanted": plan.connections,
                "joined": sum(joined),
                "seconds": round(max(ended) - min(began), 2),
            },
            "seconds": round(max(process.seconds for process in self._processes), 2),
            "moves": sum(process.moves for process in timed),
            "moves_per_second": round(sum(process.moves / process.seconds for process in timed), 1),
            "unanswered": measured.unanswered,
            "latency_ms": {"mover": _latency(measured.mover), "spectators": _latency(measured.spectators)},
            "errors": dict(everything.errors.most_common()),
            "error_examples": everything.messages,
            "updates": {
                "received": everything.updates,
                "missing": everything.missing,
                "out_of_order": everything.out_of_order,
                "resets": everything.resets,
            },
            "reconnections": [_reconnection(outage, max(ended)) for outage in _merged(self.outages)],
            "generator": {
                "cpu": round(max((process.cpu_seconds / process.seconds for process in timed), default=0), 2),
                "lag_p99_ms": measured.lag.milliseconds(99),
            },
        }
        checks = _checks(report, limits)
        return report | {
            "warnings": _warnings(report),
            "checks": checks,
            "passed": all(check["passed"] for check in checks),
            "timeline": [asdict(moment) for moment in self._timeline],
        }


def _moment(samples: list[Sample], at: float) -> Moment:
    total = Stats()
    for sample in samples:
        total.add(sample.stats)
    # A sample of a few milliseconds, at the end of a phase, would give a wild rate.
    spans = [max(sample.seconds, 0.05) for sample in samples]
    return Moment(
        phase=samples[0].phase,
        at=round(at, 2),
        connections=sum(sample.connections for sample in samples),
        moves_per_second=round(sum(s.stats.moves / span for s, span in zip(samples, spans, strict=True)), 1),
        mover_p50_ms=total.mover.milliseconds(50),
        mover_p99_ms=total.mover.milliseconds(99),
        spectators_p99_ms=total.spectators.milliseconds(99),
        errors=total.errors.total(),
        generator_cpu=round(max(s.cpu_seconds / span for s, span in zip(samples, spans, strict=True)), 2),
    )


def _latency(histogram: Histogram) -> dict[str, Any] | None:
    if not histogram.count:
        return None
    return {"count": histogram.count} | {name: histogram.milliseconds(p) for name, p in PERCENTILES.items()}


def _merged(outages: list[Outage]) -> list[Outage]:
    """Outages that overlap, in whichever process, are one."""
    merged: list[Outage] = []
    for outage in sorted(outages, key=lambda outage: outage.began):
        if merged and outage.began <= merged[-1].settled:
            merged[-1].connections += outage.connections
            merged[-1].first_back = min(merged[-1].first_back, outage.first_back)
            merged[-1].settled = max(merged[-1].settled, outage.settled)
        else:
            merged.append(replace(outage))
    return merged


def _reconnection(outage: Outage, play_began: float) -> dict[str, Any]:
    def after(moment: float) -> float | None:
        return None if moment == math.inf else round(moment - outage.began, 2)

    return {
        "at": round(outage.began - play_began, 2),
        "connections": outage.connections,
        "first_back_seconds": after(outage.first_back),
        "settled_seconds": after(outage.settled),
    }


def _checks(report: Report, limits: Limits) -> list[dict[str, Any]]:
    updates, join = report["updates"], report["join"]
    mover, spectators = (report["latency_ms"][who] or {} for who in ("mover", "spectators"))
    settled = [each["settled_seconds"] for each in report["reconnections"]]
    slowest_return = None if None in settled else max(settled, default=0)
    table = [
        ("connections that never joined", join["wanted"] - join["joined"], "at most", 0),
        ("moves", report["moves"], "at least", 1),
        ("updates missing or out of order", updates["missing"] + updates["out_of_order"], "at most", 0),
        ("rooms that lost history", updates["resets"], "at most", 0),
        ("outages that never settled", settled.count(None), "at most", 0),
        ("p99 to the mover, ms", mover.get("p99"), "at most", limits.max_p99),
        ("p99 to spectators, ms", spectators.get("p99"), "at most", limits.max_spectator_p99),
        ("moves a second", report["moves_per_second"], "at least", limits.min_rate),
        ("errors", sum(report["errors"].values()), "at most", limits.max_errors),
        ("seconds to join", join["seconds"], "at most", limits.max_join),
        ("seconds to settle", slowest_return, "at most", limits.max_settle),
    ]
    return [
        {
            "name": name,
            "value": value,
            "must_be": bound,
            "limit": limit,
            "passed": value is not None and (value <= limit if bound == "at most" else value >= limit),
        }
        for name, value, bound, limit in table
        if limit is not None
    ]


def _warnings(report: Report) -> list[str]:
    cpu, lag = report["generator"]["cpu"], report["generator"]["lag_p99_ms"] or 0
    p99 = (report["latency_ms"]["mover"] or {}).get("p99", 0)
    warnings = []
    if cpu >= BUSY_CPU:
        warnings.append(
            f"The generator is the bottleneck: a process of it used {cpu:.0%} of a core. "
            "The server may do better: use more --processes, or a machine for the generator alone."
        )
    elif lag > max(LATE_TIMERS_MS, p99 / 4):
        warnings.append(
            f"The generator is a bottleneck: its own timers ran {lag:g} ms late (p99), which the latencies "
            "include. It works in bursts or shares its core: use more --processes, or a machine of its own."
        )
    if report["unanswered"]:
        warnings.append(
            f"{report['unanswered']:,} moves were due but never confirmed. Each counts with its wait."
        )
    if report["errors"].keys() & {"rate_limited", "too_many"}:
        warnings.append("The server's limits held the test back. Start it with --rate-limit 0 to lift them.")
    if report["interrupted"]:
        warnings.append("The test was stopped early.")
    return warnings
