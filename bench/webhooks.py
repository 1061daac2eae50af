"""How long an event takes to reach a webhook beside 10,000 players: the figures of docs/events.md.

The load is that of `python -m bench.scale crowd`. Its games are too long to end meanwhile, so once it is
in play a backend opens, starts and ends ten more a second. Linux only; all on loopback.
"""

import os
import resource
import statistics
import time

import click

from astragal.api.tokens import issue
from astragal_client import Backend
from bench.scale import answered, latency, load, report, servers
from tests.support.waiting import wait_until
from tests.support.webhooks import SECRET, Receiver

KEY = "k" * 32
GAMES_A_SECOND, EVENTS_A_GAME = 10, 4
# For the events of the crowd's arrival to be delivered, before the rest is measured.
SETTLING = 90


def play_beside(node, seconds):
    with Backend(node.url, token=issue(KEY, "backend", manage=True)) as backend:
        began, rooms = time.monotonic(), set()
        for number in range(seconds * GAMES_A_SECOND):
            time.sleep(max(began + number / GAMES_A_SECOND - time.monotonic(), 0))
            room = backend.create("ur", seats=[f"ann{number}", f"bob{number}"], start=True)["id"]
            backend.finish(room, [0])
            rooms.add(room)
    return rooms


def delays(receiver, rooms):
    return [
        delay * 1000
        for event, delay in zip(receiver.events, receiver.delays, strict=False)
        if event["room"] in rooms
    ]


def spread(found):
    cuts = statistics.quantiles(found, n=100, method="inclusive")
    return {"events": len(found), "p50_ms": cuts[49], "p99_ms": cuts[98], "max_ms": max(found)}


@click.command(help=__doc__)
@click.option("--rooms", default=5000, help="Of the load, with two connections each.")
@click.option("--seconds", default=30, help="For which events are measured.")
def main(rooms, seconds):
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    os.sched_setaffinity(0, set(range(1, os.cpu_count())))
    with (
        Receiver() as receiver,
        servers("--secret", KEY, "--webhook", receiver.url, "--webhook-secret", SECRET) as (_, node),
    ):
        with load([node], rooms=rooms, think=5, duration=seconds + SETTLING) as result:
            wait_until(lambda: answered(node) > 3 * rooms, 120)
            wait_until(lambda: len(receiver.events) >= 2 * rooms, SETTLING - 5)
            arrival = delays(receiver, {event["room"] for event in receiver.events})
            beside = play_beside(node, seconds)
        wait_until(lambda: len(delays(receiver, beside)) >= EVENTS_A_GAME * len(beside))
    report("the load", moves_a_second=result["moves_per_second"], **latency(result))
    report(f"while {2 * rooms:,} players arrive in {result['join']['seconds']:.1f} s", **spread(arrival))
    report("while they play", **spread(delays(receiver, beside)))


if __name__ == "__main__":
    main()
