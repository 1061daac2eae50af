"""A room's stored state and history. To the store, both are only bytes."""

import asyncio
import math
import random
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

import msgspec
from msgspec.structs import astuple

from astragal.redis.batcher import Batcher
from astragal.redis.errors import Damaged, Unavailable
from astragal.redis.script import Kind
from astragal.refusal import Refused
from astragal.store.cost import current_cost, note_read
from astragal.store.keys import Keys, RoomKeys

PAGE, PAGE_BYTES = 1000, 512 * 1024
"""One operation stops reading updates once it has reached either, as in rooms.lua."""
STORED = 1
ANY_VERSION = b"*"
TOMBSTONE_TTL = 30 * 86_400
"""As in removal.lua."""

_ENTRY_OVERHEAD = 40
"""About what Redis keeps for an update, besides its bytes."""
_FOR_EFFECTS = ("timers", "lobby", "lobby-expiry", "results", "expiries", "outbox", "relay", "voided")
_FOR_REMOVAL = ("timers", "lobby", "lobby-expiry", "expiries", "outbox", "relay")
# Versions must differ, but need not be secret. Games may seed the module's own generator.
_versions = random.Random()


class Entry(NamedTuple):
    seq: int
    version: bytes
    update: bytes


class Commit(msgspec.Struct, frozen=True, gc=False):
    parent: bytes
    """The version that it must follow; empty for a new room."""
    version: bytes
    seq: int
    update: bytes
    state: bytes
    cold: bytes
    """A second part of the state; empty if the stored one stays."""

    @classmethod
    def from_message(cls, message: bytes) -> "Commit | None":
        """What the script published, after the node's id. None where that was a change of presence."""
        try:
            parent, version, seq, update_size, state_size, rest = message.split(b" ", 5)
            state_at = int(update_size)
            cold_at = state_at + int(state_size)
            return cls(parent, version, int(seq), rest[:state_at], rest[state_at:cold_at], rest[cold_at:])
        except ValueError:
            return None


class Newer(NamedTuple):
    """The stored room, where it is not the version that the node has."""

    version: bytes
    state: bytes
    cold: bytes
    config: bytes | None
    """Given when the node's version is not in the stored history."""
    since: list[Entry]
    """Otherwise, the first page of what followed the node's version."""


class Stored(NamedTuple):
    version: bytes
    config: bytes
    state: bytes
    cold: bytes
    expiry: float = math.inf
    """Infinite for a room of format 1 or 2, which Redis alone expires."""


class Found(NamedTuple):
    presence: bytes | None
    newer: Newer | None
    archived: bytes | None = None
    """The version with which the room has left Redis, if it has."""


