"""Carrying out what games ask of the world: see room/asking.py.

A request wakes the room's timer, and the node whose commit takes it does the work. If that node dies, or
meets a refusal that may pass, its lease runs out and the timer wakes another.
"""

import asyncio
import contextlib
from collections.abc import Callable, Coroutine, Sequence
from typing import Any

from astragal.calls import Calls
from astragal.game import _OUTSIDE
from astragal.node import children
from astragal.node.context import Context
from astragal.node.fair_queue import FairQueue
from astragal.node.live_room import LiveRoom
from astragal.redis.errors import Unavailable
from astragal.refusal import Fault, Refused, as_refusal, log_if_fault
from astragal.room import asking
from astragal.room.answering import LEASE, Answer, NoteOpened, RenewLease, TakeRequests
from astragal.room.commands import Command
from astragal.room.config import Config
from astragal.room.events import Event
from astragal.room.room import Room
from astragal.room.state import Call, Reply, Request

_MOST_CALLS = 256
_MOST_TRIES = 5
"""For a call that takes its node down with it, or for something that no node turns out to have."""


class Errands:
    def __init__(self, context: Context, open_room: Callable[[str], LiveRoom]) -> None:
        self._context = context
        self._open_room = open_room
        self._calls = Calls()
        self._places = FairQueue(_MOST_CALLS)

    async def take(self, live: LiveRoom) -> Room:
        """In the room's turn: take the requests that are due, and set to work on them."""
        ids: tuple[str, ...] = ()

        def choose(room: Room) -> Command | None:
            nonlocal ids
            ids = tuple(each for each, due in asking.due(room.state).items() if due <= live.now())
            return TakeRequests(ids) if ids else None

        await live.play(choose)
        room = live.cache.room
        assert room is not None
        config, rooms = room.config, []
        for request in (each for each in room.state.requests.values() if each.id in ids):
            if request.reply is not None:
                self._start(config, self._answer(config.id, request.id, request.reply))
            elif isinstance(request.errand, Call):
                self._start(config, self._call(config, request, request.errand))
            else:
                rooms.append(request)
        if rooms:
            self._start(config, self._see_to_rooms(config, rooms))
        return room

    async def tell_parent(self, event: Event) -> None:
        """Consume the end of a room. A parent that this node cannot tell finds out when it next looks."""
        if event.parent is None or event.status == "finished":
            return
        try:
            await self._answer(event.parent, event.room, children.reply_of(event.result))
        except Unavailable:
            raise
        except Refused as refusal:
            log_if_fault(refusal, f"room {event.parent}")

    async def _answer(self, room_id: str, request_id: str, reply: Reply) -> None:
        """Give the game the first reply to come. If it fails to take that, the room keeps it for later."""

        def choose(room: Room, keep: bool = False) -> Command | None:
            request = asking.find(room.state, request_id)
            if request is None or (request.reply and (keep or room.state.seating.paused)):
                return None
            return Answer(request_id, request.reply or reply, keep)

        live = self._open_room(room_id)
        async with live.queue:
            try:
                await live.play(choose)
            except Refused as refusal:
                if refusal.code not in ("internal", "illegal_action", "too_many"):
                    raise
                why = f"on_result() could not take an answer: {refusal.message}"
                fault = refusal if refusal.code == "internal" else Fault(why)
                log_if_fault(fault, f"room {room_id}")
                await live.play(lambda room: choose(room, keep=True))

    def _start(self, config: Config, work: Coroutine[Any, Any, None]) -> None:
        async def attempt() -> None:
            try:
                await work
            except Refused as refusal:
                log_if_fault(refusal, f"room {config.id}")

        self._context.tasks.spawn(attempt())

    async def _call(self, config: Config, request: Request, call: Call) -> None:
        is_here = call.function in _OUTSIDE
        if request.tries > _MOST_TRIES:
            why = "gave no answer" if is_here else "was not there"
            error = f"{call.function} {why} on {_MOST_TRIES} nodes in turn"
            return await self._answer(config.id, request.id, Reply(error=error))
        if not is_here:
            return None
        place = self._places.place(config.origin, config.host)
        running = asyncio.create_task(self._calls.run(call, request.id, place))
        try:
            while not (await asyncio.wait([running], timeout=LEASE / 3))[0]:
                with contextlib.suppress(Unavailable):
                    if not await self._note(config.id, [request.id], RenewLease(request.id)):
                        return None
        finally:
            running.cancel()
        return await self._answer(config.id, request.id, running.result())

    async def _see_to_rooms(self, config: Config, requests: Sequence[Request]) -> None:
        """The outbox brings a room's end. Looking at it, ever more rarely, covers what a failover loses."""
        opened = []
        for request in requests:
            if self._context.heartbeat.now() > request.due:
                break  # It is another node's by now.
            try:
                reply = await children.see_to(self._context, self._open_room(request.id), config, request)
            except Refused as refusal:
                may_pass = refusal.code == "unknown_game" and request.tries < _MOST_TRIES
                if may_pass or refusal.code in ("unavailable", "rate_limited"):
                    continue
                reply = Reply(error=as_refusal(refusal, f"room {request.id}").message)
            if reply is not None:
                await self._answer(config.id, request.id, reply)
            elif not request.opened:
                opened.append(request.id)
        if opened:
            await self._note(config.id, opened, NoteOpened(tuple(opened)))

    async def _note(self, room_id: str, ids: Sequence[str], command: Command) -> bool:
        """False if the room no longer waits for any of these."""

        def choose(room: Room) -> Command | None:
            waits = any(each.id in ids and not each.reply for each in room.state.requests.values())
            return command if waits else None

        live = self._open_room(room_id)
        async with live.queue:
            return await live.play(choose) is not None
