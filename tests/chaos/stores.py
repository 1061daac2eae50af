"""The Redis and the archive's database that the nodes share, and what is done to them."""

import asyncio
import contextlib
import itertools
import sqlite3
import tempfile

import redis

from tests.support.redis_servers import Cluster, RedisServer, SentinelGroup
from tests.support.waiting import wait_until

_RECOVERY = 120


class Redis:
    """Each master syncs every write, and under Sentinel or in a Cluster has one replica."""

    def __init__(self, stack, set_up, durable):
        self.replicated = set_up != "single"
        if set_up == "cluster":
            self.group = stack.enter_context(Cluster(replicas=True, durable=durable))
            self._teams = list(zip(self.group.masters, self.group.replicas, strict=True))
        elif set_up == "sentinel":
            self.group = stack.enter_context(SentinelGroup(durable=durable))
            self._teams = [self.group.servers]
            # Once promoted, it must not restart as a replica.
            command = self.group.replica.command
            del command[(flag := command.index("--replicaof")) : flag + 3]
        else:
            self.group = stack.enter_context(RedisServer(durable=durable))
            self._teams = [[self.group]]
        self._turns = itertools.cycle(self._teams)
        self.servers = list(itertools.chain(*self._teams))
        self.kills = 0

    async def ask_masters(self, *command):
        def ask():
            return [_master_of(team).call(*command) for team in self._teams]

        while True:
            with contextlib.suppress(redis.ConnectionError, redis.TimeoutError):
                return await asyncio.to_thread(ask)
            await asyncio.sleep(0.2)

    async def flush_scripts(self, seconds):
        await self.ask_masters("SCRIPT", "FLUSH")

    async def stall_redis(self, seconds):
        master = await asyncio.to_thread(_master_of, next(self._turns))
        master.freeze()
        await asyncio.sleep(seconds)
        master.thaw()

    async def kill_redis(self, seconds):
        await asyncio.to_thread(lambda: _master_of(next(self._turns)).restart())
        self.kills += 1

    async def fail_over(self, seconds):
        await asyncio.to_thread(_fail_over, next(self._turns))
        self.kills += 1


def _master_of(team):
    """Once it has its replica back, so that no fault takes the only copy."""
    if len(team) == 1:
        return team[0]
    replica = wait_until(lambda: next(filter(RedisServer.is_in_step, team), None), _RECOVERY, "a replica")
    return team[1 - team.index(replica)]


def _fail_over(team):
    master = _master_of(team)
    heir = team[1 - team.index(master)]
    master.kill()
    wait_until(lambda: heir.replication().get("role") == "master", _RECOVERY, "a failover")
    master.restart()


class Sqlite:
    def __init__(self, stack):
        self._path = f"{stack.enter_context(tempfile.TemporaryDirectory())}/archive.db"
        self.url = f"sqlite:///{self._path}"

    async def block_database(self, seconds):
        """Nobody else can write meanwhile."""
        database = sqlite3.connect(self._path, timeout=_RECOVERY, check_same_thread=False)
        with contextlib.closing(database):
            await asyncio.to_thread(database.execute, "BEGIN IMMEDIATE")
            await asyncio.sleep(seconds)


class Postgres:
    def __init__(self, stack):
        from tests.support.postgres import PostgresServer  # Only this choice needs the driver.

        self._server = stack.enter_context(PostgresServer())
        self.url = self._server.new_database()

    async def block_database(self, seconds):
        await asyncio.to_thread(self._server.kill)
        await asyncio.sleep(seconds)
        await asyncio.to_thread(self._server.start)


DATABASES = {"sqlite": Sqlite, "postgres": Postgres}
