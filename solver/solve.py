"""Write the exact table of a rule set. docs/bots.md has the method.

python -m solver.solve finkel finkel.npy
python -m solver.solve '{"route": "long", "pieces": 3}' small.npy
"""

import itertools
import json
import math
import os
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import click
import numpy as np
from rich.console import Console
from rich.progress import Progress

from astragal.rules.ur import RuleSet
from astragal.rules.ur._core import engine
from solver.options import output_path
from solver.sweep import LANES, Moves, sweep
from solver.table import Floats, Ints, Layout, Table

TOLERANCE = 1e-7
"""Positions are settled once a sweep changes their leads by less than this, as a root mean square."""
LEAP_EVERY = 6
REVISITS = (0.25, 0.1, 0.1, 0.1)
"""Captures keep sending play back to the least advanced blocks, so a sweep first takes these shares."""
_WORTH_A_THREAD = 200
"""Fewer blocks than this take less time than handing them over."""


def solve(rules: RuleSet, threads: int = 1, report: Callable[[float], object] = lambda done: None) -> Table:
    """The table of `rules`, the same for any number of threads. `report` is told the share that is done."""
    layout = Layout.of(rules)
    leads = np.zeros((2, layout.size + LANES), np.float32)
    update_blocks = partial(sweep, leads.ravel(), layout.starts, layout.digits, Moves.of(rules))
    with ThreadPoolExecutor(threads) as pool:

        def update(level: Ints) -> float:
            if threads == 1 or len(level) < _WORTH_A_THREAD:
                return float(update_blocks(level.reshape(-1, 4)))
            shares = [share.reshape(-1, 4) for share in np.array_split(level, threads)]
            return float(sum(pool.map(update_blocks, shares)))

        # Nothing leaves home, so positions depend only on those with as many pieces home, or more.
        for (more, fewer), span in layout.spans.items():
            if more == rules.pieces:
                leads[0, span], leads[1, span] = -1, 1  # Whoever has just won is never the one to throw.
                continue
            for change in _settle(leads[:, span], _levels(layout, rules.pieces, more, fewer), update):
                settled = math.log(max(change, TOLERANCE), TOLERANCE)
                report((span.start + settled * (span.stop - span.start)) / layout.size)
    return Table(rules, leads[0, : layout.size], layout)


def _settle(leads: Floats, levels: list[Ints], update: Callable[[Ints], float]) -> Iterator[float]:
    """Sweep `levels`, whose blocks make up `leads`, until they are settled. Yields each sweep's change."""
    done = np.cumsum([len(level) for level in levels])
    revisits = [level for share in REVISITS for level in levels[done.searchsorted(done[-1] * (1 - share)) :]]
    change = 1.0
    for sweeps in itertools.count(1):
        before = None if sweeps % LEAP_EVERY else leads.copy()
        for level in revisits:
            update(level)
        last_change, change = change, math.sqrt(sum(map(update, levels)) / leads.shape[1])
        yield change
        if change < TOLERANCE:
            return
        if before is not None and change < last_change:
            # The changes shrink by a steady ratio, so leap to the sum of their series.
            before -= leads
            before *= change / (last_change - change)
            leads -= before


def _levels(layout: Layout, pieces: int, more: int, fewer: int) -> list[Ints]:
    """The blocks with these counts home, each with its mirror image, in groups of equal progress.

    Only a capture leads to a later group, and no move leads to another pair in the same group.
    """
    mine, theirs = layout.fields
    fits = (np.bitwise_count(mine) <= pieces - more) & (np.bitwise_count(theirs) <= pieces - fewer)
    if more == fewer:
        fits &= mine <= theirs
    columns = np.broadcast_arrays(
        more, fewer, mine[fits], theirs[fits], fewer, more, theirs[fits], mine[fits]
    )
    return np.split(np.stack(columns, axis=1), np.flatnonzero(np.diff(layout.progress[fits])) + 1)


def _rule_set(text: str) -> RuleSet:
    return RuleSet.of(json.loads(text) if text.startswith("{") else text)


@click.command(help=__doc__)
@click.argument("rules", type=_rule_set)
@click.argument("path", type=output_path, metavar="TABLE")
@click.option("--threads", type=click.IntRange(min=1), default=os.cpu_count(), show_default=True)
def main(rules: RuleSet, path: Path, threads: int) -> None:
    started = time.monotonic()
    with Progress(console=Console(stderr=True)) as progress:
        bar = progress.add_task("Solving", total=1)
        table = solve(rules, threads, lambda done: progress.update(bar, completed=done))
    with path.open("wb") as file:
        np.save(file, table.leads)
    start = engine(rules).start
    click.echo(f"The first player wins {table.chances(start, start):.4%} of games.")
    click.echo(f"That took {time.monotonic() - started:.0f} s, and {time.process_time():.0f} s of CPU.")


if __name__ == "__main__":
    main()
