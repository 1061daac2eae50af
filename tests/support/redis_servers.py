"""Real Redis servers, alone and in the groups that people run. Each is a context manager with a `url`."""

import contextlib

import redis

from astragal.redis.private import find_server
from tests.support.processes import Process, free_port
from tests.support.tools import need_library
from tests.support.waiting import wait_until

DURABLE = ("--appendonly", "yes", "--appendfsync", "always")
SLOTS = 16_384


class RedisServer(Process):
    """One server with extra `arguments`. It keeps nothing over a restart unless it is `durable`."""

    def __init__(self, *arguments, durable=False, binary=None, password=None, config=""):
        super().__init__()
        self.port = free_port()
        self.password = password
        self.url = f"redis://{f':{password}@' if password else ''}127.0.0.1:{self.port}"
        config_file = self.folder / "redis.conf"
        config_file.write_text(config)
        self.command = [binary or find_server(), config_file, *arguments, "--port", self.port]
        self.command += ["--bind", "127.0.0.1", "--dir", self.folder]
        if "--sentinel" not in arguments:
            self.command += ["--save", "", "--repl-diskless-sync-delay", "0", *(DURABLE if durable else ())]
        if password:
            self.command += ["--requirepass", password, "--masterauth", password]

    def client(self, **options):
        """A blocking client that never retries."""
        return redis.Redis.from_url(self.url, **{"decode_responses": True} | options)

    def call(self, *command):
        with self.client() as client:
            return client.execute_command(*command)

    def is_ready(self):
        try:
            return self.call("PING")
        except redis.AuthenticationError:
            return True
        except redis.RedisError:
            return False

    def replication(self):
        """Nothing, if the call is cut off: Sentinel closes a server's connections as it changes its role."""
        try:
            return self.call("INFO", "replication")
        except redis.ConnectionError:
            return {}

    def is_in_step(self):
        """Whether it is a replica that has finished its first sync."""
        return self.replication().get("master_link_status") == "up"


class SteppedRedis(RedisServer):
    """A server whose wall clock, and no other, is `ahead` by some seconds."""

    def __init__(self, *arguments, ahead=0, **options):
        super().__init__(*arguments, **options)
        self.step(ahead)
        self.env = {
            # With libc's malloc, as jemalloc reads the clock while libfaketime is starting, and hangs.
            "LD_PRELOAD": need_library("faketime/libfaketime.so.1") + " libc.so.6",
            "FAKETIME_TIMESTAMP_FILE": str(self.folder / "faketime"),
            "FAKETIME_NO_CACHE": "1",
            "FAKETIME_DONT_FAKE_MONOTONIC": "1",
        }

    def step(self, ahead):
        (self.folder / "next").write_text(f"{ahead:+}")
        (self.folder / "next").rename(self.folder / "faketime")


class Group:
    """Several `servers`, started by `start` and stopped together. `options` go to each `RedisServer`."""

    def __init__(self, *arguments, **options):
        self.servers = []
        self._arguments = arguments
        self._options = options
        self._stack = contextlib.ExitStack()

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.close()
            raise
        return self

    def __exit__(self, *_):
        self.close()

    def start(self):
        raise NotImplementedError

    def close(self):
        self._stack.close()

    def _add(self, *arguments):
        server = self._stack.enter_context(RedisServer(*arguments, *self._arguments, **self._options))
        self.servers.append(server)
        return server


class Replicated(Group):
    """A `primary` and its `replicas`."""

    def __init__(self, *arguments, replicas=1, **options):
        super().__init__(*arguments, **options)
        self._replica_count = replicas

    def start(self):
        self.primary = self._add()
        self.url = self.primary.url
        follow = ("--replicaof", "127.0.0.1", self.primary.port)
        self.replicas = [self._add(*follow) for _ in range(self._replica_count)]
        self.replica = self.replicas[0]
        for replica in self.replicas:
            wait_until(replica.is_in_step)


