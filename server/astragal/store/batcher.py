"""Runs the script's operations: those of one pass of the event loop go together, and a lone one at once."""

import asyncio
import logging
import math
import time
from collections.abc import Callable, Collection
from typing import Any

from redis.asyncio.connection import Connection
from redis.exceptions import AskError, NoScriptError, ResponseError

from astragal.shards import SHARDS
from astragal.store import link
from astragal.store.errors import Damaged, Unavailable
from astragal.store.link import Words
from astragal.store.operation import Operation
from astragal.store.script import GROWING, UPKEEP
from astragal.store.topology import Topology
from astragal.store.url import Address, describe
from astragal.tasks import Tasks

log = logging.getLogger(__name__)

PATIENCE = 3.0
"""Seconds for which an operation is sent again before it fails as `unavailable`."""
_ANSWER_TIME = 2.0
_REPLICA_TIME_MS = 1000
_RETRY_PAUSE = 0.05
_CONNECTIONS_A_SERVER = 3
_LARGEST_BATCH = 1000
# Redis is busy with a batch this large, so what comes meanwhile would gain nothing by going at once.
_HEAVY_LOAD = 16
_LONGEST_GATHERING = 0.05
_PASSES_AFTER_A_LOAD = 10
_ASKING = link.pack(Words.of(["ASKING"]))
# Sending again at once would not help with these.
_LASTING_ERRORS = frozenset({"OOM", "MISCONF", "NOREPLICAS", "NOPERM", "ERR"})


class _Lane:
    """The operations bound for one server, and the connections that carry them."""

    def __init__(self, address: Address) -> None:
        self.address = address
        self.waiting: list[Operation] = []
        self.idle: list[Connection] = []
        self.carriers = 0
        self.heavy_loads: set[asyncio.TimerHandle] = set()
        self.summoned = False
        self.failure: str | None = None
        self.clock_offset = -math.inf
        """The server's clock is at least this far ahead of the monotonic one, by its latest answer."""


