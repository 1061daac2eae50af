"""A room that this node has in use: its queue, its copy and its members. `play` is a move's whole way."""

import asyncio
import contextlib
import random
import secrets
import time
from collections.abc import Awaitable, Callable, Container, Mapping
from dataclasses import replace
from functools import partial
from typing import Protocol

import msgspec

from astragal.node import lending, messages
from astragal.node.cached_room import CachedRoom
from astragal.node.context import Context
from astragal.node.members import Member, Members
from astragal.node.messages import Change, Joined, Missed
from astragal.node.presence import NOBODY, Presence
from astragal.node.queue import RoomQueue
from astragal.node.rematches import Rematches
from astragal.redis.errors import Unavailable
from astragal.refusal import Refused, log_if_fault
from astragal.room.asking import new_rooms
from astragal.room.commands import Command
from astragal.room.config import require_entry
from astragal.room.creating import RoomSpec
from astragal.room.effects import effects, expiry_of
from astragal.room.errors import Duplicate, GameFault
from astragal.room.room import Room
from astragal.room.state import BOT_PREFIX, NOTHING, Loan
from astragal.room.update import Update
from astragal.store.rooms import Commit

# Pub/sub says when it may have missed something, so this look at Redis is only a last resort.
_CHECK_PAUSE = 60.0
_MOST_DELAYS = 10
_TICKS_A_COMMAND = 32

Choose = Callable[[Room], Command | None]
"""Picks the command for the latest room, or None if there is nothing to do. It may be called again."""
Decide = Callable[[Mapping[str, Loan]], tuple[Room, Update]]


class Owner(Protocol):
    """What a room needs of the collection that holds it."""

    context: Context
    changed_presence: set["LiveRoom"]
    rematches: Rematches
    on_check: Callable[["LiveRoom", Room], Awaitable[None]]

    def evict(self, live: "LiveRoom") -> None: ...


