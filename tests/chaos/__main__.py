"""Plays Ur on three nodes under a seeded schedule of faults, and checks all that every client was told."""

import argparse
import contextlib
import gc
import resource
import sys
import tempfile

import uvloop

from tests.chaos.ledger import Broken
from tests.chaos.rig import Rig
from tests.chaos.run import Run
from tests.chaos.sabotage import EDITS, flawed_server


def read_settings():
    parser = argparse.ArgumentParser(
        "python -m tests.chaos", description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    add = parser.add_argument
    add("--seed", type=int, default=1, help="chooses the faults, and the players' moves")
    add("--moves", type=int, default=100_000, help="confirmed moves, at least")
    add("--faults", type=int, default=30, help="spread evenly over those moves")
    add("--rooms", type=int, default=200, help="in play at once")
    add("--spectators", type=int, default=2, help="in each room")
    add("--flaw", choices=[*EDITS, "disk"], help="break this on purpose, so that the run must fail")
    settings = parser.parse_args()
    if settings.rooms < 1 or min(settings.moves, settings.faults, settings.spectators) < 0:
        parser.error("--rooms must be 1 or more, and the other counts 0 or more")
    return settings


def report(run):
    counts = run.counts
    print(
        f"\n{counts['moves']:,} moves and {counts['chats']:,} chat lines confirmed in {run.elapsed():.0f} s\n"
        f"{run.faults.total()} faults: {', '.join(f'{n} {kind}' for kind, n in sorted(run.faults.items()))}\n"
        f"{counts['connections']:,} connections, {counts['unavailable']:,} answers of `unavailable`, "
        f"{counts['duplicates']:,} repeats answered as duplicates\n"
        f"{counts['deliveries']:,} updates delivered; {counts['rooms']:,} rooms checked, "
        f"with {counts['updates']:,} updates and {counts['throws']:,} throws\n"
        f"the longest that a room stood still: {run.longest_pause:.1f} s"
    )


def allow_sockets(count):
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, count + 256), hard))


def first_of(error):
    return first_of(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error


def main():
    settings, finding = read_settings(), None
    sys.stdout.reconfigure(line_buffering=True)
    gc.set_threshold(50_000)  # The players share the machine with the nodes, and make few cycles.
    allow_sockets(settings.rooms * (2 + settings.spectators))
    with contextlib.ExitStack() as stack:
        env = None
        if settings.flaw in EDITS:
            env = flawed_server(settings.flaw, stack.enter_context(tempfile.TemporaryDirectory()))
        run = Run(Rig(stack, env, durable=settings.flaw != "disk"), settings)
        try:
            uvloop.run(run.run())
        except* Broken as findings:
            finding = first_of(findings)
        report(run)
    print(f"FAILED: {finding}" if finding else "PASSED: nothing lost, nothing played twice, all dice true")
    return 1 if finding else 0


if __name__ == "__main__":
    sys.exit(main())
