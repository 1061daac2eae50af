"""A load test in words: its progress, and the rows that both the terminal and the page show."""

from typing import Any

from astragal.loadtest.plan import Plan
from astragal.loadtest.results import Moment, Report


def number(value: float | None) -> str:
    if value is None:
        return "-"
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def describe(plan: dict[str, Any]) -> str:
    pace = f"a move a room every {plan['think']:g} s" if plan["think"] else "moving as fast as they can"
    crowd = _count(plan["players"], "player")
    crowd += f" and {_count(plan['spectators'], 'spectator')}" if plan["spectators"] else ""
    rooms, urls = _count(plan["rooms"], "room"), ", ".join(plan["urls"])
    return f"{rooms} of {plan['game']}, each with {crowd}, {pace}, on {urls}"


def progress(moment: Moment, plan: Plan) -> str:
    if moment.phase == "join":
        line = f"joining {moment.at:4.0f} s  {moment.connections:,} of {plan.connections:,} connections"
    else:
        line = (
            f"playing {moment.at:4.0f} of {plan.duration:g} s  {number(moment.moves_per_second):>7} moves/s  "
            f"p99 {number(moment.mover_p99_ms):>5} ms  {moment.connections:,} connected"
        )
    return line + (f"  {_count(moment.errors, 'error')}" if moment.errors else "")


def rows(report: Report) -> list[tuple[str, str]]:
    join, updates, generator = report["join"], report["updates"], report["generator"]
    rate, lag = number(report["moves_per_second"]), number(generator["lag_p99_ms"])
    found = [
        ("Joined", f"{join['joined']:,} of {join['wanted']:,} connections in {number(join['seconds'])} s"),
        ("Moves", f"{rate} a second ({report['moves']:,} in {number(report['seconds'])} s)"),
    ]
    for who, label in (("mover", "To the mover"), ("spectators", "To spectators")):
        if latency := report["latency_ms"][who]:
            found.append((label, ", ".join(f"{p} {number(latency[p])} ms" for p in ("p50", "p99", "max"))))
    faults = f"{updates['missing']:,} missing, {updates['out_of_order']:,} out of order"
    found.append(("Updates", f"{updates['received']:,} received, {faults}"))
    errors = [
        f"{code} {count:,} ({report['error_examples'][code]})" for code, count in report["errors"].items()
    ]
    found += [("Errors", error) for error in errors or ["none"]]
    found += [("Reconnection", _reconnection(each)) for each in report["reconnections"]]
    load = f"the busiest used {generator['cpu']:.0%} of a core; timers {lag} ms late (p99)"
    return [*found, ("Generator", f"{_count(report['plan']['processes'], 'process', 'es')}; {load}")]


def check_in_words(check: dict[str, Any]) -> str:
    return f"{check['name']}: {number(check['value'])}, must be {check['must_be']} {check['limit']:g}"


def failures(report: Report) -> list[str]:
    return [f"FAILED {check_in_words(check)}" for check in report["checks"] if not check["passed"]]


def text(report: Report) -> list[str]:
    lines = [describe(report["plan"]), *(f"  {label:<14}{value}" for label, value in rows(report))]
    lines += [f"Warning: {warning}" for warning in report["warnings"]]
    return lines + (failures(report) or [f"Passed all {len(report['checks'])} checks."])


def _reconnection(outage: dict[str, Any]) -> str:
    lost = f"{_count(outage['connections'], 'connection')} lost at {outage['at']:g} s"
    first, last = outage["first_back_seconds"], outage["settled_seconds"]
    if last is None:
        return f"{lost}; not all were back at the end"
    return f"{lost}; the first was back after {first:g} s, all after {last:g} s"


def _count(count: int, noun: str, plural: str = "s") -> str:
    return f"{count:,} {noun}{'' if count == 1 else plural}"
