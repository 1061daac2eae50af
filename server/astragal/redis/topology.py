"""Which server holds each shard: a single one, a Sentinel's master, or a master of a Cluster."""

import asyncio
import contextlib
import logging
from typing import Any

from redis.crc import key_slot
from redis.exceptions import ConnectionError as RedisConnectionError

from astragal.redis.link import LINK_ERRORS, call_once
from astragal.redis.url import Address, Target, describe

log = logging.getLogger(__name__)

_ANSWER_TIMEOUT = 1.0
_SHORTEST_PAUSE = 0.1


class Topology:
    """A single server. Its subclasses are those whose shards can move."""

    clustered = False
    pause: float | None = None
    """Seconds between looks for a change, when no error prompts one."""

    def __init__(self, target: Target) -> None:
        self.target = target
        self.changes = 0
        self._master = target.addresses[0]
        self._stale = asyncio.Event()

    def address_of(self, shard: str) -> Address:
        return self._master

    def masters(self) -> list[Address]:
        return [self._master]

    def mark_stale(self) -> None:
        """A server failed or redirected, so look again soon."""
        self._stale.set()

    async def refresh(self) -> None:
        pass

    async def watch(self) -> None:
        while True:
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._stale.wait(), self.pause)
            self._stale.clear()
            with contextlib.suppress(*LINK_ERRORS):
                await self.refresh()
            await asyncio.sleep(_SHORTEST_PAUSE)


class SentinelTopology(Topology):
    # A demoted master takes writes, and loses them, until it is told: so ask often.
    pause = 0.4

    async def refresh(self) -> None:
        failure: BaseException | None = None
        for sentinel in list(self.target.addresses):
            connection = self.target.connection(sentinel, sentinel=True)
            question = ("SENTINEL", "GET-MASTER-ADDR-BY-NAME", self.target.service or "")
            try:
                named = await call_once(connection, question, _ANSWER_TIMEOUT)
                if named is None:
                    raise RedisConnectionError(f"the Sentinel knows no master named {self.target.service!r}")
            except LINK_ERRORS as error:
                failure = error
                _move_to_end(self.target.addresses, sentinel)
                continue
            master = (named[0].decode(), int(named[1]))
            if master != self._master:
                log.info("Redis master is %s", describe(master))
                self._master = master
                self.changes += 1
            return
        assert failure is not None
        raise failure


class ClusterTopology(Topology):
    clustered = True
    pause = 5.0

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        self._members = list(target.addresses)
        self._ranges: list[tuple[int, int, Address]] = []
        self._owners: dict[str, Address] = {}

    def address_of(self, shard: str) -> Address:
        owner = self._owners.get(shard)
        if owner is None:
            slot = key_slot(shard.encode())
            owners = (master for first, last, master in self._ranges if first <= slot <= last)
            owner = self._owners[shard] = next(owners, self._master)
        return owner

    def masters(self) -> list[Address]:
        return sorted({master for _, _, master in self._ranges})

    async def refresh(self) -> None:
        failure: BaseException | None = None
        for member in list(self._members):
            # Taking turns gets past a member that is cut off and answers with an old map.
            _move_to_end(self._members, member)
            try:
                slots = await call_once(self.target.connection(member), ("CLUSTER", "SLOTS"), _ANSWER_TIMEOUT)
            except LINK_ERRORS as error:
                failure = error
                continue
            if slots:
                self._adopt(slots, member)
                return
        raise failure or RedisConnectionError("the Cluster has no slots assigned")

    def _adopt(self, slots: list[Any], asked: Address) -> None:
        def address(server: list[Any]) -> Address:
            return (server[0].decode() if server[0] else asked[0], server[1])

        ranges = sorted((first, last, address(master)) for first, last, master, *_ in slots)
        if ranges != self._ranges:
            self._ranges, self._owners = ranges, {}
            self.changes += 1
        known = {address(server) for entry in slots for server in entry[2:]} | set(self.target.addresses)
        self._members = [member for member in self._members if member in known]
        self._members += sorted(known - set(self._members))


def _move_to_end(addresses: list[Address], address: Address) -> None:
    addresses.remove(address)
    addresses.append(address)
