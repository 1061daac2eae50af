"""The report as one HTML file: no scripts, nothing to fetch, and plots in inline SVG."""

import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from html import escape
from importlib.resources import files
from string import Template

from astragal.loadtest import summary
from astragal.loadtest.results import PERCENTILES, Report

Points = Sequence[tuple[float, float | None]]

WIDTH, HEIGHT = 520, 230
LEFT, RIGHT, TOP, BOTTOM = 56, 16, 10, 26


def render(report: Report) -> str:
    mover = report["latency_ms"]["mover"] or {}
    figures = {
        "moves a second": report["moves_per_second"],
        "ms p50 to the mover": mover.get("p50"),
        "ms p99 to the mover": mover.get("p99"),
        "connections": report["join"]["joined"],
        "errors": sum(report["errors"].values()),
    }
    warnings = summary.failures(report) + report["warnings"]
    template = Template(files(__package__).joinpath("page.html").read_text(encoding="utf-8"))
    return template.substitute(
        verdict="passed" if report["passed"] else "failed",
        plan=escape(summary.describe(report["plan"])),
        started=escape(report["started"].replace("T", " ").replace("+00:00", " UTC")),
        figures="".join(
            f"<li><b>{summary.number(value)}</b>{label}</li>" for label, value in figures.items()
        ),
        warnings="".join(f'<p class="warning">{escape(warning)}</p>' for warning in warnings),
        plots="".join(_plots(report)),
        rows="".join(f"<tr><th>{label}<td>{escape(value)}" for label, value in summary.rows(report)),
        checks="".join(
            f'<tr><th class="{word}">{word}<td>{escape(summary.check_in_words(check))}'
            for check in report["checks"]
            for word in ["passed" if check["passed"] else "failed"]
        ),
    )


def _plots(report: Report) -> list[str]:
    timeline = report["timeline"]
    join_end = max((moment["at"] for moment in timeline if moment["phase"] == "join"), default=0)
    times = [moment["at"] - join_end * (moment["phase"] == "join") for moment in timeline]
    first, last = -join_end, max([1, *times])
    step = _round_step((last - first) / 6)
    seconds = {n * step: f"{n * step:g} s" for n in range(math.ceil(first / step), int(last / step) + 1)}

    def over_time(title: str, lines: Mapping[str, str], scale: float = 1, log: bool = False) -> str:
        series = {
            label: [(at, m[field] and m[field] * scale) for at, m in zip(times, timeline, strict=True)]
            for label, field in lines.items()
        }
        return _plot(title, series, (first, last), seconds, log)

    latencies = {
        "mover p50": "mover_p50_ms",
        "mover p99": "mover_p99_ms",
        "spectators p99": "spectators_p99_ms",
    }
    spread = {
        who: [(float(place), latency[name]) for place, name in enumerate(PERCENTILES)]
        for who, latency in report["latency_ms"].items()
        if latency
    }
    places = {float(place): name for place, name in enumerate(PERCENTILES)}
    return [
        over_time("Moves a second", {"moves": "moves_per_second"}),
        over_time("Latency, ms", latencies, log=True),
        _plot("Latency by percentile, ms", spread, (0, len(places) - 1), places, log=True),
        over_time("Connections", {"connections": "connections"}),
        over_time("Errors a second", {"errors": "errors"}),
        over_time("Generator's busiest process, % of a core", {"cpu": "generator_cpu"}, scale=100),
    ]


def _plot(
    title: str,
    series: Mapping[str, Points],
    span: tuple[float, float],
    labels: Mapping[float, str],
    log: bool,
) -> str:
    series = {name: points for name, points in series.items() if any(y is not None for _, y in points)}
    ticks, y_at = _vertical_axis([y for points in series.values() for _, y in points if y], log)

    def x_at(x: float) -> float:
        return round(LEFT + (x - span[0]) / (span[1] - span[0]) * (WIDTH - LEFT - RIGHT), 1)

    marks = []
    if span[0] < 0:
        size = f'width="{x_at(0) - LEFT:.1f}" height="{HEIGHT - TOP - BOTTOM}"'
        marks.append(f'<rect x="{LEFT}" y="{TOP}" {size}/>')
    for tick in ticks:
        marks.append(f'<path class="grid" d="M{LEFT} {y_at(tick)}H{WIDTH - RIGHT}"/>')
        marks.append(
            f'<text x="{LEFT - 8}" y="{y_at(tick) + 4}" text-anchor="end">{summary.number(tick)}</text>'
        )
    marks += [
        f'<text x="{x_at(x)}" y="{HEIGHT - 6}" text-anchor="middle">{text}</text>'
        for x, text in labels.items()
    ]
    for colour, points in enumerate(series.values()):
        for has_values, run in itertools.groupby(points, key=lambda point: point[1] is not None):
            if has_values:  # "h0" draws a dot where a run is one point
                path = "L".join(f"{x_at(x)} {y_at(y or 0)}" for x, y in run)
                marks.append(f'<path class="line c{colour}" d="M{path}h0"/>')
    legend = "".join(f'<span class="c{colour}">{name}</span>' for colour, name in enumerate(series))
    return (
        f"<figure><figcaption>{title}{legend if log else ''}</figcaption>"
        f'<svg viewBox="0 0 {WIDTH} {HEIGHT}" role="img" aria-label="{escape(title)}">'
        f"{''.join(marks)}</svg></figure>"
    )


def _vertical_axis(values: Sequence[float], log: bool) -> tuple[list[float], Callable[[float], float]]:
    """Round values to mark, and the height of a value."""
    least, most = min(values, default=1), max(values, default=1)
    if log:
        ticks = [
            10.0**power for power in range(math.floor(math.log10(least)), math.floor(math.log10(most)) + 2)
        ]
    else:
        step = _round_step(most / 4)
        ticks = [step * n for n in range(math.ceil(most / step) + 1)]
    scale = math.log10 if log else float

    def y_at(value: float) -> float:
        share = (scale(max(value, ticks[0])) - scale(ticks[0])) / (scale(ticks[-1]) - scale(ticks[0]))
        return round(HEIGHT - BOTTOM - share * (HEIGHT - TOP - BOTTOM), 1)

    return ticks, y_at


def _round_step(least: float) -> float:
    power = 10.0 ** math.floor(math.log10(max(least, 1)))
    return next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least)
