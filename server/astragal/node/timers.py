"""Firing the stored timers. Any node fires any room's, and the commit lets only one of them count."""

import asyncio
import contextlib
import itertools
import logging
import time
from collections import Counter

from astragal.node.bot_turn import play_for_bot
from astragal.node.bots import BotPool
from astragal.node.context import Context
from astragal.node.errands import Errands
from astragal.node.live_room import LiveRoom
from astragal.node.merging import settle
from astragal.node.rooms import LiveRooms
from astragal.redis.errors import Unavailable
from astragal.refusal import Refused
from astragal.room.room import Room
from astragal.shards import SHARDS
from astragal.tasks import Tasks, until_round

log = logging.getLogger(__name__)

_POLL_PAUSE = 0.2
_LOOK_AHEAD = 0.5
# A node that has the room's members fires first, which saves the others a conflict.
_STRANGER_DELAY = 0.04
_A_SHARD = 50
_MOST_AT_ONCE = 2000
_POLLS_A_NOTE = 2
_FIRST_BACKOFF, _LONGEST_BACKOFF = 1.0, 60.0


class Timers:
    def __init__(self, context: Context, rooms: LiveRooms, bots: BotPool, errands: Errands) -> None:
        self._context = context
        self._rooms = rooms
        self._bots = bots
        self._errands = errands
        self._scheduled: dict[str, asyncio.TimerHandle] = {}
        self._firing: set[str] = set()
        self._thinking: set[str] = set()
        self._backing_off: dict[str, tuple[float, float]] = {}
        """For a room whose timer failed: when to try again, and how long that pause was."""
        self._polling: set[str] = set()
        self._polled_at = dict.fromkeys(SHARDS, 0.0)
        self._tasks = Tasks()
        self._running = False

    def expect(self, room_id: str, due: float) -> None:
        """Fire the room's timer on time, if that is sooner than the next poll would find it."""
        wait = due - self._context.heartbeat.now()
        if wait <= _LOOK_AHEAD and self._running:
            self._schedule(room_id, wait)

    async def run(self) -> None:
        self._running = True
        try:
            for poll in itertools.count():
                self._poll_all()
                await asyncio.sleep(until_round(_POLL_PAUSE))
                # Serving means reaching every shard, or an outage of one would go unrecorded.
                if poll % _POLLS_A_NOTE == 0 and min(self._polled_at.values()) > time.monotonic() - 1:
                    self._tasks.spawn(self._note_serving())
        finally:
            self._running = False
            for handle in self._scheduled.values():
                handle.cancel()
            self._tasks.cancel()

    def _poll_all(self) -> None:
        now = time.monotonic()
        for room_id, (until, pause) in list(self._backing_off.items()):
            if now > until + pause + _FIRST_BACKOFF and room_id not in self._firing:
                del self._backing_off[room_id]
        known = {*self._scheduled, *self._firing, *self._thinking, *self._backing_off}
        passed_over = Counter(room_id[:2] for room_id in known)
        horizon = self._context.heartbeat.now() + _LOOK_AHEAD
        # Each server is asked apart, so that one that hangs delays only its own rooms.
        by_server: dict[object, dict[str, int]] = {}
        for shard in SHARDS:
            if shard not in self._polling:
                server = self._context.store.topology.address_of(shard)
                by_server.setdefault(server, {})[shard] = _A_SHARD + passed_over.get(shard, 0)
        for most in by_server.values():
            self._polling.update(most)
            self._tasks.spawn(self._poll(most, horizon))

    async def _poll(self, most: dict[str, int], horizon: float) -> None:
        try:
            timers = await self._context.store.indexes.due(most, horizon)
        except Unavailable:
            return
        finally:
            self._polling.difference_update(most)
        self._polled_at |= dict.fromkeys(most, time.monotonic())
        for room_id, due in timers:
            if (
                room_id not in self._scheduled
                and room_id not in self._firing
                and len(self._tasks) - len(self._thinking) < _MOST_AT_ONCE
            ):
                self._expect_stored(room_id, due)

    def _expect_stored(self, room_id: str, due: float) -> None:
        """A node that has the room resets a timer that is too soon at once, before others load it."""
        wait = due - self._context.heartbeat.now()
        if room_id in self._rooms:
            room = self._rooms[room_id].cache.room
            wanted = room and room.timer_at(self._context.heartbeat.now())
            self._schedule(room_id, 0 if wanted and wanted > due + _LOOK_AHEAD else wait)
        elif wait <= _POLL_PAUSE:
            self._schedule(room_id, wait + _STRANGER_DELAY)

    async def _note_serving(self) -> None:
        with contextlib.suppress(Refused):
            await self._context.store.nodes.note_serving()

    def _is_backing_off(self, room_id: str) -> bool:
        return room_id in self._backing_off and time.monotonic() < self._backing_off[room_id][0]

    def _schedule(self, room_id: str, wait: float) -> None:
        if earlier := self._scheduled.get(room_id):
            earlier.cancel()
        # The loop's timers can be a millisecond early.
        wait = wait + 0.002 if wait > 0 else 0
        self._scheduled[room_id] = asyncio.get_running_loop().call_later(wait, self._wake, room_id)

    def _wake(self, room_id: str) -> None:
        del self._scheduled[room_id]
        if room_id not in self._firing and not self._is_backing_off(room_id):
            self._firing.add(room_id)
            self._tasks.spawn(self._fire(room_id))

    async def _fire(self, room_id: str) -> None:
        live = self._rooms.open(room_id)
        try:
            with live.queue.kept_open():  # Or each poll would load the room again while its bot waits.
                try:
                    async with live.queue:
                        room = await self._run_due(live)
                    if room.state.seating.moving is not None and room.is_due(self._context.heartbeat.now()):
                        return await settle(self._rooms.open, room)
                finally:
                    self._firing.discard(room_id)
                await self._follow_up(live, room)
        except Refused as refusal:
            await self._failed(live, refusal)

    async def _run_due(self, live: LiveRoom) -> Room:
        room = live.cache.room
        if room is None or not room.is_due(live.now()):
            room = await live.cache.refresh()
            if not room.is_due(live.now()):
                due = room.timer_at(live.now())
                await self._context.store.indexes.reset_timer(live.keys, live.cache.version, due)
        self._rooms.absences.notice(live)
        if room.state.requests:  # First, so that a game's failing timer does not hold them up.
            room = await self._errands.take(live)
        return await live.run_due(room)

    async def _follow_up(self, live: LiveRoom, room: Room) -> None:
        room_id, bot_due = live.keys.id, room.state.bot_due
        bot_is_due = bot_due is not None and bot_due <= self._context.heartbeat.now()
        if (due := room.deadline if bot_is_due else room.wakes_at) is not None:
            self.expect(room_id, due)
        if bot_is_due and room_id not in self._thinking:
            self._thinking.add(room_id)
            try:
                await play_for_bot(self._context, self._bots, live, room.config)
            finally:
                self._thinking.discard(room_id)

    async def _failed(self, live: LiveRoom, refusal: Refused) -> None:
        room_id = live.keys.id
        if refusal.code == "no_room":
            with contextlib.suppress(Refused):
                await self._context.store.indexes.reset_timer(live.keys, b"", None)
        elif not isinstance(refusal, Unavailable):
            pause = _FIRST_BACKOFF
            if room_id in self._backing_off:
                pause = min(2 * self._backing_off[room_id][1], _LONGEST_BACKOFF)
            self._backing_off[room_id] = (time.monotonic() + pause, pause)
            log.warning("room %s: its timer waits %g s, because %s", room_id, pause, refusal.message)
