"""Play, faults and checking, all at once."""

import asyncio
import collections
import itertools
import random
import time

from tests.chaos.ledger import Broken, events_of
from tests.chaos.member import Member
from tests.chaos.rig import check_logs, schedule
from tests.chaos.stage import PATIENCE, Stage, as_findings
from tests.chaos.stories import STORIES

_KINDS_OF_ROOM = [
    {"clock": {"per_move": 3600}, "listed": True},
    {"gear": True},
    {"bot": "easy"},
    {"rules": "masters"},
    *[{}] * 6,
]
# Every room's dice are checked. Replaying its moves through the rules costs as much as playing them.
_ROOMS_A_REPLAY = 10
_CHECKS_AT_ONCE = 16


class Run:
    def __init__(self, rig, settings):
        self.faults = collections.Counter()
        self.longest_pause = 0.0
        """The most seconds for which any room stood still."""
        self._rig = rig
        self._settings = settings
        self._stage = Stage(rig, settings)
        self._stories = [story(self._stage) for story in STORIES]
        self._began = time.monotonic()
        self.counts = self._stage.counts

    async def run(self):
        """Raises Broken, in an exception group, as soon as anything is wrong."""
        async with self._stage, asyncio.TaskGroup() as group:
            traffic = [group.create_task(self._keep_table(number)) for number in range(self._settings.rooms)]
            traffic += [group.create_task(self._tell(story), name=story.name) for story in self._stories]
            watch = group.create_task(self._watch_progress(traffic[self._settings.rooms :]))
            checkers = [group.create_task(self._check_rooms(traffic)) for _ in range(_CHECKS_AT_ONCE)]
            await self._inflict_faults()
            await self._reach(self._settings.moves)
            self._stage.winding_down = True
            await asyncio.wait(traffic)
            watch.cancel()
            await asyncio.wait(checkers)
            await self._audit()
        check_logs(self._rig.nodes)
        if self.counts["rate_limited"] and not self._settings.hostile:
            raise Broken("a request was rate-limited, with the limits off")

    def elapsed(self):
        return time.monotonic() - self._began

    def report(self):
        counts, faults = self.counts, self.faults
        print(
            f"\n{counts['moves']:,} moves and {counts['chats']:,} chat lines confirmed "
            f"in {self.elapsed():.0f} s\n"
            f"{faults.total()} faults: {', '.join(f'{n} {kind}' for kind, n in sorted(faults.items()))}\n"
            f"{counts['connections']:,} connections, {counts['unavailable']:,} answers of `unavailable` and "
            f"{counts['rate_limited']:,} of `rate_limited`, "
            f"{counts['duplicates']:,} repeats answered as duplicates\n"
            f"{counts['deliveries']:,} updates delivered; {counts['rooms']:,} rooms checked, "
            f"with {counts['updates']:,} updates and {counts['throws']:,} throws; "
            f"{counts['rewound']} rewound by a failover\n"
            f"the longest that a room stood still: {self.longest_pause:.1f} s"
        )
        for story in self._stories:
            print(f"{story.name}: {story.summary()}")

    async def _keep_table(self, number):
        """The same people play one room after another, each to its end."""
        settings, options = self._settings, _KINDS_OF_ROOM[number % len(_KINDS_OF_ROOM)]
        roles = ["player"] * (1 if "bot" in options else 2) + ["spectator"] * settings.spectators
        rngs = [random.Random(f"{settings.seed} {number} {place}") for place in range(len(roles))]
        members = [Member(self._rig.urls, rng, self.counts) for rng in rngs]
        try:
            while not self._stage.winding_down:
                ledger = await members[0].create(options, self._rig.redis.replicated)
                await self._stage.attend(ledger, zip(members, roles, strict=True))
        finally:
            for member in members:
                member.hang_up()

    async def _tell(self, story):
        with as_findings(story.name):
            await story.play()

    async def _inflict_faults(self):
        settings = self._settings
        faults = schedule(random.Random(settings.seed), self._rig.kinds_of_fault, settings.faults)
        async with asyncio.TaskGroup() as group:
            for number, fault in enumerate(faults, 1):
                await self._reach(number * settings.moves / (len(faults) + 1))
                print(f"{self.elapsed():6.0f} s {self.counts['moves']:>10,} moves   fault {number}: {fault}")
                self.faults[fault.kind] += 1
                group.create_task(self._rig.suffer(fault))

    async def _reach(self, moves):
        while self.counts["moves"] < moves:
            await asyncio.sleep(0.02)

    async def _watch_progress(self, stories):
        while True:
            deliveries = self.counts["deliveries"]
            await asyncio.sleep(PATIENCE)
            if self.counts["deliveries"] == deliveries:
                stuck = [*self._stage.in_play, *(story.get_name() for story in stories if not story.done())]
                raise Broken(f"nothing has happened for {PATIENCE} s, with these unfinished: {stuck}")

    async def _check_rooms(self, traffic):
        """A room is checked once Redis has been killed since its end."""
        finished = self._stage.finished
        while (playing := not all(task.done() for task in traffic)) or finished:
            if not finished or (playing and finished[0][1] == self._rig.redis.kills):
                await asyncio.sleep(0.1)
                continue
            ledger, _ = finished.popleft()
            record = await self._stage.record(ledger.room)
            ledger.check(record, replay=self.counts["rooms"] % _ROOMS_A_REPLAY == 0)
            throws = len(events_of(record, "rolled"))
            self.counts.update(rooms=1, updates=len(record["updates"]), throws=throws, rewound=ledger.rewound)
            times = [update["at"] for update in record["updates"]]
            pause = max(later - earlier for earlier, later in itertools.pairwise(times))
            self.longest_pause = max(self.longest_pause, pause)

    async def _audit(self):
        """What follows from events takes a while, so a finding counts only if it lasts."""
        deadline = time.monotonic() + self._settings.settle
        while True:
            try:
                with as_findings("the audit"):
                    rooms = await self._stage.settled_rooms()
                for story in self._stories:
                    with as_findings(story.name):
                        await story.audit(rooms)
            except Broken:
                if time.monotonic() > deadline:
                    raise
                await asyncio.sleep(0.5)
            else:
                return
