"""Short codes, each in the shard of its room, and the count of wrong guesses at them."""

from astragal.redis.batcher import Batcher
from astragal.store.keys import Keys, RoomKeys


class CodeStore:
    def __init__(self, batcher: Batcher, keys: Keys) -> None:
        self._run = batcher.run
        self._key = keys.of

    async def code(self, room: RoomKeys, fresh: str) -> str | None:
        """The room's code, which is `fresh` if it had none. None if that is taken, or the room is gone."""
        keys = (room.room, self._key(room.shard, f"code:{fresh}"))
        _, code = await self._run("code", room.shard, keys, (room.id, fresh), "write", confirm=True)
        return code.decode() if code else None

    async def room_of(self, shard: str, code: str) -> str | None:
        _, room_id = await self._run("room_of_code", shard, (self._key(shard, f"code:{code}"),))
        return room_id.decode() if room_id else None

    async def count_guess(self, guesser: str, guess: str, most: int, window: float) -> float:
        """Returns 0, or the seconds until there is room for it. `guesser` begins with a shard."""
        arguments = (guess, most, round(window * 1000))
        wait: int = await self._run("count_guess", guesser[:2], self._guesses(guesser), arguments)
        return wait / 1000

    async def forget_guess(self, guesser: str, guess: str) -> None:
        await self._run("forget_guess", guesser[:2], self._guesses(guesser), (guess,))

    def _guesses(self, guesser: str) -> tuple[bytes]:
        return (self._key(guesser[:2], f"guesses:{guesser}"),)