class SentinelGroup(Replicated):
    """A primary and its replicas under `sentinels`, which fail over after `down_after` seconds."""

    NAME = "astragal"

    def __init__(self, *arguments, sentinels=1, down_after=2.0, **options):
        super().__init__(*arguments, **options)
        self._sentinel_count = sentinels
        self._down_after = down_after

    def start(self):
        super().start()
        password = self.primary.password
        config = (
            f"sentinel monitor {self.NAME} 127.0.0.1 {self.primary.port} {self._sentinel_count // 2 + 1}\n"
            f"sentinel down-after-milliseconds {self.NAME} {self._down_after * 1000:.0f}\n"
            f"sentinel failover-timeout {self.NAME} 5000\n"
        ) + (f"sentinel auth-pass {self.NAME} {password}\n" if password else "")
        binary = self._options.get("binary")
        self.sentinels = [
            self._stack.enter_context(RedisServer("--sentinel", config=config, binary=binary))
            for _ in range(self._sentinel_count)
        ]
        wait_until(lambda: all(map(self._knows_everyone, self.sentinels)))
        hosts = ",".join(f"127.0.0.1:{sentinel.port}" for sentinel in self.sentinels)
        self.url = f"redis+sentinel://{f':{password}@' if password else ''}{hosts}/{self.NAME}"

    def current_primary(self):
        """The server that the first sentinel names."""
        with self.sentinels[0].client() as client:
            port = client.sentinel_master(self.NAME)["port"]
        return next(server for server in self.servers if server.port == port)

    def _knows_everyone(self, sentinel):
        with sentinel.client() as client:
            peers = client.sentinel_master(self.NAME)["num-other-sentinels"]
            linked = [r for r in client.sentinel_slaves(self.NAME) if r["master-link-status"] == "ok"]
        return peers == self._sentinel_count - 1 and len(linked) == len(self.replicas)


class Cluster(Group):
    """Three `masters` that share the slots; with `replicas=True`, `replicas[i]` follows `masters[i]`."""

    def __init__(self, *arguments, replicas=False, node_timeout=3.0, **options):
        timeout = f"{node_timeout * 1000:.0f}"
        super().__init__("--cluster-enabled", "yes", "--cluster-node-timeout", timeout, *arguments, **options)
        self._replicated = replicas

    def start(self):
        buses = [free_port() for _ in range(6 if self._replicated else 3)]
        for epoch, bus in enumerate(buses, 1):
            self._add("--cluster-port", bus).call("CLUSTER", "SET-CONFIG-EPOCH", epoch)
        self.masters, self.replicas = self.servers[:3], self.servers[3:]
        self.url = self.masters[0].url
        for i, master in enumerate(self.masters):
            master.call("CLUSTER", "ADDSLOTSRANGE", SLOTS * i // 3, SLOTS * (i + 1) // 3 - 1)
        for i, server in enumerate(self.servers):
            for other, bus in zip(self.servers[:i], buses, strict=False):
                server.call("CLUSTER", "MEET", "127.0.0.1", other.port, bus)
        wait_until(lambda: self._all_see(replicas=0))
        for master, replica in zip(self.masters, self.replicas, strict=False):
            replica.call("CLUSTER", "REPLICATE", master.call("CLUSTER", "MYID"))
        wait_until(lambda: all(r.is_in_step() for r in self.replicas) and self._all_see(len(self.replicas)))

    def _all_see(self, replicas):
        for server in self.servers:
            nodes = server.call("CLUSTER", "NODES")
            settled = nodes.count(" connected") == len(self.servers) and "handshake" not in nodes
            if not settled or nodes.count("slave") != replicas:
                return False
        return all("cluster_state:ok" in server.call("CLUSTER", "INFO") for server in self.servers)

    def owner_of(self, key):
        """The living server that takes writes to the key."""
        asked = next(server for server in self.servers if server.running)
        slot = asked.call("CLUSTER", "KEYSLOT", key)
        ranges = asked.call("CLUSTER", "SLOTS")
        port = next(master[1] for first, last, master, *_ in ranges if first <= slot <= last)
        return next(server for server in self.servers if server.port == port)

    def move_slot(self, key):
        """Move the key's slot to another master, as redis-cli does. It yields after each step."""
        source = self.owner_of(key)
        target = next(master for master in self.masters if master is not source)
        slot = source.call("CLUSTER", "KEYSLOT", key)
        source_id, target_id = source.call("CLUSTER", "MYID"), target.call("CLUSTER", "MYID")
        target.call("CLUSTER", "SETSLOT", slot, "IMPORTING", source_id)
        source.call("CLUSTER", "SETSLOT", slot, "MIGRATING", target_id)
        yield "begun"
        while keys := source.call("CLUSTER", "GETKEYSINSLOT", slot, 1):
            source.call("MIGRATE", "127.0.0.1", target.port, keys[0], 0, 5000)
            yield "moved a key"
        yield "emptied"
        for master in dict.fromkeys([target, source, *self.masters]):
            master.call("CLUSTER", "SETSLOT", slot, "NODE", target_id)
        yield "done"
