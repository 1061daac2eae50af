"""A repeated `create` gives the first room, archived or not, and after its deletion gives none."""

import asyncio

from tests.chaos.ledger import require
from tests.chaos.rig import ARCHIVE_AFTER


class Creating:
    name = "repeated creates"

    def __init__(self, stage):
        self._stage = stage
        self._firsts = {}
        """By key, the `room` section of the first answer."""
        self._repeats = 0

    def summary(self):
        return f"{self._repeats} repeats for {len(self._firsts)} rooms"

    async def play(self):
        await self._stage.repeat(self._live_one_life, at_once=2)

    async def audit(self, rooms):
        check(self._stage.opened, self._stage.deleted, rooms)

    async def _live_one_life(self):
        stage, key = self._stage, f"{self._stage.rng.random()}"
        first = self._firsts[key] = (await self._create(key))["state"]["room"]
        stage.opened.add(first["id"])
        await stage.hasty_backend.finish(first["id"])
        await self._repeat(key)
        await stage.delete(first["id"])
        await self._repeat(key)
        await self._repeat(
            stage.rng.choice([k for k, room in self._firsts.items() if room["id"] in stage.deleted])
        )

    async def _repeat(self, key):
        """Before, while or after the room is archived."""
        await asyncio.sleep(self._stage.rng.uniform(0, 2 * ARCHIVE_AFTER))
        first = self._firsts[key]
        check_repeat(first, await self._create(key), first["id"] in self._stage.deleted)
        self._repeats += 1

    async def _create(self, key):
        with self._stage.player("creator") as creator:
            return await creator.insist({"type": "create", "game": "ur", "key": key}, refusals=["no_room"])


def check_repeat(first, reply, deleted):
    """`first` is a room that has since finished."""
    if deleted:
        require(reply["type"] == "error", f"room {first['id']} was deleted, and has a second life")
        return
    require(reply["type"] == "joined", f"room {first['id']} is in neither Redis nor the archive")
    room = reply["state"]["room"]
    same = (room["id"], room["commitment"], room["status"]) == (first["id"], first["commitment"], "finished")
    require(same, f"room {first['id']} has a second life: {room}")


def check(opened, deleted, rooms):
    """Of all the rooms of the run."""
    require(
        not (lost := opened - deleted - set(rooms)), f"rooms are in neither Redis nor the archive: {lost}"
    )
    require(not (back := deleted & set(rooms)), f"deleted rooms are back: {back}")
    require(not (strays := set(rooms) - opened), f"there are rooms that nobody was told of: {strays}")
