"""Plays Ur on three nodes under a seeded schedule of faults, and checks all that every client was told.

Side stories do the same for events, the archive, erasure, ratings, kept gear and tournaments.
A hostile player raids them meanwhile. Then, with no faults, it is set on honest players on short clocks.
"""

import argparse
import contextlib
import gc
import resource
import sys
import tempfile
from pathlib import Path

import uvloop

from tests.chaos.ledger import Broken
from tests.chaos.rig import LIMITED, Rig
from tests.chaos.run import Run
from tests.chaos.sabotage import EDITS, flawed_server
from tests.chaos.siege import Siege
from tests.chaos.stage import first_of
from tests.chaos.stores import DATABASES


def read_settings():
    parser = argparse.ArgumentParser(
        "python -m tests.chaos", description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    add = parser.add_argument
    add("--seed", type=int, default=1, help="chooses the faults, and the players' moves")
    add("--moves", type=int, default=100_000, help="confirmed moves, at least; 0 leaves the faults out")
    add("--faults", type=int, default=30, help="spread evenly over those moves")
    add("--rooms", type=int, default=200, help="in play at once")
    add("--spectators", type=int, default=2, help="in each room")
    add("--entrants", type=int, default=64, help="in each tournament")
    add("--redis", choices=["single", "sentinel", "cluster"], default="single", help="the last two fail over")
    add("--database", choices=DATABASES, default="sqlite", help="for the archive")
    add("--settle", type=float, default=120, help="seconds that the audits have to come clean")
    add("--logs", type=Path, help="a folder in which to keep the logs of the nodes and of Redis")
    add("--flaw", choices=[*EDITS, "disk"], help="break this on purpose, so that the run must fail")
    add("--hostile", type=float, default=60, help="seconds for which it stays; 0 leaves it out")
    add("--honest-rooms", type=int, default=40, help="in play meanwhile")
    add("--clock", type=float, default=2, help="seconds for each of their moves")
    settings = parser.parse_args()
    if settings.rooms < 1 or min(settings.moves, settings.faults, settings.spectators, settings.hostile) < 0:
        parser.error("--rooms must be 1 or more, and the other counts 0 or more")
    if not 2 <= settings.entrants <= 64:
        parser.error("--entrants must be from 2 to 64")
    return settings


def allow_sockets(count):
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, count + 256), hard))


def under_faults(stack, settings):
    env = dict(LIMITED) if settings.hostile else {}
    if settings.flaw in EDITS:
        env |= flawed_server(settings.flaw, stack.enter_context(tempfile.TemporaryDirectory()))
    return Run(Rig(stack, settings, env), settings)


def finding_of(begin, settings):
    with contextlib.ExitStack() as stack:
        part, finding = begin(stack, settings), None
        try:
            uvloop.run(part.run())
        except* Broken as findings:
            finding = first_of(findings)
        part.report()
    return finding


def main():
    settings, finding, promises = read_settings(), None, []
    sys.stdout.reconfigure(line_buffering=True)
    gc.set_threshold(50_000)  # The players share the machine with the nodes, and make few cycles.
    allow_sockets(max(settings.rooms * (2 + settings.spectators) + 512, 2 * settings.honest_rooms))
    if settings.moves:
        finding = finding_of(under_faults, settings)
        promises.append("nothing lost, nothing played twice, all dice true, every audit clean")
    if settings.hostile and not finding:
        finding = finding_of(Siege, settings)
        promises.append("no honest player harmed")
    print(f"FAILED: {finding}" if finding else f"PASSED: {', '.join(promises)}")
    return 1 if finding else 0


if __name__ == "__main__":
    sys.exit(main())
