"""Players' kept gear, which to the store is only bytes, and the loans of it that have been voided."""

from astragal.redis.batcher import Batcher
from astragal.redis.script import Kind
from astragal.store.keys import Keys, RoomKeys


class GearStore:
    def __init__(self, batcher: Batcher, keys: Keys) -> None:
        self._run = batcher.run
        self._keys = keys

    async def read(self, player: str, game: str) -> bytes:
        shard, key = self._keys.of_player(player, "gear")
        _, stored = await self._run("read_gear", shard, (key,), (game,))
        return stored or b""

    async def swap(self, player: str, game: str, old: bytes, new: bytes, kind: Kind) -> bool:
        """False if `old` is no longer there, which may be this very call's doing."""
        shard, key = self._keys.of_player(player, "gear")
        return bool(await self._run("swap_gear", shard, (key,), (game, old, new), kind, confirm=True))

    async def swap_once(self, player: str, game: str, old: bytes, new: bytes, receipt: str) -> bool:
        """True once one swap has been made under this receipt."""
        shard, key = self._keys.of_player(player, "gear")
        keys = (self._keys.of(shard, f"grant:{receipt}"), key)
        return bool(await self._run("swap_gear_once", shard, keys, (game, old, new), "write", confirm=True))

    async def erase(self, player: str) -> None:
        shard, key = self._keys.of_player(player, "gear")
        await self._run("erase_gear", shard, (key,), confirm=True)

    async def void(self, room: RoomKeys, loan: str) -> None:
        """From now on no commit can bring this loan into the room. If one has, that stands."""
        key = self._keys.of(room.shard, "voided")
        await self._run("void_loan", room.shard, (key,), (loan,), confirm=True)
