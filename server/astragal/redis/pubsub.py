"""Sharded pub/sub. It is only a hint: a listener is told when it may have missed a message."""

import asyncio
import contextlib
import logging
from typing import Protocol

from redis.asyncio.connection import Connection

from astragal.redis import link
from astragal.redis.topology import Topology
from astragal.redis.url import Address, describe
from astragal.tasks import until_round

log = logging.getLogger(__name__)

_PING_PAUSE = 0.5
# Counted in pauses, not seconds, so that a stall of this process does not condemn the link.
_SILENT_PAUSES = 4
_CONNECT_TIMEOUT = 2.0
_RECONNECT_PAUSE = 0.2


class Listener(Protocol):
    @property
    def shard(self) -> str: ...

    def hear(self, message: bytes) -> None: ...

    def mark_stale(self) -> None:
        """A message may have been missed."""


class Subscriptions:
    def __init__(self, topology: Topology) -> None:
        self.topology = topology
        self.listeners: dict[bytes, Listener] = {}
        """By channel."""
        self.working = True
        """False where Redis withholds the commands."""
        self._subscribers: dict[Address, _Subscriber] = {}
        self._subscriber_of: dict[bytes, _Subscriber] = {}

    def add(self, channel: bytes, listener: Listener) -> None:
        self.listeners[channel] = listener
        self._place(channel)

    def remove(self, channel: bytes) -> None:
        self.listeners.pop(channel, None)
        if subscriber := self._subscriber_of.pop(channel, None):
            subscriber.remove(channel)

    def unconfirmed(self) -> list[Listener]:
        """Those who have no working subscription."""
        if not self.working:
            return list(self.listeners.values())
        lacking = [each for each in self._subscribers.values() if len(each.confirmed) < len(each.channels)]
        return [self.listeners[channel] for each in lacking for channel in each.channels - each.confirmed]

    async def run(self) -> None:
        """Keep each subscription on the server that holds its shard."""
        placed_for = self.topology.changes
        try:
            while True:
                await asyncio.sleep(until_round(0.2))
                if placed_for != self.topology.changes:
                    placed_for = self.topology.changes
                    for channel in self.listeners:
                        self._place(channel)
                    for address in [at for at, each in self._subscribers.items() if not each.channels]:
                        self._subscribers.pop(address).task.cancel()
        finally:
            for subscriber in self._subscribers.values():
                subscriber.task.cancel()
            await asyncio.gather(
                *(subscriber.task for subscriber in self._subscribers.values()), return_exceptions=True
            )

    def _place(self, channel: bytes) -> None:
        if not self.working:
            return
        address = self.topology.address_of(self.listeners[channel].shard)
        if address not in self._subscribers:
            self._subscribers[address] = _Subscriber(self, address)
        before, subscriber = self._subscriber_of.get(channel), self._subscribers[address]
        if before is not subscriber:
            if before is not None:
                before.remove(channel)
            self._subscriber_of[channel] = subscriber
            subscriber.add(channel)


class _Subscriber:
    """The subscriptions on one server."""

    def __init__(self, owner: Subscriptions, address: Address) -> None:
        self.channels: set[bytes] = set()
        self.confirmed: set[bytes] = set()
        self._owner = owner
        self._address = address
        self._unsent: list[link.Command] = []
        self._has_unsent = asyncio.Event()
        self._silent_pauses = 0
        self._was_denied = False
        self.task = asyncio.create_task(self._run())

    def add(self, channel: bytes) -> None:
        self.channels.add(channel)
        self._say("SSUBSCRIBE", channel)

    def remove(self, channel: bytes) -> None:
        self.channels.discard(channel)
        self.confirmed.discard(channel)
        self._say("SUNSUBSCRIBE", channel)

    def _say(self, *command: str | bytes) -> None:
        self._unsent.append(command)
        self._has_unsent.set()

    async def _run(self) -> None:
        while True:
            connection = self._owner.topology.target.connection(self._address)
            try:
                self._unsent = [("SSUBSCRIBE", channel) for channel in self.channels]
                self._has_unsent.set()
                await asyncio.wait_for(connection.connect_check_health(False), _CONNECT_TIMEOUT)
                self._silent_pauses = 0
                async with asyncio.TaskGroup() as group:
                    group.create_task(self._write(connection))
                    group.create_task(self._read(connection))
                    group.create_task(self._ping())
            except* Exception as failures:
                self._report(failures.exceptions[0])
            finally:
                self.confirmed.clear()
                with contextlib.suppress(*link.LINK_ERRORS):
                    await connection.disconnect(nowait=True)
            self._owner.topology.mark_stale()
            await asyncio.sleep(_RECONNECT_PAUSE)

    def _report(self, failure: Exception) -> None:
        where = describe(self._address)
        if self.confirmed:
            log.warning("lost pub/sub with Redis at %s: %s", where, link.explain(failure))
        elif link.is_withheld(failure) and not self._was_denied:
            self._was_denied = True
            log.warning("moves made on other nodes will be late, as Redis at %s says: %s", where, failure)

    async def _write(self, connection: Connection) -> None:
        while True:
            await self._has_unsent.wait()
            self._has_unsent.clear()
            commands, self._unsent = self._unsent, []
            if not connection.is_connected:  # Sending would quietly open one that has no subscriptions.
                raise ConnectionError("the connection closed")
            await link.send(connection, commands)

    async def _ping(self) -> None:
        while self._silent_pauses < _SILENT_PAUSES:
            self._silent_pauses += 1
            self._say("PING")
            await asyncio.sleep(_PING_PAUSE)
        raise TimeoutError

    async def _read(self, connection: Connection) -> None:
        listeners = self._owner.listeners
        while True:
            reply = await connection.read_response()
            self._silent_pauses = 0
            if not isinstance(reply, list) or reply[1] not in self.channels:
                continue
            kind, channel, body = reply
            if kind == b"smessage":
                listeners[channel].hear(body)
            elif kind == b"ssubscribe":
                self.confirmed.add(channel)
                listeners[channel].mark_stale()
            elif kind == b"sunsubscribe" and channel in self.confirmed:
                # The slot has moved. If it turns out not to have, subscribing again is all it takes.
                self.confirmed.discard(channel)
                self._owner.topology.mark_stale()
                asyncio.get_running_loop().call_later(_PING_PAUSE, self._resubscribe, channel)

    def _resubscribe(self, channel: bytes) -> None:
        if channel in self.channels:
            self._say("SSUBSCRIBE", channel)
