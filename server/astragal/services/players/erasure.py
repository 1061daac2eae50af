"""Erasing a player. The time is stored first, so that whatever comes late can be held to it."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any

import msgspec

from astragal.node.decoding import read_config, read_state
from astragal.node.node import Node
from astragal.node.rewriting import rewrite
from astragal.redis.errors import Damaged
from astragal.refusal import log_if_fault
from astragal.room.errors import Unsupported
from astragal.room.seats import seat_of
from astragal.room.state import FORMAT, encode
from astragal.services.players.scrubbing import scrub_summary, scrubbed
from astragal.store.players import FIRST
from astragal.store.scanning import all_rooms

_AT_ONCE = 16


class Erasure:
    def __init__(self, node: Node) -> None:
        self.hooks: list[Callable[[str], Awaitable[None]]] = []
        """How other services erase what they keep of a player. Each must be safe to run twice."""
        self._context = node.context
        self._store = node.context.store.players
        self._live = node.rooms.live

    async def erase(self, player: str) -> None:
        """If it is cut short, a repeat completes it."""
        now = self._context.heartbeat.now()
        await self._store.erase(player, now)
        for hook in self.hooks:
            await hook(player)
        await self._add_older_rooms(player, now)
        async for room_ids in self._rooms_of(player):
            await asyncio.gather(*(self.erase_from(room_id, player) for room_id in room_ids))

    async def covers(self, player: str, room_id: str, at: float) -> bool:
        """Whether what this room said of the player at that time has been erased, and so must not be kept."""
        return await self._store.is_erased(player, room_id, at)

    async def erase_from(self, room_id: str, player: str) -> None:
        """It does nothing to a room that has not finished."""
        try:
            stored = await self._context.store.rooms.peek(self._context.store.keys.of_room(room_id))
            if stored and read_state(stored.state, stored.cold).seating.status != "finished":
                return
            await rewrite(self._context, room_id, lambda room: scrubbed(room, player))
            await self._erase_from_lobby(room_id, player)
        except Damaged as error:  # Nobody can read that room, and it must not keep the others as they are.
            log_if_fault(error, f"erasing a player from room {room_id}")
        finally:
            self._live.mark_stale(room_id)  # A node does not hear what it publishes itself.

    async def masked(self, summary: dict[str, Any]) -> dict[str, Any]:
        """A result or an event, edited as it is given out: an entry of a stream cannot be changed."""
        for player in {seat["player"] for seat in summary.get("seats") or () if seat}:
            if await self.covers(player, summary["room"], summary["at"]):
                scrub_summary(summary, player)
        return summary

    async def _add_older_rooms(self, player: str, now: float) -> None:
        """Those of an older release may be in no list, so Redis is scanned for as long as it has any."""
        if await self._store.has_no_older_rooms():
            return
        store, found = self._context.store, self._context.upgrade_under_way()
        async for room_ids in all_rooms(store.topology, store.keys):
            found |= any(await asyncio.gather(*(self._add_if_older(each, player, now) for each in room_ids)))
        if not found:
            await self._store.note_no_older_rooms()

    async def _add_if_older(self, room_id: str, player: str, now: float) -> bool:
        with contextlib.suppress(Damaged, Unsupported):
            stored = await self._context.store.rooms.peek(self._context.store.keys.of_room(room_id))
            if stored and read_config(stored.config).format < FORMAT:
                if seat_of(read_state(stored.state, stored.cold).seating, player) is not None:
                    await self._store.place(player, room_id, "seated", now, "")
                return True
        return False

    async def _rooms_of(self, player: str) -> AsyncIterator[list[str]]:
        """Redis first, since a room leaves a player's list only once it is in the archive."""
        after = FIRST
        while listed := await self._store.rooms(player, "erasing", after, _AT_ONCE):
            yield [each.room for each in listed]
            after = listed[-1]
        archive, before = self._context.archive, None
        while archive and (rooms := await archive.rooms_of(player, before, _AT_ONCE)):
            yield [room.id for _, room in rooms]
            at, last = rooms[-1]
            before = (at, last.id)

    async def _erase_from_lobby(self, room_id: str, player: str) -> None:
        keys = self._context.store.keys.of_room(room_id)
        while stored := (await self._context.store.indexes.cards([keys]))[0].card:
            card = msgspec.json.decode(stored)
            scrub_summary(card, player)
            if card["status"] != "finished" or await self._store.replace_card(keys, stored, encode(card)):
                return
