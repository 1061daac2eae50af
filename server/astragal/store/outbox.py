"""Each shard's outbox, and every consumer's place in it. To the store, an event is a type and bytes."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

import msgspec

from astragal.redis.batcher import Batcher
from astragal.store.keys import Keys


class Subscription(NamedTuple):
    name: str
    types: Collection[str]
    since: float | None
    """Where it starts if it is new: at this time, or else at the oldest event."""


class Batch(NamedTuple):
    failures: int
    """In a row."""
    missed: str | None
    """The last of some entries that were dropped before the consumer had them."""
    after: str
    through: str
    events: list[tuple[str, bytes]]
    """With the place of each."""


class Behind(NamedTuple):
    """A consumer that has yet to get some of a shard's events."""

    shard: str
    consumer: str
    lag: float
    batch: Batch | None
    """Given if this node is to serve it now."""


class OutboxStore:
    def __init__(self, batcher: Batcher, keys: Keys, confirm: bool) -> None:
        """With `confirm`, only those events are read that the replicas have."""
        self._run = batcher.run
        self._key = keys.of
        self._outboxes = partial(keys.indexes, ("outbox", "relay"))
        self._confirm = confirm

    async def poll(
        self, shards: Sequence[str], consumers: Sequence[Subscription], busy: Iterable[tuple[str, str]]
    ) -> list[Behind]:
        """`busy` are the shards and consumers that this node is serving, whose leases are renewed."""
        names = [consumer.name for consumer in consumers]
        wanted = [
            {"name": name, "types": dict.fromkeys(types, True)} | ({"since": since * 1000} if since else {})
            for name, types, since in consumers
        ]
        marks = {
            f"{shards.index(shard) + 1} {names.index(name) + 1}": 1 for shard, name in busy if shard in shards
        }
        keys = self._outboxes(*shards)
        arguments = (msgspec.json.encode(wanted), msgspec.json.encode(marks))
        _, found = await self._run("poll_outboxes", shards[0], keys, arguments, "read", self._confirm)
        return [
            Behind(shards[shard - 1], names[number - 1], lag / 1000, _batch(*batch) if batch else None)
            for shard, number, (lag, *batch) in found
        ]

    async def advance(
        self, shard: str, consumer: str, place: str, failures: int = 0, pause: float = 0, aside: bytes = b""
    ) -> None:
        """Give the lease up. `aside` describes the event at `place`, if the consumer has given up on it."""
        keys = (self._key(shard, "relay"), self._key(shard, "aside"))
        await self._run("advance", shard, keys, (consumer, place, failures, round(pause * 1000), aside))

    async def trim(self, shard: str, ttl: float, awaited: Iterable[str]) -> None:
        await self._run("trim_outbox", shard, self._outboxes(shard), (round(ttl * 1000), *awaited))

    async def read(self, shard: str, after: str, most: int, size: int) -> tuple[str, list[tuple[str, bytes]]]:
        """The place of the last event to have been dropped, and the events that follow `after`."""
        keys, arguments = self._outboxes(shard), (after, most, size, int(self._confirm))
        _, trimmed, entries = await self._run("read_outbox", shard, keys, arguments, "read", self._confirm)
        return trimmed.decode(), [(place.decode(), fields[3]) for place, fields in entries]

    async def place(self, shard: str, consumer: str) -> str:
        """That of the last event that the consumer has had."""
        _, stored = await self._run("consumer_place", shard, (self._key(shard, "relay"),), (consumer,))
        return stored.split()[0].decode() if stored else "0-0"

    async def set_aside(self, shard: str) -> tuple[Counter[str], list[bytes]]:
        """How many events each consumer has given up on, and the last few."""
        keys = (self._key(shard, "relay"), self._key(shard, "aside"))
        _, relay, entries = await self._run("read_aside", shard, keys, kind="read")
        fields = zip(relay[::2], relay[1::2], strict=True)
        counts = Counter({name[2:].decode(): int(count) for name, count in fields if name.startswith(b"a:")})
        return counts, [entry[1] for _, entry in entries]


def _batch(failures: int, missed: bytes | None, after: bytes, through: bytes, events: list[Any]) -> Batch:
    placed = [(place.decode(), event) for place, event in events]
    return Batch(failures, missed.decode() if missed else None, after.decode(), through.decode(), placed)
