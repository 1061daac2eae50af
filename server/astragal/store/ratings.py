"""Each ladder's ratings. To the store, a player's entry is bytes and a number to sort by."""

import hashlib
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from astragal.redis.batcher import Batcher
from astragal.redis.script import Kind
from astragal.store.keys import NODES, Keys


class Standing(NamedTuple):
    entry: bytes | None
    rank: int | None


class Rerating(NamedTuple):
    player: str
    read: bytes
    entry: bytes
    """Empty to leave it as it is."""
    rating: int


class Page(NamedTuple):
    standings: list[Standing]
    first: int
    total: int


class RatingStore:
    def __init__(self, batcher: Batcher, keys: Keys) -> None:
        self._batcher = batcher
        self._keys = keys
        self._ladders = keys.of(NODES, "ladders")

    async def note(self, ladder: str) -> None:
        await self._batcher.run("note_ladder", NODES, (self._ladders,), (ladder,), confirm=True)

    async def ladders(self) -> list[str]:
        _, names = await self._batcher.run("ladders", NODES, (self._ladders,), kind="read")
        return sorted(name.decode() for name in names)

    async def standings(self, ladder: str, players: Iterable[str]) -> list[Standing]:
        _, found = await self._run("standings", ladder, *map(_field, players))
        return [Standing(*each) for each in found]

    async def page(self, ladder: str, first: int, most: int, around: str | None) -> Page | None:
        """None if the player to be `around` is not on the ladder."""
        _, *found = await self._run("leaderboard", ladder, first, most, _field(around) if around else "")
        return Page([Standing(*each) for each in found[0]], *found[1:]) if found else None

    async def settle(self, ladder: str, match: str, at: float, players: Sequence[Rerating]) -> bool:
        """Once for each match. False if a player's entry is no longer the one that was read."""
        each = (word for player, *rest in players for word in (_field(player), *rest))
        return bool(await self._run("settle", ladder, match, round(at * 1000), *each, kind="write"))

    async def remove(self, ladder: str, player: str, entry: bytes) -> None:
        """Take them off the ladder, and leave this entry."""
        await self._run("unrate", ladder, _field(player), entry, kind="upkeep")

    async def _run(self, name: str, ladder: str, *arguments: Any, kind: Kind = "read") -> Any:
        names = ("ratings", "ladder", "rated") if name == "settle" else ("ratings", "ladder")
        shards, keys = zip(*(self._keys.of_player(ladder, each) for each in names), strict=True)
        return await self._batcher.run(name, shards[0], keys, arguments, kind, confirm=kind != "read")


def _field(player: str) -> bytes:
    return hashlib.sha256(player.encode()).digest()[:12].hex().encode()