class RoomStore:
    def __init__(self, batcher: Batcher, keys: Keys) -> None:
        self._run = batcher.run
        self._keys = keys

    def commit(
        self,
        room: RoomKeys,
        commit: Commit,
        effects: Mapping[str, object],
        presence: str,
        contested: bool,
        kind: Kind = "write",
    ) -> "asyncio.Future[Any]":
        """Store the commit, its effects and this node's `presence` (if any), if its parent is the latest.

        If it is `contested` and loses this race too, the next commit is reserved for this node.
        The reply is STORED, or else one for `why_not_stored`.
        """
        if cost := current_cost():
            cost.handled += len(commit.state) + len(commit.cold)
            cost.stored += _growth(commit, effects)
        keys: tuple[bytes, ...]
        name, keys, arguments = "commit", (room.room, room.log), astuple(commit)
        if contested:
            arguments += (1,)
        if effects or presence:
            arguments = (room.id, msgspec.json.encode(effects), presence, *arguments)
            name, keys = "commit_with_effects", keys + self._keys.indexes(_FOR_EFFECTS, room.shard)
        if receipt := effects.get("receipt"):
            arguments += (b"%d %b" % (commit.seq, commit.version),)
            name, keys = "commit_once", (self._keys.receipt(room, str(receipt)), *keys)
        return self._run(name, room.shard, keys, arguments, kind, confirm=True)

    async def receipt(self, room: RoomKeys, receipt: str) -> int | None:
        """The update that was stored with this receipt in the last day."""
        _, proof = await self._run("receipt", room.shard, (self._keys.receipt(room, receipt),), confirm=True)
        return int(proof.split()[0]) if proof else None

    async def sync(
        self,
        room: RoomKeys,
        version: bytes,
        seq: int,
        presence: str,
        lapsed: list[str],
        confirm: bool,
    ) -> Found | None:
        """Compare a version with the stored one, and set this node's presence. None if the room is gone."""
        keys = (room.room, room.log, *self._keys.indexes(("lobby", "lobby-expiry", "expiries"), room.shard))
        arguments = (room.id, version, seq, presence, " ".join(lapsed), int(confirm))
        return _found(await self._run("sync", room.shard, keys, arguments, confirm=confirm))

    async def peek(self, room: RoomKeys) -> Stored | None:
        """For a reader who keeps no copy."""
        _, (version, config, state, cold, expiry) = await self._run(
            "peek", room.shard, (room.room,), kind="read"
        )
        note_read(config, state, cold)
        if not (config and state):
            return None
        return Stored(version or b"", config, state, cold or b"", int(expiry) / 1000 if expiry else math.inf)

    async def remove(
        self, room: RoomKeys, version: bytes, events: Sequence[tuple[str, str]], tombstone: str
    ) -> bool:
        """The one way out of Redis. False if the room is not there with this version."""
        arguments = (room.id, version, msgspec.json.encode(events), tombstone)
        keys = (room.room, room.log, *self._keys.indexes(_FOR_REMOVAL, room.shard))
        return bool(await self._run("remove", room.shard, keys, arguments, confirm=bool(tombstone)))

    async def note_parent(self, room: RoomKeys, parent_id: str, ttl: float) -> None:
        """Note which room has named this one, as its rematch or as its own. An empty id drops the note."""
        key = self._keys.of(room.shard, f"parent:{room.id}")
        await self._run("note", room.shard, (key,), (parent_id, int(ttl * 1000) + 1), confirm=bool(parent_id))

    async def parent(self, room: RoomKeys) -> str:
        _, noted = await self._run("read_note", room.shard, (self._keys.of(room.shard, f"parent:{room.id}"),))
        return (noted or b"").decode(errors="replace")

    async def history(self, room: RoomKeys, first: int, last: int) -> list[Entry]:
        """The first page of these updates."""
        _, stream = await self._run("history", room.shard, (room.log,), ("XRANGE", first, last), "read")
        return _entries(stream)

    async def latest_history(self, room: RoomKeys, first: int, last: int) -> list[Entry]:
        """The last page of them."""
        _, stream = await self._run("history", room.shard, (room.log,), ("XREVRANGE", last, first), "read")
        return _entries(stream[::-1])

    async def claim_thinking(self, room: RoomKeys, version: bytes) -> bool:
        return bool(await self._run("claim_thinking", room.shard, (room.room,), (version,)))


def new_version(after: bytes = b"") -> bytes:
    """A random one, or the next `after` one that the caller was given last, which the archive packs well."""
    return b"%016x" % (int(after, 16) + 1 if after else _versions.getrandbits(64))


def fills_a_page(entries: list[Entry]) -> bool:
    return len(entries) >= PAGE or sum(len(entry.update) for entry in entries) >= PAGE_BYTES


def why_not_stored(reply: list[Any]) -> Literal["held"] | Found | None:
    """Another node has reserved the next commit, or has made it. None if the room is gone."""
    if reply[0] == b"repeat":
        raise Refused("stale", "another update was stored with this receipt")
    if reply[0] == b"void":
        raise Unavailable("the seat was not stored in time, and its gear has been taken back")
    return "held" if reply[0] == b"held" else _found(reply)


def _growth(commit: Commit, effects: Mapping[str, object]) -> int:
    """A later state takes the place of the one before, so only the first counts."""
    first_state = 0 if commit.parent else len(commit.state) + len(commit.cold)
    return _ENTRY_OVERHEAD + len(commit.update) + first_state + len(msgspec.json.encode(effects))


def _found(reply: list[Any]) -> Found | None:
    if reply[0] == b"gone":
        return None
    if reply[0] == b"same":
        return Found(reply[1], None)
    if reply[0] == b"archived":
        return Found(reply[1], None, reply[2])
    _, presence, version, state, cold, config, since = reply
    if not version.isalnum():
        raise Damaged("the room's version cannot be read")
    note_read(state, cold, config)
    entries = _entries(since or [])
    if config is None and not fills_a_page(entries) and (not entries or entries[-1].version != version):
        raise Damaged("the room's history does not lead to its state")
    return Found(presence, Newer(version, state, cold or b"", config, entries))


def _entries(stream: list[Any]) -> list[Entry]:
    try:
        entries = [
            Entry(int(entry_id.partition(b"-")[0]), fields[1], fields[3]) for entry_id, fields in stream
        ]
    except IndexError:
        raise Damaged("the room's history cannot be read") from None
    note_read(*(entry.update for entry in entries))
    return entries
