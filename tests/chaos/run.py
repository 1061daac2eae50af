"""Play, faults and checking, all at once."""

import asyncio
import collections
import itertools
import random
import time

from astragal.store.keys import Keys
from astragal_client.errors import NoRoom, Unavailable
from astragal_client.records import fetch_record_from_any
from tests.chaos.ledger import Broken
from tests.chaos.member import Member
from tests.chaos.rig import check_logs, schedule

_KINDS_OF_ROOM = [
    {"clock": {"per_move": 3600}, "listed": True},
    {"gear": True},
    {"bot": "easy"},
    {"rules": "masters"},
    *[{}] * 6,
]
_LONGEST_STANDSTILL = 120
# Every room's dice are checked. Replaying its moves through the rules costs as much as playing them.
_ROOMS_A_REPLAY = 10


class Run:
    def __init__(self, rig, settings):
        self.counts = collections.Counter()
        self.faults = collections.Counter()
        self.longest_pause = 0.0
        """The most seconds for which any room stood still."""
        self._rig = rig
        self._settings = settings
        self._began = time.monotonic()
        self._playing = {}
        self._finished = collections.deque()
        """Ledgers to check, each with the number of times that Redis had been killed when its room ended."""
        self._rooms = set()
        self._winding_down = False

    async def run(self):
        """Raises Broken, in an exception group, as soon as anything is wrong."""
        async with asyncio.TaskGroup() as group:
            watch = group.create_task(self._watch_progress())
            tables = [group.create_task(self._keep_table(number)) for number in range(self._settings.rooms)]
            group.create_task(self._check_rooms(tables))
            await self._inflict_faults()
            await self._reach(self._settings.moves)
            self._winding_down = True
            await asyncio.wait(tables)
            watch.cancel()
        await self._check_for_strays()
        check_logs(self._rig.nodes)

    def elapsed(self):
        return time.monotonic() - self._began

    def report(self):
        counts, faults = self.counts, self.faults
        print(
            f"\n{counts['moves']:,} moves and {counts['chats']:,} chat lines confirmed "
            f"in {self.elapsed():.0f} s\n"
            f"{faults.total()} faults: {', '.join(f'{n} {kind}' for kind, n in sorted(faults.items()))}\n"
            f"{counts['connections']:,} connections, {counts['unavailable']:,} answers of `unavailable`, "
            f"{counts['duplicates']:,} repeats answered as duplicates\n"
            f"{counts['deliveries']:,} updates delivered; {counts['rooms']:,} rooms checked, "
            f"with {counts['updates']:,} updates and {counts['throws']:,} throws\n"
            f"the longest that a room stood still: {self.longest_pause:.1f} s"
        )

    async def _keep_table(self, number):
        """The same people play one room after another, each to its end."""
        settings, options = self._settings, _KINDS_OF_ROOM[number % len(_KINDS_OF_ROOM)]
        roles = ["player"] * (1 if "bot" in options else 2) + ["spectator"] * settings.spectators
        rngs = [random.Random(f"{settings.seed} {number} {place}") for place in range(len(roles))]
        members = [Member(self._rig.urls, rng, self.counts) for rng in rngs]
        try:
            while not self._winding_down:
                ledger = self._playing[number] = await members[0].create(options)
                self._rooms.add(ledger.room)
                async with asyncio.TaskGroup() as group:
                    for member, role in zip(members, roles, strict=True):
                        group.create_task(member.attend(ledger, role))
                self._finished.append((self._playing.pop(number), self._rig.redis_kills))
        finally:
            for member in members:
                member.hang_up()

    async def _inflict_faults(self):
        settings = self._settings
        faults = schedule(random.Random(settings.seed), settings.faults)
        async with asyncio.TaskGroup() as group:
            for number, fault in enumerate(faults, 1):
                await self._reach(number * settings.moves / (len(faults) + 1))
                print(f"{self.elapsed():6.0f} s {self.counts['moves']:>10,} moves   fault {number}: {fault}")
                self.faults[fault.kind] += 1
                group.create_task(self._rig.suffer(fault))

    async def _reach(self, moves):
        while self.counts["moves"] < moves:
            await asyncio.sleep(0.02)

    async def _watch_progress(self):
        while True:
            deliveries = self.counts["deliveries"]
            await asyncio.sleep(_LONGEST_STANDSTILL)
            if self.counts["deliveries"] == deliveries:
                rooms = ", ".join(ledger.room for ledger in self._playing.values())
                raise Broken(f"nothing has happened for {_LONGEST_STANDSTILL} s, with rooms in play: {rooms}")

    async def _check_rooms(self, tables):
        """A room is checked once Redis has been killed since its end, and then removed to bound memory."""
        while (playing := not all(table.done() for table in tables)) or self._finished:
            if not self._finished or (playing and self._finished[0][1] == self._rig.redis_kills):
                await asyncio.sleep(0.1)
                continue
            ledger, _ = self._finished.popleft()
            record = await self._record(ledger)
            ledger.check(record, replay=self.counts["rooms"] % _ROOMS_A_REPLAY == 0)
            events = [event["type"] for update in record["updates"] for event in update["events"]]
            self.counts.update(rooms=1, updates=len(record["updates"]), throws=events.count("rolled"))
            times = [update["at"] for update in record["updates"]]
            pause = max(later - earlier for earlier, later in itertools.pairwise(times))
            self.longest_pause = max(self.longest_pause, pause)
            keys = Keys(self._rig.nodes[0].prefix).of_room(ledger.room)
            await self._rig.ask_redis("UNLINK", keys.room, keys.log)

    async def _record(self, ledger):
        deadline = time.monotonic() + _LONGEST_STANDSTILL
        while time.monotonic() < deadline:
            try:
                return await fetch_record_from_any(self._rig.urls, ledger.room, 2)
            except Unavailable:
                await asyncio.sleep(0.2)
            except NoRoom:
                raise ledger.broken("it is no longer stored") from None
        raise ledger.broken("no node gives its record")

    async def _check_for_strays(self):
        stored = {key.rpartition(":")[2] for key in await self._rig.ask_redis("KEYS", "*:room:*")}
        if strays := stored - self._rooms:
            raise Broken(f"a repeated `create` made rooms that nobody was told of: {sorted(strays)}")
