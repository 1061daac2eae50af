"""Runs a script's operations on whichever server holds their shard, again and again until one answers."""

import asyncio
import logging
import math
import time
from collections import deque
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from redis.crc import key_slot
from redis.exceptions import AskError, ClusterCrossSlotError, NoScriptError, ResponseError

from astragal.redis import link
from astragal.redis.errors import Damaged, Scattered, Unavailable
from astragal.redis.pipeline import Pipeline
from astragal.redis.queue import Queue
from astragal.redis.script import Kind, Operation, Script
from astragal.redis.stopwatch import Stopwatch
from astragal.redis.topology import Topology
from astragal.redis.url import Address, describe

log = logging.getLogger(__name__)

TIMEOUT = 3.0
"""Seconds for which an operation is sent again before it fails as `unavailable`."""
_ANSWER_TIMEOUT = 2.0
_REPLICA_TIMEOUT = 1.0
_RETRY_PAUSE = 0.05
_COMMIT_TIMES_KEPT = 20_000
_ASKING = ("ASKING",)
# Sending again at once would not help with these.
_LASTING_ERRORS = frozenset({"OOM", "MISCONF", "NOREPLICAS", "NOPERM", "ERR"})


@dataclass
class _Server:
    address: Address
    queues: dict[Kind, Queue] = field(default_factory=dict)
    failing: bool = False
    clock_offset: float = -math.inf
    """Its clock is at least this far ahead of the monotonic one, by its answers."""

    def read_clock(self, reading: float, asked: float, answered: float) -> None:
        """An answer that was read late says little, so what is known stands unless this rules it out."""
        if not reading - answered < self.clock_offset <= reading - asked:
            self.clock_offset = reading - answered


