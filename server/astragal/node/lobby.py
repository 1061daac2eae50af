"""Pages of the listed rooms: the waiting ones, then those in play, each shard by shard."""

import asyncio
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import orjson

from astragal.node.context import Context
from astragal.node.filing import listing_prefix
from astragal.node.presence import Presence
from astragal.refusal import Refused
from astragal.shards import SHARDS
from astragal.store.errors import Damaged

PAGE = 50
_STATUSES = ("waiting", "playing", "finished")
# Entries that turn out to be dead are dropped as they are met; this bounds how many one request meets.
_MOST_ROUNDS = 4
_LISTING = re.compile(r"(\w+)\|[\w.-]+\|([0-9a-z]{3,32})", re.ASCII)


class _Stretch(NamedTuple):
    """Part of one shard's index."""

    shard: str
    prefix: str
    after: str | None


class Lobby:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._indexes = context.store.indexes

    async def page(self, game: str | None, status: str | None, cursor: str | None) -> dict[str, Any]:
        if game is not None:
            self._context.book(game)
        if status is not None and status not in _STATUSES:
            raise Refused("bad_request", f"`status` must be one of {', '.join(_STATUSES)}")
        statuses = _STATUSES[:2] if status is None else (status,)
        rooms: list[dict[str, Any]] = []
        for _ in range(_MOST_ROUNDS):
            wanted = PAGE - len(rooms)
            listings = await self._listings(list(_stretches(statuses, game, cursor)), wanted + 1)
            rooms += filter(None, await asyncio.gather(*map(self._card, listings[:wanted])))
            cursor = listings[wanted - 1] if len(listings) > wanted else None
            if cursor is None or len(rooms) == PAGE:
                break
        return {"rooms": rooms, "cursor": cursor}

    async def _listings(self, stretches: list[_Stretch], most: int) -> list[str]:
        """Asks few shards when the lobby is full, and takes few round trips when it is empty."""
        found: list[str] = []
        wave = 2
        while stretches and len(found) < most:
            asked, stretches = stretches[:wave], stretches[wave:]
            for part in await asyncio.gather(
                *(self._indexes.listings(*each, most - len(found)) for each in asked)
            ):
                found += part
            wave *= 4
        return found[:most]

    async def _card(self, listing: str) -> dict[str, Any] | None:
        keys = self._context.store.keys.of_room(listing.rpartition("|")[2])
        try:
            stored = await self._indexes.card(keys)
            if stored.card is None or stored.listing != listing.encode():
                return None
            card: dict[str, Any] = orjson.loads(stored.card)
            people = [seat for seat in card["seats"] if seat and not seat.get("bot")]
            presence, heartbeat = Presence(stored.presence), self._context.heartbeat
        except (Damaged, ValueError, TypeError, KeyError):
            return None
        if card["status"] == "waiting" and people and not presence.total(heartbeat).players:
            await self._indexes.unlist(keys, listing, stored.presence, presence.lapsed(heartbeat))
            return None
        return card


def _stretches(statuses: tuple[str, ...], game: str | None, cursor: str | None) -> Iterator[_Stretch]:
    places = [(status, shard) for status in statuses for shard in SHARDS]
    if cursor:
        parts = _LISTING.fullmatch(cursor)
        place = parts and (parts[1], parts[2][:2])
        if not place or place not in places or not cursor.startswith(listing_prefix(place[0], game)):
            raise Refused("bad_request", "`cursor` is not one that this list gave")
        yield _Stretch(place[1], listing_prefix(place[0], game), cursor)
        places = places[places.index(place) + 1 :]
    for status, shard in places:
        yield _Stretch(shard, listing_prefix(status, game), None)
