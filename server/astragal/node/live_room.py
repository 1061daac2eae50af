"""A room while this node has a use for it: its jobs, its copy, and its members."""

import contextlib
import random
import time
from collections.abc import Callable
from typing import Protocol

from astragal.node import messages
from astragal.node.audience import Audience
from astragal.node.context import Context
from astragal.node.filing import expiry_of
from astragal.node.jobs import NEXT_STEP, Jobs, as_refusal
from astragal.node.member import Caller, Member
from astragal.node.presence import NOBODY, Attendance
from astragal.node.replica import Replica
from astragal.refusal import Refused
from astragal.room.errors import Duplicate, GameFault
from astragal.room.founding import Plan, rematch_plan
from astragal.room.room import Command, Room
from astragal.store.errors import Unavailable
from astragal.store.rooms import Commit

# The feed says when it may have missed something, so this look at Redis is only a last resort.
_CHECK_PAUSE = 60.0
_TICKS_A_COMMAND = 32

Decide = Callable[[Room], Command | None]


class Host(Protocol):
    """What a room needs of the node that holds it."""

    context: Context
    changed_presence: set["LiveRoom"]

    async def found(self, room_id: str, plan: Plan) -> None: ...

    async def review(self, live: "LiveRoom", room: Room) -> None: ...

    def evict(self, live: "LiveRoom") -> None: ...