class Batcher:
    def __init__(self, topology: Topology, node_id: str, wait_replicas: int) -> None:
        self.on_commits: Callable[[float], None] = lambda seconds: None
        """Told how long each batch with commits in it took."""
        self._topology = topology
        self._node_id = node_id
        self._wait_replicas = wait_replicas
        self._wait = link.pack(Words.of(("WAIT", wait_replicas, _REPLICA_TIME_MS)))
        self._loop = asyncio.get_running_loop()
        self._lanes: dict[Address, _Lane] = {}
        self._tasks = Tasks()

    def run(
        self,
        shard: str,
        keys: tuple[bytes, ...],
        arguments: link.Command,
        *,
        grows: bool = False,
        confirm: bool = False,
        deadline: float | None = None,
    ) -> "asyncio.Future[Any]":
        """The reply, or Unavailable or Damaged. With `confirm`, only once the replicas have it."""
        deadline, reply = deadline or time.monotonic() + PATIENCE, self._loop.create_future()
        self.start(Operation(shard, Words.of(keys), Words.of(arguments), deadline, grows, confirm, reply))
        return reply

    def start(self, operation: Operation, address: Address | None = None) -> None:
        address = address or self._topology.address_of(operation.shard)
        lane = self._lanes.get(address) or self._lanes.setdefault(address, _Lane(address))
        lane.waiting.append(operation)
        if not (lane.summoned or lane.heavy_loads):
            self._summon(lane)

    def together(self, shards: Collection[str]) -> list[list[str]]:
        """These shards, in groups that one operation may touch."""
        return [[shard] for shard in shards] if self._topology.clustered else [list(shards)]

    def replicated_shards(self) -> list[str]:
        """One shard on each master whose replicas must confirm."""
        if not self._wait_replicas:
            return []
        return list({self._topology.address_of(shard): shard for shard in SHARDS}.values())

    async def close(self) -> None:
        self._tasks.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        for lane in self._lanes.values():
            for connection in lane.idle:
                await connection.disconnect(nowait=True)

    def _summon(self, lane: _Lane) -> None:
        if lane.waiting and not lane.summoned and lane.carriers < _CONNECTIONS_A_SERVER:
            lane.summoned = True
            lane.carriers += 1
            self._tasks.spawn(self._carry(lane))

    async def _carry(self, lane: _Lane) -> None:
        lane.summoned = False
        connection = lane.idle.pop() if lane.idle else self._topology.target.connection(lane.address)
        try:
            while lane.waiting:
                batch, lane.waiting = lane.waiting[:_LARGEST_BATCH], lane.waiting[_LARGEST_BATCH:]
                heavy = len(batch) >= _HEAVY_LOAD and any(operation.confirm for operation in batch)
                try:
                    await (self._send_heavy if heavy else self._send)(lane, connection, batch)
                except Exception as error:
                    if not isinstance(error, link.LINK_ERRORS):
                        log.exception("a call to Redis failed")
                    self._note_failure(lane, link.explain(error))
                    self._retry(batch, "Redis is not answering")
                if lane.summoned:
                    break
        finally:
            lane.carriers -= 1
            lane.idle.append(connection)

    async def _send_heavy(self, lane: _Lane, connection: Connection, batch: list[Operation]) -> None:
        """What comes meanwhile gathers into the next batch, unless this one is slow to be answered."""

        def give_way() -> None:
            lane.heavy_loads.discard(timer)
            self._summon(lane)

        timer = self._loop.call_later(_LONGEST_GATHERING, give_way)
        lane.heavy_loads.add(timer)
        try:
            await self._send(lane, connection, batch)
            # Its updates go out, and what the sockets already hold is read. An idle pass takes microseconds.
            for _ in range(_PASSES_AFTER_A_LOAD):
                await asyncio.sleep(0)
        finally:
            lane.heavy_loads.discard(timer)
            timer.cancel()

    async def _send(self, lane: _Lane, connection: Connection, batch: list[Operation]) -> None:
        began = time.monotonic()
        groups = self._group(batch, began)
        if not groups:
            return
        commands: list[bytes] = []
        void_after = int(max(0, began + _ANSWER_TIME + lane.clock_offset) * 1000)
        for group in groups:
            if group[0].asking:
                commands.append(_ASKING)
            commands.append(self._script_call(group, void_after))
        confirming = any(operation.confirm for operation in batch)
        waiting = confirming and self._wait_replicas > 0
        if waiting:
            commands.append(self._wait)

        patience = _ANSWER_TIME + waiting * _REPLICA_TIME_MS / 1000
        answers = await link.call_packed(connection, commands, patience)
        answered = time.monotonic()
        if any(isinstance(answer, NoScriptError) for answer in answers):
            loads: list[link.Command] = [("SCRIPT", "LOAD", script.source) for script in (GROWING, UPKEEP)]
            for loaded in await link.call(connection, loads, _ANSWER_TIME):
                if isinstance(loaded, ResponseError):
                    answers = [loaded if isinstance(each, NoScriptError) else each for each in answers]
        if confirming:
            self.on_commits(time.monotonic() - began)
        replicated = not waiting or (type(answers[-1]) is int and answers[-1] >= self._wait_replicas)
        replies = (
            answer
            for answer, sent in zip(answers, commands, strict=True)
            if sent not in (_ASKING, self._wait)
        )
        for group, reply in zip(groups, replies, strict=True):
            if isinstance(reply, ResponseError):
                self._rejected(lane, group, reply)
                continue
            milliseconds, results = reply
            lane.clock_offset = milliseconds / 1000 - answered
            if results is None:  # Taken for late, as the first call to a server always is.
                self._resend(group, lane.address if group[0].asking else None)
            else:
                self._note_success(lane, group[0].grows)
                self._deliver(group, results, replicated)

    def _group(self, batch: list[Operation], now: float) -> list[list[Operation]]:
        """One script call's worth each: on a Cluster, a script may touch only one slot."""
        groups: dict[object, list[Operation]] = {}
        clustered = self._topology.clustered
        for operation in batch:
            if operation.deadline < now:
                _fail([operation], "Redis is too slow")
            else:
                kind = (operation.shard, operation.grows, operation.asking) if clustered else operation.grows
                groups.setdefault(kind, []).append(operation)
        return list(groups.values())

    def _script_call(self, group: list[Operation], void_after: int) -> bytes:
        keys = [operation.keys for operation in group]
        script = GROWING if group[0].grows else UPKEEP
        call = Words.of(("EVALSHA", script.sha, sum([each.count for each in keys])))
        preamble = Words.of((self._node_id, void_after))
        return link.pack(call, *keys, preamble, *[operation.arguments for operation in group])

    def _deliver(self, group: list[Operation], replies: list[Any], replicated: bool) -> None:
        for operation, reply in zip(group, replies, strict=True):
            if type(reply) is list and reply[0] == b"damaged":
                reply = Damaged(reply[1].decode(errors="replace"))
            elif not replicated and operation.confirm:
                reply = Unavailable(f"fewer than {self._wait_replicas} Redis replicas confirmed in time")
            operation.finish(reply)

    def _rejected(self, lane: _Lane, group: list[Operation], error: ResponseError) -> None:
        code = error.status_code
        if isinstance(error, NoScriptError):
            self._resend(group, lane.address if group[0].asking else None)
        elif isinstance(error, AskError):
            self._topology.doubt()
            if code == "MOVED":
                self._retry(group, "the room is moving to another Redis server")
            else:
                self._resend(group, (error.host or lane.address[0], error.port))
        elif code in _LASTING_ERRORS:
            self._note_failure(lane, str(error))
            _fail(group, "Redis is out of memory" if code == "OOM" else "Redis refuses to store")
        else:
            if code != "TRYAGAIN":
                self._note_failure(lane, str(error))
            self._retry(group, "Redis is not ready")

    def _retry(self, operations: list[Operation], why: str) -> None:
        soon = time.monotonic() + _RETRY_PAUSE
        _fail([operation for operation in operations if operation.deadline < soon], why)
        self._loop.call_later(_RETRY_PAUSE, self._resend, operations, None)

    def _resend(self, operations: list[Operation], importer: Address | None) -> None:
        for operation in operations:
            if operation.is_wanted():
                operation.asking = importer is not None
                self.start(operation, importer)

    def _note_failure(self, lane: _Lane, why: str) -> None:
        self._topology.doubt()
        if lane.failure is None:
            log.warning("Redis at %s is unavailable: %s", describe(lane.address), why)
        lane.failure = why

    def _note_success(self, lane: _Lane, grew: bool) -> None:
        if lane.failure is not None and grew:
            log.info("Redis at %s is back", describe(lane.address))
            lane.failure = None


def _fail(operations: list[Operation], why: str) -> None:
    for operation in operations:
        operation.finish(Unavailable(why))
