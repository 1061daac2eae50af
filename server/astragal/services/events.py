"""The events that a backend is told: as pages that it asks for, by webhook, or in its own process."""

import asyncio
import heapq
import time
from collections.abc import Awaitable, Callable, Collection
from typing import Any

import msgspec

from astragal.node import cursors
from astragal.node.context import Context
from astragal.node.relay import Consumer
from astragal.refusal import Refused
from astragal.room.events import PUBLIC, Event
from astragal.services.players.erasure import Erasure
from astragal.shards import SHARDS
from astragal.store.rooms import PAGE_BYTES

Receiver = Callable[[dict[str, Any]], Awaitable[object]]

_A_SHARD = 16
_POLL_PAUSE = 0.2


class Events:
    def __init__(self, context: Context, erasure: Erasure) -> None:
        self._context = context
        self._erasure = erasure

    def consumer(self, name: str, types: Collection[str], receive: Receiver) -> Consumer:
        async def handle(event: Event) -> None:
            await receive(await self._shown(event))

        return Consumer(name, types, handle, gives_up=True)

    async def page(self, cursor: str | None, wait: float, stop: Callable[[], bool]) -> dict[str, Any]:
        """It is empty only if there is no event after `wait` seconds, or once `stop` says so."""
        places: list[str | None] = [*self._places(cursor)] if cursor else [None] * len(SHARDS)
        deadline = time.monotonic() + wait
        while True:
            pages = await asyncio.gather(*map(self._read, SHARDS, places))
            places = [place for place, _ in pages]
            # Merged and not sorted: within a shard, the stored order holds whatever the times.
            read = list(heapq.merge(*(events for _, events in pages), key=lambda event: event.at))
            found = [event for event in read if event.type in PUBLIC]
            if found or (not read and (time.monotonic() >= deadline or stop())):
                given_at = f"{round(self._context.heartbeat.now() * 1000)}-0"
                shown = await asyncio.gather(*map(self._shown, found))
                return {"events": shown, "cursor": cursors.pack([given_at, *(place for place, _ in pages)])}
            await asyncio.sleep(0 if read else _POLL_PAUSE)

    async def _shown(self, event: Event) -> dict[str, Any]:
        return await self._erasure.masked(event.public())

    def _places(self, cursor: str) -> list[str]:
        """Before the shards' places stands the time at which it was given."""
        given_at, *places = cursors.unpack(cursor, "/api/events", [1 + len(SHARDS)])
        age = self._context.heartbeat.now() - cursors.numbers(given_at)[0] / 1000
        if age > self._context.settings.events_ttl:
            raise _too_old()
        return places

    async def _read(self, shard: str, place: str | None) -> tuple[str, list[Event]]:
        size = PAGE_BYTES // len(SHARDS)
        dropped, entries = await self._context.store.outbox.read(
            shard, place or cursors.START, _A_SHARD, size
        )
        if place is not None and cursors.numbers(place) < cursors.numbers(dropped):
            raise _too_old()
        events = [msgspec.json.decode(stored, type=Event) for _, stored in entries]
        return entries[-1][0] if entries else place or dropped, events


def _too_old() -> Refused:
    why = "`cursor` is older than --events-ttl, so events may have been dropped: start again without one"
    return Refused("gone", why)