class LiveRoom:
    """Its public coroutines are for the task whose turn it is: see `queue`."""

    __slots__ = (
        "_checking",
        "_context",
        "_delays",
        "_owner",
        "cache",
        "check_at",
        "keys",
        "members",
        "queue",
    )

    def __init__(self, owner: Owner, room_id: str) -> None:
        self.keys = owner.context.store.keys.of_room(room_id)
        self.queue = RoomQueue(room_id, owner.context.store.batcher.stopwatch, self._on_idle)
        self.members = Members(room_id)
        self.cache = CachedRoom(owner.context, self.keys, self.members)
        self.check_at = time.monotonic() + _CHECK_PAUSE
        self._owner = owner
        self._context = owner.context
        self._checking = False
        self._delays = 0

    async def play(
        self,
        choose: Choose,
        sender: Member | None = None,
        joining: str | None = None,
        receipt: str | None = None,
    ) -> Change | None:
        """Run a command. Any outcome, a refusal too, is that of the stored room and not of a stale copy."""
        contested = False
        while True:
            room, now = self.cache.room or await self.cache.refresh(), self.now()
            if room.deadline is not None:
                room = await self._run_due_if_possible(room)

            # Decide
            try:
                command = choose(room)
                outcome = None if command is None else room.apply(command, now)
            except (Refused, Duplicate) as refusal:
                if await self._was_stale(confirm=isinstance(refusal, Duplicate)):
                    continue
                raise
            if outcome is None:
                if await self._was_stale(confirm=joining is not None and room.seat_of(joining) is not None):
                    continue
                return None

            # Commit
            if command and lending.lacks_kits(outcome[0]):
                change = await self._seat(
                    outcome[0], partial(_apply_with_loans, room, command, now), joining, receipt
                )
            else:
                change = await self._commit(room, *outcome, joining, contested, receipt)
            if change is None:  # Another node was first, and the copy is now its room.
                contested = True
                continue

            # Send
            self.members.send_update(change, sender)
            return change

    async def create(self, spec: RoomSpec, joining: str | None = None, receipt: str | None = None) -> bool:
        """Create the room, unless it exists."""
        if self.cache.room is not None or spec.options.get("kept_gear"):  # Borrow nothing for a repeat.
            try:
                await self.cache.refresh()
                return False
            except Refused as refusal:
                if refusal.code != "no_room":
                    raise
        elif archive := self._context.archive:
            with contextlib.suppress(Unavailable):  # The tombstone then has to do.
                await archive.recall(self.keys)
        where = self.keys.id, secrets.token_bytes(32), self.now()
        room, update = spec.create(*where)
        if lending.lacks_kits(room):
            change = await self._seat(
                room, lambda loans: replace(spec, loans=loans).create(*where), joining, receipt
            )
            return change is not None
        return await self._commit(None, room, update, joining, receipt=receipt) is not None

    async def run_due(self, room: Room) -> Room:
        """Commit the clocks and timers that were due when this turn's task arrived."""
        heartbeat, now = self._context.heartbeat, self.now()
        outage_end = await heartbeat.outage_end() if room.state.clock or room.state.due else 0.0
        if outage_end > now and room.needs_tick(now, outage_end):
            now = outage_end
        for attempt in range(_TICKS_A_COMMAND):
            if not room.needs_tick(now, outage_end):
                break
            try:
                outcome = room.tick(now, outage_end)
            except Refused:
                if not await self._was_stale(confirm=False):
                    raise
            else:
                if change := await self._commit(room, *outcome, contested=attempt > 0):
                    self.members.send_update(change)
                    if room.deadline is not None and room.deadline <= now:
                        self._context.stats.timer_lateness.append(heartbeat.now() - room.deadline)
            room = self.cache.room or room
        return room

    def now(self) -> float:
        """When this turn's task arrived, in the nodes' time."""
        return self._context.heartbeat.at(self.queue.arrived)

    async def _run_due_if_possible(self, room: Room) -> Room:
        """A game's failing timer must not also stop its players from resigning."""
        try:
            return await self.run_due(room)
        except Refused as refusal:
            if not (isinstance(refusal, GameFault) or refusal.code == "illegal_action"):
                raise
            log_if_fault(refusal, f"room {self.keys.id}")
            return self.cache.room or room

    async def _commit(
        self,
        before: Room | None,
        after: Room,
        update: Update,
        joining: str | None = None,
        contested: bool = False,
        receipt: str | None = None,
    ) -> Change | None:
        reseated = before is None or after.state.seating is not before.state.seating
        rematch = after.state.seating.next if reseated and _names_a_rematch(before, after) else None
        if rematch:
            await self._owner.rematches.leave_note(after, rematch)
        if after.state.requests and (opening := new_rooms(before.state if before else None, after.state)):
            await asyncio.gather(*(self._owner.rematches.leave_note(after, each) for each in opening))
        try:
            also = effects(before, after, self._present(joining))
            if receipt:
                also["receipt"] = receipt
            change = await self.cache.commit(after, update, also, joining, contested)
        except BaseException:
            self.mark_stale()  # It may have been stored all the same, and the members must then hear of it.
            raise
        if reseated or change is None:
            self._note_seating()
        if change is not None and rematch:
            self._context.tasks.spawn(self._owner.rematches.create_now(after))
        if change is not None and after.wakes_at is not None:
            self._context.on_timer(self.keys.id, after.wakes_at)
        return change

    async def _seat(
        self, lacking: Room, decide: Decide, joining: str | None, receipt: str | None
    ) -> Change | None:
        """Commit a command that seats people with kept gear. `lacking` is its outcome without their kits."""
        before = self.cache.room
        return await lending.commit_with_kits(
            self._context,
            self.cache,
            lacking,
            lambda loans: self._commit(before, *decide(loans), joining, receipt=receipt),
        )

    async def _was_stale(self, *, confirm: bool) -> bool:
        """With `confirm`, also wait for Redis's replicas: the answer will say that something is stored."""
        confirm = confirm and self._context.settings.wait_replicas > 0
        if self.cache.fresh_at >= self.queue.arrived and not confirm:
            return False
        before = self.cache.room
        stale = await self.cache.refresh(confirm) is not before
        self._note_seating()
        return stale

    # Members

    def admit(self, member: Member | None, missed: Missed | None = None) -> Joined:
        """From now on the member gets the room's updates, so it must be sent the answer at once."""
        room = self.cache.room
        assert room is not None
        if member is None or member.closed:
            self._note_presence()  # It may have been stored with a seat.
            return Joined(room, self.cache.version, None)
        require_entry(room.config, room.state.seating, member.player)  # They may have lost their seat since.
        if not self.members.players:
            self._context.store.subscriptions.add(self.keys.room, self)
        self.members.add(member)
        self.members.note_told(member, presence := self.presence_message())
        self._note_presence()
        return Joined(room, self.cache.version, room.seat_of(member.player), missed, presence)

    def dismiss(self, member: Member) -> None:
        self.members.remove(member)
        self._note_presence()

    def everyone(self) -> Presence:
        return self.cache.others.total(self._context.heartbeat, self.cache.presence())

    def _present(self, joining: str | None) -> Container[str]:
        if joining is None and not self.cache.others:
            return self.members.players
        return {joining or "", *self.members.players, *self.everyone().players}

    def presence_message(self) -> bytes:
        room, everyone = self.cache.room, self.everyone()
        seats = room.state.seating.seats if room else ()
        online = [
            seat is not None and (seat.player.startswith(BOT_PREFIX) or seat.player in everyone.players)
            for seat in seats
        ]
        return messages.presence(self.keys.id, online, everyone.spectators)

    def _note_presence(self) -> None:
        """A player's coming or going is stored at once. A count of spectators can wait for the next round."""
        self._owner.changed_presence.add(self)
        announced, presence = self.cache.announced, self.cache.presence()
        if announced is None or announced.players != presence.players or NOBODY in (announced, presence):
            self.mark_stale()

    # Keeping up with other nodes

    @property
    def shard(self) -> str:
        return self.keys.shard

    def hear(self, message: bytes) -> None:
        node, _, rest = message.partition(b" ")
        if node.decode(errors="replace") != self._context.store.node_id:
            commit = Commit.from_message(rest)
            if commit is None:
                self.mark_stale()
            else:
                self._context.tasks.spawn(self._take(commit))

    def mark_stale(self) -> None:
        """Have the copy checked against Redis, in its turn."""
        if not self._checking:
            self._checking = True
            self._context.tasks.spawn(self._check())

    def check_unless_moving(self) -> None:
        """For when `check_at` has come. An update shows that the copy is current, but not who is online."""
        room = self.cache.room
        if self.check_at and room is not None and room.status == "playing":
            wait = min(room.state.at + _CHECK_PAUSE, expiry_of(room)) - self._context.heartbeat.now()
            if 0 < wait <= _CHECK_PAUSE and self._delays < _MOST_DELAYS:
                self._delays += 1
                self.check_at = time.monotonic() + wait
                return
        self.mark_stale()

    async def _take(self, commit: Commit) -> None:
        try:
            async with self.queue:
                if commit.version != self.cache.version and not self.cache.take(commit):
                    self.mark_stale()
                if commit.cold:
                    self._note_seating()
        except Refused:
            self.mark_stale()

    async def _check(self) -> None:
        try:
            async with self.queue:
                self._checking, self._delays = False, 0
                # At random, or a crowd that arrived together would be checked together ever after.
                self.check_at = time.monotonic() + _CHECK_PAUSE * random.uniform(0.5, 1)
                room = await self.cache.refresh(restore=False)
                self._note_seating()
                with contextlib.suppress(Unavailable):
                    await self._owner.on_check(self, room)
        except Unavailable:
            self._checking, self.check_at = False, 0.0
        except Refused:
            if not self.members.players and not self.queue.busy:
                self._owner.evict(self)  # The room is beyond use, and trying again would keep it cached.

    def _note_seating(self) -> None:
        """The seats or the status may have changed, and with them who is online and when the room expires."""
        self._owner.changed_presence.add(self)
        if self.cache.room is not None:
            expires_in = expiry_of(self.cache.room) - self._context.heartbeat.now()
            if expires_in > -1:  # Or else it was stored under a longer lifetime than this node's.
                self.check_at = min(self.check_at, time.monotonic() + expires_in)

    def _on_idle(self) -> None:
        if not (self.members.players or self._checking):
            if self.cache.announced == NOBODY:
                self._owner.evict(self)
            else:
                self.check_at = 0.0


def _apply_with_loans(
    room: Room, command: Command, now: float, loans: Mapping[str, Loan]
) -> tuple[Room, Update]:
    return room.apply(msgspec.structs.replace(command, loans=loans), now)


def _names_a_rematch(before: Room | None, after: Room) -> bool:
    return (
        before is not None
        and before.state.game != NOTHING
        and before.state.seating.next != after.state.seating.next
    )
