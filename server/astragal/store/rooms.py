"""A room's stored state and history. To the store, both are only bytes."""

import os
from typing import Any, Literal, NamedTuple

import msgspec
from msgspec.structs import astuple

from astragal.store.batcher import Batcher
from astragal.store.errors import Damaged
from astragal.store.keys import Keys, RoomKeys
from astragal.store.link import HEADS, Words
from astragal.store.operation import Operation

_PAGE = 1000  # As in rooms.lua.
_VERSION_BYTES, _VERSIONS_AT_ONCE = 8, 64

_INDEXES = ("timers", "lobby", "lobby-expiry", "results")
_COMMIT = Words.of(["commit"]).data
_encode = msgspec.json.Encoder().encode

STORED = 1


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
    standing: bytes
    """A second part of the state; empty if the stored one stays."""


class Filing(msgspec.Struct, omit_defaults=True):
    """What else a commit sets, in the same atomic step. Times are milliseconds, as text for Lua's sake."""

    id: str
    expiry: str
    renew: bool = False
    charter: str | None = None
    presence: str | None = None
    timer: str | None = None
    """Empty to remove the room's timer."""
    card: str | None = None
    listing: str | None = None
    result: str | None = None
    results_ttl: int = 0
    contested: bool = False
    """If this commit loses its race too, reserve the next one for this node."""


class Newer(NamedTuple):
    """The stored room, where it is not the version that the node has."""

    version: bytes
    state: bytes
    standing: bytes
    charter: bytes | None
    """Given when the node's version is not in the stored history."""
    since: list[Entry]
    """Otherwise, the first page of what followed the node's version."""


class Found(NamedTuple):
    presence: bytes | None
    newer: Newer | None


class RoomStore:
    def __init__(self, batcher: Batcher, keys: Keys) -> None:
        self._run = batcher.run
        self._start = batcher.start
        self._keys = keys
        self._versions: list[bytes] = []

    def new_version(self) -> bytes:
        if not self._versions:
            digits = os.urandom(_VERSION_BYTES * _VERSIONS_AT_ONCE).hex(" ", _VERSION_BYTES)
            self._versions = digits.encode().split()
        return self._versions.pop()

    def commit(self, room: RoomKeys, commit: Commit, filing: Filing | None, deadline: float) -> Operation:
        """Store the commit if its parent is still the latest version. For a room's job to await.

        The reply is STORED, or else one for `why_not_stored`.
        """
        if filing is None and not commit.standing:
            keys, arguments = room.both, _plain_commit(commit)
        elif filing is None:
            keys, arguments = room.both, Words.of(("commit_standing", *astuple(commit)))
        else:
            keys = Words.of((room.room, room.log, *(self._keys.of(room.shard, index) for index in _INDEXES)))
            arguments = Words.of(("commit_and_file", *astuple(commit), _encode(filing)))
        operation = Operation(room.shard, keys, arguments, deadline, grows=True, confirm=True)
        self._start(operation)
        return operation

    def again(self, commit: Operation) -> Operation:
        repeat = commit.afresh()
        self._start(repeat)
        return repeat

    async def sync(
        self,
        room: RoomKeys,
        version: bytes,
        seq: int,
        presence: str,
        lapsed: list[str],
        *,
        confirm: bool = False,
        deadline: float | None = None,
    ) -> Found | None:
        """Compare a version with the stored one, and set this node's presence. None if the room is gone."""
        keys = (room.room, room.log, self._keys.of(room.shard, "lobby"))
        arguments = ("sync", version, seq, presence, " ".join(lapsed), "yes" if confirm else "")
        return _found(await self._run(room.shard, keys, arguments, confirm=confirm, deadline=deadline))

    async def peek(self, room: RoomKeys) -> tuple[bytes, bytes, bytes] | None:
        """A room's charter, state and standing, for a reader who keeps no copy."""
        charter, state, standing = (await self._run(room.shard, (room.room,), ("peek",)))[1]
        return (charter, state, standing or b"") if charter and state else None

    async def history(self, room: RoomKeys, first: int, last: int) -> list[Entry]:
        return _entries((await self._run(room.shard, (room.log,), ("history", first, last)))[1])

    async def claim_thinking(self, room: RoomKeys) -> bool:
        return bool(await self._run(room.shard, (room.room,), ("claim_thinking",)))


def _plain_commit(commit: Commit) -> Words:
    """What `Words.of` would give, without its loops."""
    parent, version, seq, update, state, _ = astuple(commit)
    number = _encode(seq)
    data = b"".join((
        _COMMIT,
        HEADS[len(parent)], parent,
        HEADS[len(version)], version,
        HEADS[len(number)], number,
        HEADS[len(update)], update,
        HEADS[len(state)], state,
    ))  # fmt: skip
    return Words(6, data)


def why_not_stored(reply: list[Any]) -> Literal["held"] | Found | None:
    """Another node has reserved the next commit, or has made it. None if the room is gone."""
    return "held" if reply[0] == b"held" else _found(reply)


def _found(reply: list[Any]) -> Found | None:
    if reply[0] == b"gone":
        return None
    if reply[0] == b"same":
        return Found(reply[1], None)
    _, presence, version, state, standing, charter, since = reply
    if not version.isalnum():
        raise Damaged("the room's version cannot be read")
    entries = _entries(since or [])
    if charter is None and len(entries) < _PAGE and (not entries or entries[-1].version != version):
        raise Damaged("the room's history does not lead to its state")
    return Found(presence, Newer(version, state, standing or b"", charter, entries))


def _entries(stream: list[Any]) -> list[Entry]:
    try:
        return [Entry(int(entry_id.partition(b"-")[0]), fields[1], fields[3]) for entry_id, fields in stream]
    except IndexError:
        raise Damaged("the room's history cannot be read") from None
