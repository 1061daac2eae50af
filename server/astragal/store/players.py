"""What is kept of each player, in their shard. players.lua lists it."""

import asyncio
import math
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from astragal.config import DAY, Settings
from astragal.redis.batcher import Batcher
from astragal.redis.link import Word
from astragal.redis.script import Kind
from astragal.store.keys import NODES, Keys, RoomKeys

RestrictionKind = Literal["ban", "mute"]
RoomSet = Literal["unfinished", "finished", "erasing"]
Place = Literal["seated", "still_seated", "finished", "left", "gone"]
"""Where a room stands for a player. `still_seated` does not move one that is in their list."""

_LISTS = ("unfinished", "finished", "left", "name", "erased", "erasing")


class Restriction(NamedTuple):
    reason: str
    seconds: float | None
    """How long it still lasts; None is for good."""


class Listed(NamedTuple):
    """A room in one of a player's sets, which are read from the greatest of these down."""

    at: int
    """In milliseconds."""
    room: str


FIRST = Listed(2**53, "")


class PlayerStore:
    def __init__(self, batcher: Batcher, keys: Keys, settings: Settings) -> None:
        ttls = [settings.waiting_ttl, settings.playing_ttl, settings.results_ttl]
        if not settings.database_url:
            ttls.append(settings.finished_ttl)
        self._ttl = _ms(max(ttls) + DAY)
        """From its last change, a name or a list outlasts any room that is in Redis."""
        self._batcher = batcher
        self._keys = keys

    async def restrict(self, player: str, kind: RestrictionKind, restriction: Restriction) -> None:
        arguments = (restriction.reason, math.ceil((restriction.seconds or 0) * 1000))
        await self._run("restrict", player, [kind], arguments, confirm=True)

    async def lift(self, player: str, kind: RestrictionKind) -> None:
        await self._run("note", player, [kind], ("", 0), confirm=True)

    async def restriction(self, player: str, kind: RestrictionKind) -> Restriction | None:
        return _restriction(await self._run("restriction", player, [kind]))

    async def greet(self, player: str, name: str, is_guest: bool) -> Restriction | None:
        """Note the player's name, and give their ban."""
        arguments = (name, int(is_guest), self._ttl)
        return _restriction(await self._run("greet", player, ["ban", "name", "erased"], arguments))

    async def name(self, player: str) -> str | None:
        _, name = await self._run("read_note", player, ["name"])
        return name.decode() if name else None

    async def place(self, player: str, room_id: str, place: Place, at: float, name: str) -> bool:
        """Note where a room stood at that time, and the player's `name` if they have none yet.

        True if their erasure covers the room, which is then theirs to erase and not to list.
        """
        arguments = (room_id, place, _ms(at), name, self._ttl)
        return bool(await self._run("place_room", player, _LISTS, arguments, confirm=True))

    async def rooms(self, player: str, which: RoomSet, after: Listed, most: int) -> list[Listed]:
        _, tied, below = await self._run("rooms_from", player, [which], (after.at, most), "read")
        flat = tied + below
        found = (Listed(int(at), room.decode()) for room, at in zip(flat[::2], flat[1::2], strict=True))
        return [listed for listed in found if listed < after][:most]

    async def erase(self, player: str, at: float) -> None:
        """Drop their name and their lists at once. The rooms that were in those are then in `erasing`."""
        await self._run("erase_player", player, _LISTS, (_ms(at), self._ttl), confirm=True)

    async def is_erased(self, player: str, room_id: str, at: float) -> bool:
        return bool(await self._run("is_erased", player, ["erased", "erasing"], (room_id, _ms(at))))

    async def erased_at(self, player: str) -> float | None:
        _, at = await self._run("read_note", player, ["erased"])
        return int(at) / 1000 if at else None

    async def has_no_older_rooms(self) -> bool:
        _, noted = await self._batcher.run("read_note", NODES, (self._keys.of(NODES, "no-older-rooms"),))
        return noted is not None

    async def note_no_older_rooms(self) -> None:
        await self._batcher.run("note", NODES, (self._keys.of(NODES, "no-older-rooms"),), (1, self._ttl))

    async def replace_card(self, room: RoomKeys, old: bytes, new: bytes) -> bool:
        return bool(
            await self._batcher.run("replace_card", room.shard, (room.room,), (old, new), confirm=True)
        )

    def _run(
        self,
        operation: str,
        player: str,
        names: Sequence[str],
        arguments: tuple[Word, ...] = (),
        kind: Kind = "upkeep",
        confirm: bool = False,
    ) -> "asyncio.Future[Any]":
        shards, keys = zip(*(self._keys.of_player(player, name) for name in names), strict=True)
        return self._batcher.run(operation, shards[0], keys, arguments, kind, confirm)


def _ms(seconds: float) -> int:
    return round(seconds * 1000)


def _restriction(reply: list[Any]) -> Restriction | None:
    _, reason, left = reply
    return None if reason is None else Restriction(reason.decode(), None if left < 0 else left / 1000)
