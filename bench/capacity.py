"""How many connections a node holds, and how soon they are back after `kill -9`. Linux only.

python -m bench.capacity --connections 19000 --think 10
python -m bench.capacity --connections 50000 --workers 3 --think 30

One address has too few ports, so the node listens on all, in a network namespace that has only loopback.
"""

import math
import os
import resource
import socket
import subprocess
import sys
import time
from types import SimpleNamespace

import click

from bench.scale import latency, load, report, resident_kib, servers

CONNECTIONS_A_GENERATOR = 19_500
ARRIVALS_A_SECOND = 600
TO_COME_BACK = 120


def memory_kib(node):
    return sum(resident_kib(SimpleNamespace(pid=pid)) for pid in node.workers() or [node.pid])


@click.command(help=__doc__)
@click.option("--connections", default=19_000)
@click.option("--workers", default=1)
@click.option("--think", default=10.0, help="Seconds between a room's moves.")
@click.option("--seconds", default=60, help="For which moves are measured.")
@click.option("--kill", is_flag=True, help="Kill the node a few seconds into that time, and start it again.")
def main(connections, workers, think, seconds, kill):
    if len(socket.if_nameindex()) > 1:
        os.execvp("unshare", ["unshare", "--map-root-user", "--net", *sys.orig_argv])
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))

    processes, ramp = math.ceil(connections / CONNECTIONS_A_GENERATOR), connections // ARRIVALS_A_SECOND
    with servers("--host", "0.0.0.0", "--workers", workers) as (_, node):
        addresses = [
            SimpleNamespace(url=f"ws://127.0.0.{n + 1}:{node.port}/ws") for n in range(2 * processes)
        ]
        flags = {"rooms": connections // 2, "think": think, "ramp": ramp, "processes": processes}
        empty = memory_kib(node)
        with load(addresses, **flags, duration=TO_COME_BACK if kill else seconds) as result:
            time.sleep(ramp + (15 if kill else seconds - 1))
            kib = (memory_kib(node) - empty) / connections
            if kill:
                node.restart()
    figures = {"moves_a_second": result["moves_per_second"], "joined_in_s": result["join"]["seconds"]}
    report(f"{connections:,} connections", **figures, **latency(result), kib_a_connection=kib)
    print(f"errors {result['errors']}, updates {result['updates']}, outages {result['reconnections']}")


if __name__ == "__main__":
    main()
