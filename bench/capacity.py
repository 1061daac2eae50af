"""How many connections a node holds, and how soon they are back after `kill -9`. Linux only.

python -m bench.capacity --connections 19000 --think 10
python -m bench.capacity --connections 50000 --workers 3 --think 30

One address has too few ports, so the node listens on all, in a network namespace that has only loopback. Each
generator is given one address, since a client that knows of several nodes tries again much sooner.
"""

import contextlib
import math
import os
import resource
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import click

from bench.scale import latency, load, metric, report, resident_kib, servers
from tests.support.waiting import wait_until

CONNECTIONS_A_GENERATOR = 19_500
ARRIVALS_A_SECOND = 600
TO_COME_BACK = 180
IPV4 = Path("/proc/sys/net/ipv4")


def memory_kib(node):
    return sum(resident_kib(SimpleNamespace(pid=pid)) for pid in node.workers() or [node.pid])


@click.command(help=__doc__)
@click.option("--connections", default=19_000)
@click.option("--workers", default=1)
@click.option("--think", default=10.0, help="Seconds between a room's moves.")
@click.option("--seconds", default=60, help="For which moves are measured.")
@click.option("--kill", is_flag=True, help="Kill the node a few seconds into that time, and start it again.")
def main(connections, workers, think, seconds, kill):
    if "IN_OWN_NETWORK" not in os.environ:
        os.environ["IN_OWN_NETWORK"] = "1"
        os.execvp("unshare", ["unshare", "--map-root-user", "--net", *sys.orig_argv])
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))

    generators, ramp = math.ceil(connections / CONNECTIONS_A_GENERATOR), connections // ARRIVALS_A_SECOND
    shares = [len(range(first, connections // 2, generators)) for first in range(generators)]
    flags = {"think": think, "ramp": ramp, "processes": 1, "duration": TO_COME_BACK if kill else seconds}
    with servers("--host", "0.0.0.0", "--workers", workers) as (_, node), contextlib.ExitStack() as stack:
        (IPV4 / "ip_local_port_range").write_text("1024 65535")  # Finding a port is slow once half are taken.
        (IPV4 / "ip_local_reserved_ports").write_text(str(node.port))
        empty, results = memory_kib(node), []
        for number, rooms in enumerate(shares, 1):
            address = SimpleNamespace(url=f"ws://127.0.0.{number}:{node.port}/ws")
            results.append(stack.enter_context(load([address], rooms=rooms, **flags)))
        time.sleep(ramp)
        with contextlib.suppress(OSError, AssertionError):  # It is swamped, as the report will show.
            wait_until(lambda: time.sleep(1) or metric(node, "connections") >= connections, 2 * ramp)
        time.sleep(10 if kill else seconds - 2)
        kib = (memory_kib(node) - empty) / connections
        if kill:
            node.restart()
    report(f"{connections:,} connections", kib_a_connection=kib)
    for result in results:
        figures = {"moves_a_second": result["moves_per_second"], "joined_in_s": result["join"]["seconds"]}
        report(f"a generator of {result['join']['wanted']:,}", **figures, **latency(result))
        print(f"  errors {result['errors']}, updates {result['updates']}, outages {result['reconnections']}")


if __name__ == "__main__":
    main()
