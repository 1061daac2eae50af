"""A node's copy of one room, which changes only by what Redis has stored."""

import asyncio
import time

from astragal.node.archive import needs_the_archive
from astragal.node.context import Context
from astragal.node.decoding import load_config, read_config, read_room, read_state, read_updates
from astragal.node.members import Members
from astragal.node.messages import Change
from astragal.node.presence import NO_OTHERS, NOBODY, Presence, StoredPresence
from astragal.node.reading import archive_of
from astragal.redis.errors import Damaged, Unavailable
from astragal.room.effects import Effects
from astragal.room.ids import no_room
from astragal.room.room import Room
from astragal.room.state import encode_state
from astragal.room.update import Update
from astragal.store.keys import RoomKeys
from astragal.store.rooms import PAGE, STORED, Commit, Entry, Found, Newer, new_version, why_not_stored

_HELD_PAUSE = 0.01


class CachedRoom:
    """Use it in the room's turn. Members hear from here of whatever it finds that other nodes have stored."""

    __slots__ = (
        "_context",
        "_issued",
        "_keys",
        "_members",
        "announced",
        "fresh_at",
        "others",
        "room",
        "version",
    )

    def __init__(self, context: Context, keys: RoomKeys, members: Members) -> None:
        self.room: Room | None = None
        self.version = b""
        self.fresh_at = 0.0
        """Redis had nothing newer at some moment after this one, by the monotonic clock."""
        self.others = NO_OTHERS
        self.announced: Presence | None = NOBODY
        """This node's stored presence; None while it is not known whether a write of it got through."""
        self._context = context
        self._issued = b""
        """The version of this copy's last attempt to commit."""
        self._keys = keys
        self._members = members

    def presence(self) -> Presence:
        """This node's."""
        if self.room is None:
            return NOBODY
        return Presence.among(self._members.players, self.room.state.seating.seats)

    async def refresh(self, confirm: bool = False, restore: bool = True) -> Room:
        """Take whatever is newer from Redis, and store this node's presence.

        Without `restore`, an archived room stays there, unless a member has yet to hear of its last updates.
        """
        while True:
            began, found = time.monotonic(), await self._sync(confirm)
            if found is None:
                if not await self._recall():
                    return await self._adopt(None, began)
            elif found.archived is None:
                return await self._adopt(found, began)
            elif not restore and (found.archived == self.version or not self._members.players):
                return await self._adopt(found if self.room else None, self.fresh_at)
            elif self._context.archive is None:
                raise needs_the_archive()
            elif not await self._context.archive.restore(self._keys):
                return await self._adopt(None, began)

    async def _sync(self, confirm: bool) -> Found | None:
        presence, seq = self.presence(), self.room.state.seq if self.room else 0
        lapsed = self.others.lapsed(self._context.heartbeat)
        if presence != self.announced:
            self.announced = None
        rooms = self._context.store.rooms
        found = await rooms.sync(self._keys, self.version, seq, presence.encode(), lapsed, confirm)
        self.announced = presence
        return found

    async def _recall(self) -> bool:
        """Whether a room of which Redis knows nothing is archived, and has only outlived its tombstone."""
        if self._context.archive is None or (self.room is not None and self.room.status != "finished"):
            return False
        archive = await archive_of(self._context, self._keys)
        return archive is not None and await archive.recall(self._keys)

    async def commit(
        self, after: Room, update: Update, effects: Effects, joining: str | None, contested: bool
    ) -> Change | None:
        """Store the next room; or take what another node stored first, and return None.

        A player who is `joining` is present from the moment that they have a seat.
        """
        began, before, rooms = time.monotonic(), self.room, self._context.store.rooms
        presence, entry = self.announced, ""
        if joining is not None:
            presence = Presence.among({*self._members.players, joining}, after.state.seating.seats)
            entry, self.announced = presence.encode(), None

        version = self._issued = new_version(self._issued)
        hot, cold = encode_state(after.state, None if before is None else before.state)
        commit = Commit(self.version, version, update.seq, update.encode(), hot, cold)
        while (reply := await rooms.commit(self._keys, commit, effects, entry, contested)) != STORED:
            if (found := why_not_stored(reply)) != "held":
                self._context.stats.conflicts += 1
                await (self.refresh() if found is None else self._adopt(found, began))  # It may be archived.
                return None
            await asyncio.sleep(_HELD_PAUSE)

        self.room, self.version, self.fresh_at, self.announced = after, version, began, presence
        return Change(before, after, update, version)

    def take(self, commit: Commit) -> bool:
        """Take a commit that another node has published, if it is the very next one."""
        before = self.room
        if before is None or commit.parent != self.version:
            return False
        room = read_room(before.config, read_state(commit.state, commit.cold, before.state), before)
        (update,) = read_updates([Entry(commit.seq, commit.version, commit.update)], commit.seq)
        self.room, self.version = room, commit.version
        self._members.send_update(Change(before, room, update, commit.version))
        return True

    async def _adopt(self, found: Found | None, asked_at: float) -> Room:
        if found is None:
            self.room, self.version, self.others, self.announced = None, b"", NO_OTHERS, NOBODY
            self._members.send_gone()
            raise no_room(self._keys.id)
        try:
            self.others = StoredPresence(found.presence, without=self._context.store.node_id) or NO_OTHERS
        except (ValueError, TypeError, AttributeError) as error:
            raise Damaged("the room's presence cannot be read") from error
        if found.newer is not None:
            await self._catch_up(found.newer)
        self.fresh_at = asked_at
        assert self.room is not None
        return self.room

    async def _catch_up(self, newer: Newer) -> None:
        state = read_state(newer.state, newer.cold)
        if newer.config is not None or self.room is None:
            room = read_room(load_config(read_config(newer.config or b""), self._context.games), state, None)
            self.room, self.version = room, newer.version
            self._members.send_reset(room, newer.version)
            return
        room, entries = read_room(self.room.config, state, self.room), newer.since
        while entries and (last := entries[-1].seq) < state.seq:
            page = await self._context.store.rooms.history(self._keys, last + 1, min(last + PAGE, state.seq))
            if not page:
                break
            entries += page
        if not entries or entries[-1].version != newer.version:
            raise Unavailable("the room's history changed while it was being read")
        *overtaken, latest = read_updates(entries, self.room.state.seq + 1)
        self.room, self.version = room, newer.version
        for entry, update in zip(entries, overtaken, strict=False):
            self._members.send_update(Change(room, room, update, entry.version))  # Events, and no state.
        self._members.send_update(Change(None, room, latest, newer.version))
