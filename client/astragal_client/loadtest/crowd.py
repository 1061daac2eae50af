"""One process of a load test: its share of the rooms, and a sample of them every second."""

import asyncio
import contextlib
import gc
import math
import signal
import time
import traceback
from collections.abc import Callable, Mapping
from multiprocessing.connection import Connection
from typing import Any

from astragal_client.loadtest.bot import Bot
from astragal_client.loadtest.plan import LoadTestError, Plan, load_picker
from astragal_client.loadtest.table import Table
from astragal_client.loadtest.tally import Outage, Sample, Tally

JOINING_AT_ONCE = 256
JOIN_PATIENCE = 30.0
DRAIN_PATIENCE = 5.0
LAG_PROBE = 0.02


class Crowd:
    """It tells the leader `Sample`s, "joined" and at last its outages; it is told "go" and "stop"."""

    def __init__(self, plan: Plan, share: int, leader: Connection) -> None:
        self.plan = plan
        self.tally = Tally()
        self.ends_at = math.inf
        self._leader = leader
        self._picker = load_picker(plan)
        self._tables = [Table(self, number) for number in range(share, plan.rooms, plan.processes)]
        self._bots = [bot for table in self._tables for bot in table.bots]
        self._present: set[Bot] = set()
        self._lost: set[Bot] = set()
        self._outages: list[Outage] = []
        self._arrival = asyncio.Event()
        self._go = asyncio.Event()
        self._stop = asyncio.Event()
        self._sampled = time.monotonic(), time.process_time()
        self._failure: asyncio.Future[None] = asyncio.get_running_loop().create_future()

    def pick(self, state: Mapping[str, Any], seat: int) -> Mapping[str, Any] | None:
        try:
            action = self._picker(state, seat)
        except Exception:
            self._fail(f"{self.plan.pick} raised:\n{traceback.format_exc(limit=-3).rstrip()}")
            return None
        if action is None or isinstance(action, dict):
            return action
        self._fail(f"{self.plan.pick} must return an action as a dict, or None, not {action!r}")
        return None

    def note_present(self, bot: Bot) -> None:
        self._present.add(bot)
        self._arrival.set()
        if bot in self._lost:
            self._lost.remove(bot)
            outage, now = self._outages[-1], time.monotonic()
            outage.first_back = min(outage.first_back, now)
            if not self._lost:
                outage.settled = now

    def note_lost(self, bot: Bot) -> None:
        if bot in self._present:
            self._present.remove(bot)
            if not self._lost:
                self._outages.append(Outage(time.monotonic()))
            self._lost.add(bot)
            self._outages[-1].connections += 1

    async def run(self) -> None:
        loop = asyncio.get_running_loop()
        loop.add_reader(self._leader.fileno(), self._hear_leader)
        loop.set_exception_handler(lambda _, context: self._fail(repr(context.get("exception") or context)))
        probe, phases = asyncio.create_task(self._probe_lag()), asyncio.create_task(self._phases())
        done, _ = await asyncio.wait([probe, phases, self._failure], return_when=asyncio.FIRST_COMPLETED)
        done.pop().result()

    async def _phases(self) -> None:
        joining = asyncio.create_task(self._join())
        await self._sample_until("join", self._go, math.inf)
        joining.cancel()
        gc.freeze()
        self.ends_at = time.monotonic() + self.plan.duration
        for table in self._tables:
            table.start()
        await self._sample_until("play", self._stop, self.ends_at)
        self.ends_at = min(self.ends_at, time.monotonic())
        await self._drain()
        self._sample("drain", 0)
        self._leader.send(self._outages)

    async def _join(self) -> None:
        began = time.monotonic()
        with contextlib.suppress(TimeoutError):
            for number, bot in enumerate(self._bots):
                if (early := began + self.plan.ramp * number / len(self._bots) - time.monotonic()) > 0:
                    await asyncio.sleep(early)
                await self._until_joined(number - JOINING_AT_ONCE)
                bot.connect()
            await self._until_joined(len(self._bots))
        self._leader.send(("joined", len(self._present) + len(self._lost), began, time.monotonic()))

    async def _until_joined(self, count: int) -> None:
        while len(self._present) + len(self._lost) < count:
            self._arrival.clear()
            async with asyncio.timeout(JOIN_PATIENCE):
                await self._arrival.wait()

    async def _sample_until(self, phase: str, over: asyncio.Event, deadline: float) -> None:
        began, second = time.monotonic(), 0
        while True:
            until = min(began + second + 1, deadline)
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(until - time.monotonic()):
                    await over.wait()
            self._sample(phase, second)
            if over.is_set() or until > deadline - 0.05:
                return
            second += 1
            for bot in self._bots:
                bot.watch_for_silence()

    def _sample(self, phase: str, second: int) -> None:
        (then, cpu_then), self._sampled = self._sampled, (time.monotonic(), time.process_time())
        tally, self.tally = self.tally, Tally()
        seconds, cpu_seconds = self._sampled[0] - then, self._sampled[1] - cpu_then
        self._leader.send(Sample(phase, second, seconds, cpu_seconds, len(self._present), tally))

    async def _drain(self) -> None:
        """Wait for what is still on its way, for as long as some of it keeps coming."""
        updates, last_news = -1, time.monotonic()
        deadline = last_news + 6 * DRAIN_PATIENCE
        while any(table.move or table.laggards() for table in self._tables):
            if self.tally.updates != updates:
                updates, last_news = self.tally.updates, time.monotonic()
            if time.monotonic() > min(last_news + DRAIN_PATIENCE, deadline):
                break
            await asyncio.sleep(0.1)
        for table in self._tables:
            table.count_unanswered()

    async def _probe_lag(self) -> None:
        while True:
            due = time.monotonic() + LAG_PROBE
            await asyncio.sleep(LAG_PROBE)
            self.tally.lag.record(time.monotonic() - due)

    def _hear_leader(self) -> None:
        try:
            order = self._leader.recv()
        except (EOFError, OSError):
            self._fail("the leader has gone")
            return
        self._go.set()
        if order == "stop":
            self._stop.set()

    def _fail(self, why: str) -> None:
        if not self._failure.done():
            self._failure.set_exception(LoadTestError(why))


def work(plan: Plan, share: int, leader: Connection) -> None:
    """A process's entry point."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)  # the leader hears them too, and says "stop"
    gc.set_threshold(50_000)  # a collection over so many sockets would show up as latency

    async def run() -> None:
        await Crowd(plan, share, leader).run()

    try:
        with asyncio.Runner(loop_factory=_fastest_loop()) as runner:
            runner.run(run())
    except (LoadTestError, BrokenPipeError) as error:
        with contextlib.suppress(OSError):
            leader.send(error)


def _fastest_loop() -> Callable[[], asyncio.AbstractEventLoop]:
    try:
        import uvloop
    except ImportError:
        return asyncio.new_event_loop
    return uvloop.new_event_loop
