"""Whether memory levels off while games end all the time, with an archive and a retention of a minute or two.

python -m bench.soak
"""

import tempfile
import time
from pathlib import Path

import click

from bench.scale import answered, latency, load, report, resident_kib, servers

RETENTION = ("--archive-after=20", "--finished-ttl=120", "--events-ttl=60", "--results-ttl=60")


@click.command(help=__doc__)
@click.option("--minutes", default=20)
@click.option("--rooms", default=100, help="In play at once, each moving twice a second.")
def main(minutes, rooms):
    short_games = ["-ofirst_to=1", "-orules.pieces=2"]
    with (
        tempfile.TemporaryDirectory() as folder,
        servers(*RETENTION, f"--database-url=sqlite:///{folder}/archive.db") as (redis, node),
        load([node], *short_games, rooms=rooms, think=0.5, duration=60 * minutes) as result,
    ):
        for minute in range(1, minutes + 1):
            time.sleep(59.9)
            report(
                f"minute {minute}",
                moves=answered(node),
                node_mib=resident_kib(node) / 1024,
                redis_mib=redis.call("INFO", "memory")["used_memory"] / 2**20,
                redis_keys=redis.call("DBSIZE"),
                database_mib=sum(file.stat().st_size for file in Path(folder).iterdir()) / 2**20,
            )
    report("the load", moves_a_second=result["moves_per_second"], **latency(result))


if __name__ == "__main__":
    main()
