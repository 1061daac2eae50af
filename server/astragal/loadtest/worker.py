"""One process of a load test: its share of the rooms, and a sample of them every second."""

import asyncio
import contextlib
import gc
import math
import signal
import time
from collections.abc import Callable
from multiprocessing.connection import Connection

from astragal.loadtest.plan import LoadTestError, Plan
from astragal.loadtest.shared import Shared
from astragal.loadtest.stats import Sample, Stats
from astragal.loadtest.table import Table

JOINING_AT_ONCE = 256
JOIN_TIMEOUT = 30.0
DRAIN_TIMEOUT = 5.0
LAG_PROBE = 0.02


class Worker:
    """It tells the coordinator `Sample`s, "joined" and at last its outages; it is told "go" and "stop"."""

    def __init__(self, plan: Plan, share: int, coordinator: Connection) -> None:
        self._plan = plan
        self._shared = Shared(plan)
        self._coordinator = coordinator
        self._tables = [Table(self._shared, number) for number in range(share, plan.rooms, plan.processes)]
        self._bots = [bot for table in self._tables for bot in table.bots]
        self._go = asyncio.Event()
        self._stop = asyncio.Event()
        self._sampled = time.monotonic(), time.process_time()

    async def run(self) -> None:
        loop = asyncio.get_running_loop()
        loop.add_reader(self._coordinator.fileno(), self._hear_coordinator)
        loop.set_exception_handler(
            lambda _, context: self._shared.fail(repr(context.get("exception") or context))
        )
        probe, phases = asyncio.create_task(self._probe_lag()), asyncio.create_task(self._phases())
        done, _ = await asyncio.wait(
            [probe, phases, self._shared.failure], return_when=asyncio.FIRST_COMPLETED
        )
        done.pop().result()

    async def _phases(self) -> None:
        joining = asyncio.create_task(self._join())
        await self._sample_until("join", self._go, math.inf)
        joining.cancel()
        gc.freeze()
        self._shared.ends_at = time.monotonic() + self._plan.duration
        for table in self._tables:
            table.start()
        await self._sample_until("play", self._stop, self._shared.ends_at)
        self._shared.ends_at = min(self._shared.ends_at, time.monotonic())
        await self._drain()
        self._sample("drain", 0)
        self._coordinator.send(self._shared.outages)

    async def _join(self) -> None:
        began = time.monotonic()
        with contextlib.suppress(TimeoutError):
            for number, bot in enumerate(self._bots):
                if (early := began + self._plan.ramp * number / len(self._bots) - time.monotonic()) > 0:
                    await asyncio.sleep(early)
                await self._until_joined(number - JOINING_AT_ONCE)
                bot.connect()
            await self._until_joined(len(self._bots))
        self._coordinator.send(
            ("joined", len(self._shared.present) + len(self._shared.lost), began, time.monotonic())
        )

    async def _until_joined(self, count: int) -> None:
        while len(self._shared.present) + len(self._shared.lost) < count:
            self._shared.arrival.clear()
            async with asyncio.timeout(JOIN_TIMEOUT):
                await self._shared.arrival.wait()

    async def _sample_until(self, phase: str, over: asyncio.Event, deadline: float) -> None:
        began, second, watch_at = time.monotonic(), 0, 0.0
        while True:
            until = min(began + second + 1, deadline)
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(until - time.monotonic()):
                    await over.wait()
            self._sample(phase, second)
            if over.is_set() or max(until, time.monotonic()) > deadline - 0.05:
                return
            second += 1
            if time.monotonic() >= watch_at:  # Not for each second of a stall, in which nothing was read.
                watch_at = time.monotonic() + 0.5
                for bot in self._bots:
                    bot.watch_for_silence()

    def _sample(self, phase: str, second: int) -> None:
        (then, cpu_then), self._sampled = self._sampled, (time.monotonic(), time.process_time())
        stats, self._shared.stats = self._shared.stats, Stats()
        seconds, cpu_seconds = self._sampled[0] - then, self._sampled[1] - cpu_then
        self._coordinator.send(Sample(phase, second, seconds, cpu_seconds, len(self._shared.present), stats))

    async def _drain(self) -> None:
        """Wait for what is still on its way, for as long as some of it keeps coming."""
        updates, last_news = -1, time.monotonic()
        deadline = last_news + 6 * DRAIN_TIMEOUT
        while any(table.move or table.laggards() for table in self._tables):
            if self._shared.stats.updates != updates:
                updates, last_news = self._shared.stats.updates, time.monotonic()
            if time.monotonic() > min(last_news + DRAIN_TIMEOUT, deadline):
                break
            await asyncio.sleep(0.1)
        for table in self._tables:
            table.count_unanswered()

    async def _probe_lag(self) -> None:
        while True:
            due = time.monotonic() + LAG_PROBE
            await asyncio.sleep(LAG_PROBE)
            self._shared.stats.lag.record(time.monotonic() - due)

    def _hear_coordinator(self) -> None:
        try:
            order = self._coordinator.recv()
        except (EOFError, OSError):
            self._shared.fail("the coordinator has gone")
            return
        self._go.set()
        if order == "stop":
            self._stop.set()


def work(plan: Plan, share: int, coordinator: Connection) -> None:
    """A process's entry point."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)  # the coordinator hears them too, and says "stop"
    gc.set_threshold(50_000)  # a collection over so many sockets would show up as latency

    async def run() -> None:
        await Worker(plan, share, coordinator).run()

    try:
        with asyncio.Runner(loop_factory=_fastest_loop()) as runner:
            runner.run(run())
    except (LoadTestError, BrokenPipeError) as error:
        with contextlib.suppress(OSError):
            coordinator.send(error)


def _fastest_loop() -> Callable[[], asyncio.AbstractEventLoop]:
    try:
        import uvloop
    except ImportError:
        return asyncio.new_event_loop
    return uvloop.new_event_loop
