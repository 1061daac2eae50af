"""Each shard's timers, expiries, lobby, results and quickplay queues."""

import asyncio
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, NamedTuple

import msgspec

from astragal.redis.batcher import Batcher
from astragal.redis.errors import Damaged, Scattered
from astragal.store.cost import note_read
from astragal.store.keys import Keys, RoomKeys


class Stretch(NamedTuple):
    """The listings with one prefix, in these shards. In the first they begin `after` a listing, if given."""

    shards: Sequence[str]
    prefix: str
    after: str | None


class Card(NamedTuple):
    listing: bytes | None
    card: bytes | None
    presence: bytes | None


class Ticket(NamedTuple):
    """One quickplay request. Its queue's name begins with a shard, as a room's id does."""

    id: str
    queue: str
    player_tag: str
    seats: int
    ttl: float
    band: "Band | None"


class Band(NamedTuple):
    """A rated waiter's rating, and how far from it an opponent's may be."""

    rating: int
    reach: int


class IndexStore:
    def __init__(self, batcher: Batcher, keys: Keys) -> None:
        self._run = batcher.run
        self._together = batcher.together
        self._key = keys.of
        self._indexes = keys.indexes

    async def due(self, most: Mapping[str, int], until: float) -> list[tuple[str, float]]:
        """The rooms whose timers come due by `until`, and when: the earliest `most[shard]` of each shard."""

        def ask(shards: list[str]) -> "asyncio.Future[Any]":
            keys, counts = self._indexes(("timers",), *shards), " ".join(str(most[each]) for each in shards)
            return self._run("due", shards[0], keys, (int(until * 1000), counts))

        flat = [part for reply in await self._across(most, ask) if reply for part in reply]
        return [(flat[i].decode(errors="replace"), float(flat[i + 1]) / 1000) for i in range(0, len(flat), 2)]

    async def reset_timer(self, room: RoomKeys, version: bytes, due: float | None) -> None:
        """Set or remove the room's timer, if the room still has this version. One that is gone has b""."""
        keys = (room.room, self._key(room.shard, "timers"))
        await self._run("reset_timer", room.shard, keys, (room.id, version, round((due or 0) * 1000)))

    async def claim_expiries(self, shards: list[str], most: int) -> list[str]:
        """Rooms that are due to be looked at, `most` of each shard. They come up again unless dealt with."""
        keys = self._indexes(("expiries",), *shards)
        _, found = await self._run("claim_expiries", shards[0], keys, (most,))
        return [room_id.decode(errors="replace") for room_id in found]

    async def look_at(self, room: RoomKeys, version: bytes, time: float) -> None:
        """If the room still has this version. One that is gone has b"", and is forgotten."""
        keys = (room.room, self._key(room.shard, "expiries"))
        await self._run("look_at", room.shard, keys, (room.id, version, round(min(time * 1000, 2**53))))

    async def remind(
        self,
        room: RoomKeys,
        version: bytes,
        presence: bytes | None,
        turns: Sequence[tuple[str, int, tuple[str, str]]],
        look_at: float,
    ) -> None:
        """Tell each player's event once for their count of commands, unless the room has changed."""
        keys = (room.room, *self._indexes(("expiries", "outbox", "relay"), room.shard))
        time = round(min(look_at * 1000, 2**53))
        arguments = (room.id, version, presence or "", time, msgspec.json.encode(turns))
        await self._run("remind", room.shard, keys, arguments)

    async def sweep(self, shard: str, results_ttl: float) -> None:
        """Drop the lobby entries of expired rooms, and old results."""
        keys = self._indexes(("lobby", "lobby-expiry", "results"), shard)
        await self._run("sweep", shard, keys, (int(results_ttl * 1000),))

    async def listings(self, stretches: Sequence[Stretch], most: int) -> list[str]:
        """The first `most` of them all. Where shards must be asked apart, a full lobby asks only a few."""
        left = [
            Stretch(group, prefix, after if group[0] == shards[0] else None)
            for shards, prefix, after in stretches
            for group in self._together(shards)
        ]
        found: list[bytes] = []
        wave = 2
        while left and len(found) < most:
            try:
                replies = await _undamaged([self._list(stretch, most) for stretch in left[:wave]])
            except Scattered:  # From now on the shards are asked apart.
                return await self.listings(stretches, most)
            found += [listing for reply in replies if reply for listing in reply]
            wave, left = 4 * wave, left[wave:]
        return [listing.decode(errors="replace") for listing in found[:most]]

    def _list(self, stretch: Stretch, most: int) -> "asyncio.Future[Any]":
        shards, prefix, after = stretch
        keys = self._indexes(("lobby",), *shards)
        return self._run(
            "listings", shards[0], keys, (prefix, f"({after}" if after else f"[{prefix}", most), "read"
        )

    async def cards(self, rooms: Sequence[RoomKeys]) -> list[Card]:
        asked = [self._run("card", room.shard, (room.room,), kind="read") for room in rooms]
        cards = [Card(*reply or (None, None, None)) for reply in await _undamaged(asked)]
        note_read(*(part for card in cards for part in card))
        return cards

    async def demote(self, room: RoomKeys, seen: Card, lapsed: list[str], hide: bool) -> None:
        """List a room as idle, or `hide` it, unless it has changed. A player's return puts it back."""
        keys = (room.room, self._key(room.shard, "lobby"), self._key(room.shard, "lobby-expiry"))
        arguments = (seen.listing or "", seen.presence or "", " ".join(lapsed), int(hide))
        await self._run("demote", room.shard, keys, arguments)

    async def results(
        self, shard: str, after: str, ttl: float, most: int, size: int
    ) -> list[tuple[str, bytes]]:
        arguments = (after, int(ttl * 1000), most, size)
        _, found = await self._run("results", shard, (self._key(shard, "results"),), arguments, "read")
        return [(entry_id.decode(), fields[1]) for entry_id, fields in found]

    async def offer(
        self, queue: str, room_id: str, free_seats: int, player_tags: list[str], band: Band | None
    ) -> None:
        """Renew a room's short lease in its quickplay queue. No free seats withdraws it."""
        tags = [f"@{band.rating},{band.reach}", *player_tags] if band else player_tags
        arguments = (room_id, free_seats, " ".join(tags))
        await self._run("offer", queue[:2], (self._key(queue[:2], f"queue:{queue}"),), arguments)

    async def offers(self, queue: str) -> set[str]:
        _, rooms = await self._run("offers", queue[:2], (self._key(queue[:2], f"queue:{queue}"),))
        return {room_id.decode() for room_id in rooms}

    async def pair(self, ticket: Ticket, fresh_id: str, full_id: str) -> tuple[str, bool]:
        """The ticket's room: one that is on offer, or else `fresh_id`. `full_id` has just turned it away.

        Also whether it was chosen just now because the player seems to be waiting in it already.
        """
        shard = ticket.queue[:2]
        keys = (self._key(shard, f"queue:{ticket.queue}"), self._key(shard, f"ticket:{ticket.id}"))
        band: tuple[int | str, ...] = ticket.band or ("", "")
        arguments = (ticket.player_tag, fresh_id, ticket.seats, full_id, int(ticket.ttl * 1000) + 1, *band)
        _, room_id, own = await self._run("pair", shard, keys, arguments, "write", confirm=True)
        return room_id.decode(), bool(own)

    async def _across(
        self, shards: Collection[str], ask: Callable[[list[str]], "asyncio.Future[Any]"]
    ) -> list[Any]:
        """What `ask` reads of these shards, in as few operations as Redis allows."""
        try:
            return await _undamaged([ask(some) for some in self._together(shards)])
        except Scattered:
            return await _undamaged([ask([shard]) for shard in shards])


async def _undamaged(asked: Sequence["asyncio.Future[Any]"]) -> list[Any]:
    """What each operation read, or None where that is damaged, which must not hide the rest."""
    replies = await asyncio.gather(*asked, return_exceptions=True)
    for reply in replies:
        if isinstance(reply, BaseException) and not isinstance(reply, Damaged):
            raise reply
    return [None if isinstance(reply, BaseException) else reply[1] for reply in replies]
