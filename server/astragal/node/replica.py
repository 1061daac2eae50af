"""A node's copy of one room. It changes only by what Redis has stored, and members hear of each change."""

import asyncio
from collections.abc import Callable

from astragal.node.audience import Audience
from astragal.node.context import Context
from astragal.node.filing import filing_for, renewal_of
from astragal.node.jobs import Jobs
from astragal.node.member import Caller
from astragal.node.messages import RESET, Missed
from astragal.node.presence import NO_OTHERS, NOBODY, Attendance, Presence
from astragal.node.reading import read_charter, read_room, read_state, read_update
from astragal.room.errors import Unsupported
from astragal.room.ids import no_room
from astragal.room.room import Room
from astragal.room.state import encode_state
from astragal.room.terms import Terms
from astragal.room.update import Update
from astragal.store.batcher import PATIENCE
from astragal.store.errors import Damaged, Unavailable
from astragal.store.keys import RoomKeys
from astragal.store.rooms import STORED, Commit, Entry, Found, Newer, why_not_stored

PAGE = 1000
_HELD_PAUSE = 0.01


class Replica:
    __slots__ = (
        "_audience",
        "_context",
        "_doubt",
        "_jobs",
        "_keys",
        "_renew_at",
        "_vouched",
        "announced",
        "others",
        "room",
        "version",
    )

    def __init__(
        self, context: Context, keys: RoomKeys, audience: Audience, jobs: Jobs, doubt: Callable[[], None]
    ) -> None:
        self.room: Room | None = None
        self.version = b""
        self.others = NO_OTHERS
        self.announced: Attendance | None = NOBODY
        """This node's stored presence entry; None while a write of it is in doubt."""
        self._context = context
        self._keys = keys
        self._audience = audience
        self._jobs = jobs
        self._doubt = doubt
        self._renew_at = 0.0
        """From this time on, a commit must set the expiry again."""
        self._vouched = 0

    @property
    def vouched_for(self) -> bool:
        """Whether Redis has confirmed the copy since the running job arrived."""
        return self._vouched >= self._jobs.number

    def attendance(self) -> Attendance:
        if self.room is None:
            return NOBODY
        return Attendance.among(self._audience.players, self.room.state.lineup.seats)

    async def sync(self, *, confirm: bool = False) -> Room:
        """Take whatever is newer from Redis, and store this node's presence."""
        arrivals, attendance = self._jobs.arrivals, self.attendance()
        seq = self.room.state.seq if self.room else 0
        lapsed = self.others.lapsed(self._context.heartbeat)
        if attendance != self.announced:
            self.announced = None
        found = await self._context.store.rooms.sync(
            self._keys,
            self.version,
            seq,
            attendance.encode(),
            lapsed,
            confirm=confirm,
            deadline=self._jobs.arrived + PATIENCE,
        )
        self.announced = attendance
        return await self._adopt(found, arrivals)

    async def commit(
        self,
        after: Room,
        update: Update,
        *,
        caller: Caller | None = None,
        joining: str | None = None,
        contested: bool = False,
    ) -> bool:
        """Store the next room and send its update; or take what another node stored first, and say False.

        A player who is `joining` is present from the moment that they have a seat.
        """
        context, before, arrivals = self._context, self.room, self._jobs.arrivals
        filing = attendance = None
        if (
            before is None
            or contested
            or after.state.at >= self._renew_at
            or after.state.lineup is not before.state.lineup
            or after.wakes_at != before.wakes_at
        ):
            filing = filing_for(before, after, self._renew_at, context.settings)
            filing.contested = contested
            if joining is not None:
                attendance = Attendance.among({*self._audience.players, joining}, after.state.lineup.seats)
                filing.presence, self.announced = attendance.encode(), None

        rooms, deadline = context.store.rooms, self._jobs.arrived + PATIENCE
        version, parts = rooms.new_version(), encode_state(after.state, before.state if before else None)
        proposal = Commit(self.version, version, update.seq, update.encode(), *parts)
        commit = rooms.commit(self._keys, proposal, filing, deadline)
        del parts, proposal  # Memory that is freed at once is reused while it is still in the cache.
        try:
            while (reply := await commit) != STORED:
                if (found := why_not_stored(reply)) != "held":
                    context.tally.conflicts += 1
                    await self._adopt(found, arrivals)
                    return False
                await asyncio.sleep(_HELD_PAUSE)
                commit = rooms.again(commit)
        except Unavailable:
            self._doubt()  # It may have been stored all the same, and the members must then hear of it.
            raise

        self.room, self.version, self._vouched = after, version, arrivals
        if filing is not None:
            self._renew_at = renewal_of(after, context.settings)
            self.announced = attendance or self.announced
        self._audience.send_update(after, before, update, version, caller)
        if after.wakes_at is not None:
            context.on_timer(self._keys.id, after.wakes_at)
        return True

    def take(self, commit: Commit) -> bool:
        """Take another node's commit from the feed, if it is the very next one."""
        before = self.room
        if before is None or commit.parent != self.version:
            return False
        room = read_room(before.terms, read_state(commit.state, commit.standing, before.state), before)
        update = read_update(commit.seq, commit.update)
        self.room, self.version = room, commit.version
        if room.state.lineup is not before.state.lineup:
            self._renew_at = 0.0
        self._audience.send_update(room, before, update, commit.version)
        return True

    async def missed(self, since: int, version: str | None) -> Missed:
        """What followed `since`, up to the copy. The copy may move on meanwhile."""
        while True:
            assert self.room is not None
            seq = self.room.state.seq
            if since >= seq:
                same = since == seq and (version is None or version.encode() == self.version)
                return Missed([]) if same else RESET
            first = max(since + 1, seq - PAGE + 1)
            history = self._context.store.rooms.history
            start, entries = await asyncio.gather(
                history(self._keys, since, since), history(self._keys, first, seq)
            )
            if not entries or entries[-1].version != self.version:
                await self._resync()
                continue
            if since and version is not None and [entry.version for entry in start] != [version.encode()]:
                return RESET
            _require_whole(entries, first)
            return Missed([read_update(entry.seq, entry.update) for entry in entries], first > since + 1)

    def _start_from(self, room: Room | None, version: bytes) -> None:
        """Take a room that was read from Redis, so whose expiry this node does not know."""
        self.room, self.version, self._renew_at = room, version, 0.0

    async def _resync(self) -> None:
        """The stored history does not lead to the copy, so the stored state must be another too."""
        version = self.version
        await self.sync()
        if self.version == version:
            raise Damaged("the room's history does not lead to its state")

    async def _adopt(self, found: Found | None, arrivals: int) -> Room:
        if found is None:
            self._start_from(None, b"")
            self.others, self.announced = NO_OTHERS, NOBODY
            self._audience.send_gone()
            raise no_room(self._keys.id)
        try:
            self.others = Presence(found.presence, without=self._context.store.node_id) or NO_OTHERS
        except (ValueError, TypeError, AttributeError) as error:
            raise Damaged("the room's presence cannot be read") from error
        if found.newer is not None:
            await self._catch_up(found.newer)
        self._vouched = arrivals
        assert self.room is not None
        return self.room

    async def _catch_up(self, newer: Newer) -> None:
        state = read_state(newer.state, newer.standing)
        if newer.charter is not None or self.room is None:
            room = read_room(self._read_terms(newer.charter or b""), state, None)
            self._start_from(room, newer.version)
            self._audience.send_reset(room, newer.version)
            return
        room = read_room(self.room.terms, state, self.room)
        entries, first, newest = newer.since, self.room.state.seq + 1, room.state.seq
        while entries and entries[-1].seq < newest:
            last = entries[-1].seq
            page = await self._context.store.rooms.history(self._keys, last + 1, min(last + PAGE, newest))
            if not page:
                break
            entries += page
        if not entries or entries[-1].version != newer.version:
            raise Unavailable("the room's history changed while it was being read")
        _require_whole(entries, first)
        updates = [read_update(entry.seq, entry.update) for entry in entries]
        self._start_from(room, newer.version)
        for entry, update in zip(entries[:-1], updates, strict=False):
            self._audience.send_events(room, update, entry.version)
        self._audience.send_update(room, None, updates[-1], newer.version)

    def _read_terms(self, data: bytes) -> Terms:
        charter = read_charter(data)
        book = self._context.books.get(charter.game)
        if book is None:
            raise Unsupported(f"this node does not have the game {charter.game!r}")
        return Terms(book, charter)


def _require_whole(entries: list[Entry], first: int) -> None:
    if entries[-1].seq - first + 1 != len(entries):
        raise Damaged("the room's history has a gap")
