"""Finished rooms are read all the while that they go to the archive, and chat keeps bringing them back."""

import asyncio
import itertools

from tests.chaos.ledger import events_of, require
from tests.chaos.rig import ARCHIVE_AFTER

_VISITS = 3


class Archive:
    name = "archive"

    def __init__(self, stage):
        self._stage = stage
        self._said = {}
        """By room, the lines that were confirmed after its end."""
        self._lines = map(str, itertools.count())
        self._reads = 0

    def summary(self):
        lines = sum(map(len, self._said.values()))
        return f"{self._reads} reads of {len(self._said)} finished rooms, and {lines} lines said in them"

    async def play(self):
        await self._stage.repeat(self._haunt_a_room, at_once=2)

    async def audit(self, rooms):
        logs = itertools.chain(*await self._stage.rig.redis.ask_masters("KEYS", "*:log:*"))
        require(not (left := list(logs)), f"finished rooms have stayed in Redis: {left}")
        for room in self._said:
            await self._read(room)

    async def _haunt_a_room(self):
        stage = self._stage
        room = await stage.start("ur", {}, ["ghost", "host"])
        await stage.hasty_backend.finish(room, [0])
        self._said[room] = []
        for _ in range(_VISITS):
            for _ in range(stage.rng.randrange(20)):
                await self._read(room)
                await asyncio.sleep(ARCHIVE_AFTER / 8)
            await self._say(room)

    async def _say(self, room):
        line = next(self._lines)
        if self._stage.rng.random() < 0.5:
            await self._stage.hasty_backend.announce(room, line)
        else:
            with self._stage.player("ghost") as ghost:
                await ghost.do(room, type="chat", text=line)
        self._said[room].append(line)

    async def _read(self, room):
        check(await self._stage.record(room), self._said[room])
        self._reads += 1


def check(record, said):
    room, stored = record["room"]["id"], [event["text"] for event in events_of(record, "chat", "announced")]
    seqs = [update["seq"] for update in record["updates"]]
    whole = seqs == list(range(1, len(seqs) + 1)) and len(events_of(record, "finished")) == 1
    require(whole, f"room {room}: its record is not whole: it has the updates {seqs}")
    require(stored == said, f"room {room}: {said} were confirmed, and {stored} are stored")