class LiveRoom:
    __slots__ = ("_context", "_doubting", "_host", "audience", "check_at", "jobs", "keys", "replica")

    def __init__(self, host: Host, room_id: str) -> None:
        self.keys = host.context.store.keys.of_room(room_id)
        self.audience = Audience(room_id)
        self.jobs = Jobs(room_id, host.context.stepping, self._on_idle)
        self.replica = Replica(host.context, self.keys, self.audience, self.jobs, self.doubt)
        self.check_at = time.monotonic() + _CHECK_PAUSE
        self._host = host
        self._context = host.context
        self._doubting = False

    def hear(self, commit: Commit) -> None:
        async def take() -> None:
            before = self.replica.room
            if commit.version != self.replica.version and not self.replica.take(commit):
                self.doubt()
            self._note_seating(before)

        self.jobs.add(take(), lambda refusal: self.doubt())

    def doubt(self) -> None:
        if not self._doubting:
            self._doubting = True
            self.jobs.add(self._check(), self._check_failed)

    def admit(self, member: Member) -> None:
        if not self.audience.members:
            self._context.store.feed.follow(self)
        self.audience.admit(member)
        self.audience.greet(member, self.presence())
        self._note_attendance()

    def dismiss(self, member: Member) -> None:
        self.audience.dismiss(member)
        self._note_attendance()

    def everyone(self) -> Attendance:
        return self.replica.others.total(self._context.heartbeat, self.replica.attendance())

    def presence(self) -> bytes:
        room, everyone = self.replica.room, self.everyone()
        seats = room.state.lineup.seats if room else ()
        online = [
            seat is not None and (seat.bot is not None or seat.player in everyone.players) for seat in seats
        ]
        return messages.presence(self.keys.id, online, everyone.spectators)

    def now(self) -> float:
        """When the running job arrived, in Redis's time, to the millisecond."""
        return (self.jobs.arrived + self._context.heartbeat.offset) * 1000 // 1 / 1000

    async def play(
        self, decide: Decide, caller: Caller | None = None, joining: str | None = None, *, settle: bool = True
    ) -> None:
        """Run the command that `decide` picks for the latest room, if it picks one. For use in a job.

        Whatever the outcome, it is that of the stored room and not of a copy that was behind.
        The steps are those of `Room.apply`.
        """
        replica, lost_races = self.replica, 0
        while True:
            room = replica.room or await replica.sync()
            if room.deadline is not None and settle:
                room = await self._settle_before_command(room)
            try:
                command = decide(room)
                if command is None:
                    if await self._was_behind(
                        confirm=joining is not None and room.seat_of(joining) is not None
                    ):
                        continue
                    return None
                draft = room.draft(self.now())
                await NEXT_STEP
                command(draft)
                await NEXT_STEP
                room.gather(draft)
                await NEXT_STEP
                after, update = room.seal(draft)
                del draft  # Freed now, its memory is reused while the processor still has it cached.
            except (Refused, Duplicate) as outcome:
                if await self._was_behind(confirm=isinstance(outcome, Duplicate)):
                    continue
                if isinstance(outcome, Duplicate) and caller is not None:
                    return caller.reply(messages.duplicate(outcome.seq))
                raise
            await NEXT_STEP
            reseated = after.state.lineup is not room.state.lineup
            if reseated and after.state.lineup.next and not room.state.lineup.next:
                await self._host.found(after.state.lineup.next, rematch_plan(after))
            stored = await replica.commit(
                after, update, caller=caller, joining=joining, contested=lost_races > 0
            )
            if reseated or not stored:
                self._note_seating(room if stored else None)
            if stored:
                return None
            lost_races += 1

    async def settle(self, room: Room) -> Room:
        """Commit the clocks and timers that were due when the running job arrived. For use in a job."""
        outage_end = await self._context.heartbeat.outage_end() if room.state.clock else 0.0
        now = self.now()
        if outage_end > now and room.needs_tick(now, outage_end):
            now = outage_end
        for attempt in range(_TICKS_A_COMMAND):
            if not room.needs_tick(now, outage_end):
                break
            due = room.deadline or now
            try:
                after, update = room.tick(now, outage_end)
            except Refused:
                if not await self._was_behind(confirm=False):
                    raise
            else:
                if await self.replica.commit(after, update, contested=attempt > 0) and due <= now:
                    self._context.tally.timer_lateness.append(self._context.heartbeat.now() - due)
            self._note_seating(room)
            room = self.replica.room or room
        return room

    async def _settle_before_command(self, room: Room) -> Room:
        try:
            return await self.settle(room)
        except Refused as refusal:
            # A game's failing timer must not also stop its players from resigning.
            if not (isinstance(refusal, GameFault) or refusal.code == "illegal_action"):
                raise
            as_refusal(refusal, f"room {self.keys.id}")
            return self.replica.room or room

    async def _was_behind(self, *, confirm: bool) -> bool:
        replica = self.replica
        confirm = confirm and self._context.settings.wait_replicas > 0
        if replica.vouched_for and not confirm:
            return False
        before = replica.room
        behind = await replica.sync(confirm=confirm) is not before
        self._host.changed_presence.add(self)
        return behind

    async def _check(self) -> None:
        self._doubting = False
        # At random, or a crowd that arrived together would be checked together ever after.
        self.check_at = time.monotonic() + _CHECK_PAUSE * random.uniform(0.5, 1)
        room = await self.replica.sync()
        self._host.changed_presence.add(self)
        self._check_on_expiry(room)
        with contextlib.suppress(Unavailable):
            await self._host.review(self, room)

    def _check_failed(self, refusal: Refused) -> None:
        self._doubting = False
        if isinstance(refusal, Unavailable):
            self.check_at = 0.0
        elif not self.audience.members:
            self.replica.announced = NOBODY  # The room is beyond use, and trying again would keep it cached.

    def _note_seating(self, before: Room | None) -> None:
        room = self.replica.room
        if room is not None and (before is None or room.state.lineup != before.state.lineup):
            self._host.changed_presence.add(self)
            self._check_on_expiry(room)

    def _check_on_expiry(self, room: Room) -> None:
        expires_in = expiry_of(room, self._context.settings) - self._context.heartbeat.now()
        if expires_in > -1:  # Or else it was stored under a longer lifetime than this node's.
            self.check_at = min(self.check_at, time.monotonic() + expires_in)

    def _note_attendance(self) -> None:
        """A player's coming or going is stored at once. A count of spectators can wait for the next round."""
        self._host.changed_presence.add(self)
        announced, attendance = self.replica.announced, self.replica.attendance()
        if announced is None or announced.players != attendance.players or NOBODY in (announced, attendance):
            self.doubt()

    def _on_idle(self) -> None:
        if not self.audience.members:
            if self.replica.announced == NOBODY:
                self._host.evict(self)
            else:
                self.check_at = 0.0
