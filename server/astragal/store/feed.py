"""Hears other nodes' commits. It is only a hint: a follower is told when it may have missed one."""

import asyncio
import contextlib
import logging
from typing import Protocol

from redis.asyncio.connection import Connection
from redis.exceptions import NoPermissionError

from astragal.store import link
from astragal.store.keys import RoomKeys
from astragal.store.rooms import Commit
from astragal.store.topology import Topology
from astragal.store.url import Address, describe

log = logging.getLogger(__name__)

_PING_PAUSE = 0.5
# Counted in pauses, not seconds, so that a stall of this process does not condemn the link.
_SILENT_PAUSES = 4
_CONNECT_TIME = 2.0
_RECONNECT_PAUSE = 0.2


class Follower(Protocol):
    keys: RoomKeys

    def hear(self, commit: Commit) -> None:
        """Another node has stored this."""

    def doubt(self) -> None:
        """Presence has changed, or something may have been missed: look at what is stored."""


class Feed:
    def __init__(self, topology: Topology, node_id: str) -> None:
        self.topology = topology
        self.node_id = node_id.encode()
        self.followers: dict[bytes, Follower] = {}
        self._lines: dict[Address, _Line] = {}
        self._line_of: dict[bytes, _Line] = {}

    def follow(self, follower: Follower) -> None:
        self.followers[follower.keys.room] = follower
        self._place(follower.keys)

    def unfollow(self, room: RoomKeys) -> None:
        self.followers.pop(room.room, None)
        if line := self._line_of.pop(room.room, None):
            line.remove(room.room)

    def unheard(self) -> list[str]:
        """The rooms that are followed but have no working subscription."""
        lines = [line for line in self._lines.values() if len(line.confirmed) < len(line.channels)]
        return [
            self.followers[channel].keys.id for line in lines for channel in line.channels - line.confirmed
        ]

    async def run(self) -> None:
        """Keep each subscription on the server that holds its shard."""
        placed_for = self.topology.changes
        try:
            while True:
                await asyncio.sleep(0.2)
                if placed_for != self.topology.changes:
                    placed_for = self.topology.changes
                    for follower in self.followers.values():
                        self._place(follower.keys)
                    for address in [address for address, line in self._lines.items() if not line.channels]:
                        self._lines.pop(address).task.cancel()
        finally:
            for line in self._lines.values():
                line.task.cancel()
            await asyncio.gather(*(line.task for line in self._lines.values()), return_exceptions=True)

    def _place(self, room: RoomKeys) -> None:
        address = self.topology.address_of(room.shard)
        line = self._lines.get(address) or self._lines.setdefault(address, _Line(self, address))
        before = self._line_of.get(room.room)
        if before is not line:
            if before is not None:
                before.remove(room.room)
            self._line_of[room.room] = line
            line.add(room.room)


class _Line:
    """The subscriptions on one server."""

    def __init__(self, feed: Feed, address: Address) -> None:
        self.channels: set[bytes] = set()
        self.confirmed: set[bytes] = set()
        self._feed = feed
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
            connection = self._feed.topology.target.connection(self._address)
            try:
                self._unsent = [("SSUBSCRIBE", channel) for channel in self.channels]
                self._has_unsent.set()
                await asyncio.wait_for(connection.connect_check_health(False), _CONNECT_TIME)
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
            self._feed.topology.doubt()
            await asyncio.sleep(_RECONNECT_PAUSE)

    def _report(self, failure: Exception) -> None:
        where = describe(self._address)
        if self.confirmed:
            log.warning("lost the feed from Redis at %s: %s", where, link.explain(failure))
        elif isinstance(failure, NoPermissionError) and not self._was_denied:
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
        followers = self._feed.followers
        while True:
            reply = await connection.read_response()
            self._silent_pauses = 0
            if not isinstance(reply, list) or reply[1] not in self.channels:
                continue
            kind, channel, body = reply
            if kind == b"smessage":
                self._pass_on(followers[channel], body)
            elif kind == b"ssubscribe":
                self.confirmed.add(channel)
                followers[channel].doubt()
            elif kind == b"sunsubscribe" and channel in self.confirmed:
                # The slot has moved. If it turns out not to have, subscribing again is all it takes.
                self.confirmed.discard(channel)
                self._feed.topology.doubt()
                asyncio.get_running_loop().call_later(_PING_PAUSE, self._resubscribe, channel)

    def _resubscribe(self, channel: bytes) -> None:
        if channel in self.channels:
            self._say("SSUBSCRIBE", channel)

    def _pass_on(self, follower: Follower, message: bytes) -> None:
        node, *fields = message.split(b" ", 6)
        if node == self._feed.node_id:
            return
        try:
            parent, version, seq, update_size, state_size, rest = fields
            state_at = int(update_size)
            standing_at = state_at + int(state_size)
            parts = rest[:state_at], rest[state_at:standing_at], rest[standing_at:]
            commit = Commit(parent, version, int(seq), *parts)
        except ValueError:
            follower.doubt()
        else:
            follower.hear(commit)
