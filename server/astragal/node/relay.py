"""Hands each shard's events, in order and at least once, to each consumer.

Every node does this. A lease keeps two from serving the same consumer in the same shard, but only saves work:
a node that was frozen may yet deliver old events late.
"""

import asyncio
import contextlib
import logging
from collections import Counter
from collections.abc import Awaitable, Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any

import msgspec

from astragal.node.context import Context
from astragal.node.polling import poll_shards
from astragal.refusal import Refused
from astragal.room.events import Event
from astragal.shards import SHARDS
from astragal.store.outbox import Batch, Subscription
from astragal.store.rooms import PAGE, PAGE_BYTES
from astragal.tasks import Tasks

log = logging.getLogger(__name__)

_POLL_PAUSE = 0.2
_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 60.0
_FEWEST_TRIES = 3
_ASIDE_SHOWN = 50

_decode = msgspec.json.Decoder(Event).decode


@dataclass(frozen=True)
class Consumer:
    name: str
    """Its place is stored under this."""
    types: Collection[str]
    handle: Callable[[Event], Awaitable[None]]
    """Called again, ever more rarely, until it returns. It must be idempotent."""
    gives_up: bool = False
    """The operator's start at the present, and set aside an event that has failed for `--retry-for`.
    Ours start at the oldest event, and nothing is dropped before they have had it."""


class Failure(msgspec.Struct):
    consumer: str
    at: float
    error: str
    event: str | None = None
    type: str | None = None
    room: str | None = None


class Relay:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._outbox = context.store.outbox
        self._consumers: dict[str, Consumer] = {}
        self._subscriptions: list[Subscription] = []
        self._lags: dict[tuple[str, str], float] = {}
        """By shard and consumer, like `_busy`."""
        self._busy: set[tuple[str, str]] = set()
        self._tasks = Tasks()
        self.last_failures: dict[str, Failure] = {}
        """On this node, by consumer."""

    def add(self, consumer: Consumer) -> None:
        self._consumers[consumer.name] = consumer
        since = self._context.heartbeat.now() if consumer.gives_up else None
        self._subscriptions.append(Subscription(consumer.name, consumer.types, since))

    async def register(self) -> None:
        """Store new consumers' places before serving, or they could miss what this node stores."""
        polls = map(self._poll, self._context.store.batcher.together(SHARDS))
        await asyncio.gather(*polls, return_exceptions=True)

    async def run(self) -> None:
        try:
            await poll_shards(self._context.store.batcher, _POLL_PAUSE, self._poll)
        finally:
            self._tasks.cancel()

    async def trim(self, shard: str) -> None:
        ours = (name for name, consumer in self._consumers.items() if not consumer.gives_up)
        await self._outbox.trim(shard, self._context.settings.events_ttl, ours)

    async def run_ahead(self, consumer: Consumer, shard: str, mark: str) -> None:
        """Hand it at once those of the events that it has yet to get whose JSON holds `mark`."""
        place = await self._outbox.place(shard, consumer.name)
        while entries := (await self._outbox.read(shard, place, PAGE, PAGE_BYTES))[1]:
            place = entries[-1][0]
            for _, stored in entries:
                if mark.encode() in stored:
                    await consumer.handle(_decode(stored))

    def lags(self) -> dict[str, float]:
        """For each consumer, the age in seconds of the oldest event that it has yet to get."""
        lags = dict.fromkeys(self._consumers, 0.0)
        for (_, name), lag in self._lags.items():
            lags[name] = max(lags[name], lag)
        return lags

    async def status(self, lags: Mapping[str, float]) -> list[dict[str, Any]]:
        """Each consumer's `name` and `lag`, how many events it has `set_aside`, and the `latest` of those."""
        shards = await asyncio.gather(*map(self._outbox.set_aside, SHARDS))
        counts = sum((counts for counts, _ in shards), Counter[str]())
        aside = [msgspec.json.decode(entry) for _, entries in shards for entry in entries]
        aside.sort(key=lambda entry: -entry["at"])
        return [
            {
                "name": name,
                "lag": lag,
                "set_aside": counts[name],
                "latest": [entry for entry in aside if entry["consumer"] == name][:_ASIDE_SHOWN],
            }
            for name, lag in lags.items()
        ]

    async def _poll(self, shards: list[str]) -> None:
        if not self._consumers:
            return
        behind = await self._outbox.poll(shards, self._subscriptions, self._busy)
        self._lags = {key: lag for key, lag in self._lags.items() if key[0] not in shards}
        for shard, name, lag, batch in behind:
            self._lags[shard, name] = lag
            if batch is not None and (shard, name) not in self._busy:
                self._busy.add((shard, name))
                self._tasks.spawn(self._serve(shard, self._consumers[name], batch))

    async def _serve(self, shard: str, consumer: Consumer, batch: Batch) -> None:
        try:
            with contextlib.suppress(Refused):  # The lease runs out, and the batch comes again.
                await self._deliver(shard, consumer, batch)
        finally:
            self._busy.discard((shard, consumer.name))

    async def _deliver(self, shard: str, consumer: Consumer, batch: Batch) -> None:
        failures, done = batch.failures, batch.after
        if batch.missed:
            why = "events were dropped at --events-ttl before it had them"
            return await self._set_aside(shard, consumer, batch.missed, failures, why)
        for place, stored in batch.events:
            try:
                event = _decode(stored)
            except msgspec.DecodeError:
                return await self._set_aside(shard, consumer, place, failures, "an event is damaged")
            try:
                await consumer.handle(event)
            except Exception as error:
                failures += 1
                why = error.message if isinstance(error, Refused) else f"{type(error).__name__}: {error}"
                self._note_failure(consumer, why, event)
                if self._has_failed_for_good(consumer, event, failures):
                    return await self._set_aside(shard, consumer, place, failures, why, event)
                pause = min(_FIRST_PAUSE * 2 ** min(failures - 1, 16), _LONGEST_PAUSE)
                trace = None if isinstance(error, Refused) else error
                log.warning(
                    "%s: %s waits %g s, because %s", consumer.name, event.id, pause, why, exc_info=trace
                )
                return await self._outbox.advance(shard, consumer.name, done, failures, pause)
            failures, done = 0, place
        return await self._outbox.advance(shard, consumer.name, batch.through)

    def _note_failure(self, consumer: Consumer, why: str, event: Event | None) -> Failure:
        named = (event.id, event.type, event.room) if event else ()
        # An exception's text may hold a lone surrogate, which JSON cannot.
        error = why[:400].encode(errors="replace").decode()
        failure = Failure(consumer.name, self._context.heartbeat.now(), error, *named)
        self.last_failures[consumer.name] = failure
        return failure

    def _has_failed_for_good(self, consumer: Consumer, event: Event, failures: int) -> bool:
        """Failures count until a success, so behind a dead receiver each old event gets only one more try."""
        age = self._context.heartbeat.now() - event.at
        return consumer.gives_up and failures >= _FEWEST_TRIES and age > self._context.settings.retry_for

    async def _set_aside(
        self, shard: str, consumer: Consumer, place: str, failures: int, why: str, event: Event | None = None
    ) -> None:
        aside = msgspec.json.encode(self._note_failure(consumer, why, event))
        log.error(
            "%s: %s is set aside, because %s", consumer.name, event.id if event else f"shard {shard}", why
        )
        await self._outbox.advance(shard, consumer.name, place, failures, aside=aside)
        self._context.stats.set_aside[consumer.name] += 1