class Batcher:
    def __init__(self, topology: Topology, script: Script, node_id: str, wait_replicas: int) -> None:
        self.commit_times: deque[float] = deque(maxlen=_COMMIT_TIMES_KEPT)
        """How long each batch with commits in it took, until the metrics take them."""
        self.stopwatch = Stopwatch()
        self.now: Callable[[], float] = time.time
        """The time that each call tells the script."""
        self._topology = topology
        self._apart = topology.clustered
        """Whether a call may touch only one shard."""
        self._script = script
        self._node_id = node_id
        self._wait_replicas = wait_replicas
        self._loop = asyncio.get_running_loop()
        self._servers: dict[Address, _Server] = {}

    def run(
        self,
        name: str,
        shard: str,
        keys: tuple[bytes, ...],
        arguments: link.Command = (),
        kind: Kind = "upkeep",
        confirm: bool = False,
    ) -> "asyncio.Future[Any]":
        """The reply, or Unavailable or Damaged. With `confirm`, only once the replicas have it."""
        deadline, reply = self.stopwatch.now() + TIMEOUT, self._loop.create_future()
        self._enqueue(Operation(name, keys, arguments, shard, kind, confirm, deadline, reply))
        return reply

    def together(self, shards: Collection[str]) -> list[list[str]]:
        """These shards, in groups that one operation may touch."""
        return [[shard] for shard in shards] if self._apart else [list(shards)]

    def replicated(self, shards: Collection[str]) -> list[str]:
        """One of these shards on each master whose replicas must confirm."""
        by_master = {self._topology.address_of(shard): shard for shard in shards if self._wait_replicas}
        return list(by_master.values())

    async def close(self) -> None:
        self.stopwatch.stop()
        for server in self._servers.values():
            for queue in server.queues.values():
                await queue.close()

    def _enqueue(self, operation: Operation, address: Address | None = None) -> None:
        address = address or self._topology.address_of(operation.shard)
        server = self._servers.get(address) or self._servers.setdefault(address, _Server(address))
        if operation.kind not in server.queues:
            server.queues[operation.kind] = Queue(
                partial(self._connect, address), partial(self._send, server)
            )
        server.queues[operation.kind].put(operation)

    def _connect(self, address: Address) -> Pipeline:
        return Pipeline(self._topology.target.connection(address), self.stopwatch)

    async def _send(self, server: _Server, connection: Pipeline, batch: list[Operation]) -> None:
        reused = connection.is_connected
        try:
            if groups := self._group(batch):
                await self._call(server, connection, groups)
        except Exception as error:
            if reused and not connection.is_connected and not isinstance(error, TimeoutError):
                # Redis closes connections that are idle. It is an outage only if a new one fails too.
                return self._resend(batch, None)
            if not isinstance(error, link.LINK_ERRORS):
                log.exception("a call to Redis failed")
            self._note_failure(server, link.explain(error))
            self._retry(batch, "Redis is not answering")

    def _group(self, batch: list[Operation]) -> list[list[Operation]]:
        """One script call's worth each: on a Cluster, a script may touch only one slot."""
        now = self.stopwatch.now()
        timely = [operation for operation in batch if operation.deadline >= now]
        if len(timely) < len(batch):
            _fail([operation for operation in batch if operation.deadline < now], "Redis is too slow")
        if not self._apart:
            return [timely] if timely else []
        groups: dict[tuple[str, bool], list[Operation]] = {}
        for operation in timely:
            groups.setdefault((operation.shard, operation.asking), []).append(operation)
        return list(groups.values())

    async def _call(self, server: _Server, connection: Pipeline, groups: list[list[Operation]]) -> None:
        began, kind = time.monotonic(), groups[0][0].kind
        void_after = int(max(0, began + _ANSWER_TIMEOUT + server.clock_offset) * 1000)
        commands: list[link.Command] = []
        for group in groups:
            if group[0].asking:
                commands.append(_ASKING)
            commands.append(self._script.call(group, self._node_id, void_after, round(self.now() * 1000)))
        waiting = self._wait_replicas > 0 and any(each.confirm for group in groups for each in group)
        if waiting:
            commands.append(("WAIT", self._wait_replicas, int(_REPLICA_TIMEOUT * 1000)))

        answers = await connection.call(commands, _ANSWER_TIMEOUT + waiting * _REPLICA_TIMEOUT)
        answered = time.monotonic()
        if any(operation.name.startswith("commit") for group in groups for operation in group):
            self.commit_times.append(answered - began)
        unconfirmed = self._why_unconfirmed(answers.pop()) if waiting else None
        if len(answers) > len(groups):
            answers = [answer for answer, sent in zip(answers, commands, strict=False) if sent is not _ASKING]
        if NoScriptError in map(type, answers):
            loaded, *_ = await connection.call(self._script.load(kind), _ANSWER_TIMEOUT)
            if isinstance(loaded, ResponseError):
                answers = [loaded if isinstance(each, NoScriptError) else each for each in answers]

        for group, answer in zip(groups, answers, strict=True):
            if isinstance(answer, ResponseError):
                self._rejected(server, group, answer)
                continue
            milliseconds, replies = answer
            server.read_clock(milliseconds / 1000, began, answered)
            if replies is None:  # Taken for late, as the first call to a server always is.
                self._resend(group, server.address if group[0].asking else None)
                continue
            if server.failing and kind == "write":
                log.info("Redis at %s is back", describe(server.address))
                server.failing = False
            self._deliver(group, replies, unconfirmed)

    def _why_unconfirmed(self, replicas: int | ResponseError) -> str | None:
        if isinstance(replicas, ResponseError):
            return "Redis refuses to WAIT for its replicas"
        if replicas < self._wait_replicas:
            return f"fewer than {self._wait_replicas} Redis replicas confirmed in time"
        return None

    def _deliver(self, group: list[Operation], replies: list[Any], unconfirmed: str | None) -> None:
        for operation, reply in zip(group, replies, strict=True):
            if operation.reply.done():
                continue
            if type(reply) is list and reply[:1] == [b"damaged"]:
                operation.reply.set_exception(Damaged(reply[1].decode(errors="replace")))
            elif operation.confirm and unconfirmed:
                _fail([operation], unconfirmed)
            else:
                operation.reply.set_result(reply)

    def _rejected(self, server: _Server, group: list[Operation], error: ResponseError) -> None:
        code = error.status_code
        if isinstance(error, NoScriptError):
            self._resend(group, server.address if group[0].asking else None)
        elif isinstance(error, AskError):
            self._topology.mark_stale()
            if code == "MOVED":
                self._retry(group, "the room is moving to another Redis server")
            else:
                self._resend(group, (error.host or server.address[0], error.port))
        elif isinstance(error, ClusterCrossSlotError):  # A Cluster behind one address, posing as one server.
            self._apart = True
            for operation in group:
                if _spans_shards(operation) and not operation.reply.done():
                    operation.reply.set_exception(Scattered())
            self._retry(group, "Redis keeps a shard's keys in different slots")
        elif code in _LASTING_ERRORS:
            self._note_failure(server, str(error))
            _fail(group, "Redis is out of memory" if code == "OOM" else "Redis refuses to store")
        else:
            if code != "TRYAGAIN":
                self._note_failure(server, str(error))
            self._retry(group, "Redis is not ready")

    def _retry(self, operations: list[Operation], why: str) -> None:
        soon = self.stopwatch.now() + _RETRY_PAUSE
        _fail([operation for operation in operations if operation.deadline < soon], why)
        self._loop.call_later(_RETRY_PAUSE, self._resend, operations, None)

    def _resend(self, operations: list[Operation], importer: Address | None) -> None:
        for operation in operations:
            if not operation.reply.done():
                operation.asking = importer is not None
                self._enqueue(operation, importer)

    def _note_failure(self, server: _Server, why: str) -> None:
        self._topology.mark_stale()
        if not server.failing:
            log.warning("Redis at %s is unavailable: %s", describe(server.address), why)
        server.failing = True


def _spans_shards(operation: Operation) -> bool:
    return len({key_slot(key) for key in operation.keys}) > 1


def _fail(operations: list[Operation], why: str) -> None:
    for operation in operations:
        if not operation.reply.done():
            operation.reply.set_exception(Unavailable(why))
