"""Pages of the listed rooms: the waiting ones, then those in play, each shard by shard."""

import asyncio
import contextlib
import itertools
import re
from collections.abc import Iterator
from typing import Any

import orjson

from astragal.node.context import Context
from astragal.node.presence import StoredPresence
from astragal.refusal import Refused
from astragal.room.effects import listing_prefix
from astragal.shards import SHARDS
from astragal.store.indexes import Stretch

PAGE = 50
_STATUSES = ("waiting", "playing", "finished")
# Entries that turn out to be dead are dropped as they are met; this bounds how many one request meets.
_MOST_ROUNDS = 4
_LISTING = re.compile(r"(\w+)\|[\w.-]+\|([0-9a-z]{3,32})", re.ASCII)


class Lobby:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._indexes = context.store.indexes

    async def page(self, game: str | None, status: str | None, cursor: str | None) -> dict[str, Any]:
        if game is not None:
            self._context.definition(game)
        if status is not None and status not in _STATUSES:
            raise Refused("bad_request", f"`status` must be one of {', '.join(_STATUSES)}")
        statuses = _STATUSES[:2] if status is None else (status,)
        rooms: list[dict[str, Any]] = []
        for _ in range(_MOST_ROUNDS):
            wanted = PAGE - len(rooms)
            listings = await self._listings(list(_stretches(statuses, game, cursor)), wanted + 1)
            rooms += await self._cards(listings[:wanted])
            cursor = listings[wanted - 1] if len(listings) > wanted else None
            if cursor is None or len(rooms) == PAGE:
                break
        return {"rooms": rooms, "cursor": cursor}

    async def _listings(self, stretches: list[Stretch], most: int) -> list[str]:
        """Asks few shards when the lobby is full, and takes few round trips when it is empty."""
        found: list[str] = []
        for _, of_one_status in itertools.groupby(stretches, lambda stretch: stretch.prefix):
            wave, left = 2, list(of_one_status)
            while left and len(found) < most:
                found += await self._indexes.listings(left[:wave], most - len(found))
                wave, left = 4 * wave, left[wave:]
        return found[:most]

    async def _cards(self, listings: list[str]) -> list[dict[str, Any]]:
        heartbeat, cards, unlistings = self._context.heartbeat, [], []
        rooms = [self._context.store.keys.of_room(listing.rpartition("|")[2]) for listing in listings]
        for listing, keys, stored in zip(listings, rooms, await self._indexes.cards(rooms), strict=True):
            if stored.card is None or stored.listing != listing.encode():
                continue
            with contextlib.suppress(ValueError, TypeError, KeyError, AttributeError):  # A damaged room.
                card, presence = orjson.loads(stored.card), StoredPresence(stored.presence)
                waiters = card["status"] == "waiting" and any(s and not s.get("bot") for s in card["seats"])
                if waiters and not presence.total(heartbeat).players:
                    unlistings.append(
                        self._indexes.unlist(keys, listing, stored.presence, presence.lapsed(heartbeat))
                    )
                else:
                    cards.append(card)
        await asyncio.gather(*unlistings, return_exceptions=True)
        return cards


def _stretches(statuses: tuple[str, ...], game: str | None, cursor: str | None) -> Iterator[Stretch]:
    places = [(status, shard) for status in statuses for shard in SHARDS]
    if cursor:
        parts = _LISTING.fullmatch(cursor)
        place = parts and (parts[1], parts[2][:2])
        if not place or place not in places or not cursor.startswith(listing_prefix(place[0], game)):
            raise Refused("bad_request", "`cursor` is not one that this list gave")
        yield Stretch(place[1], listing_prefix(place[0], game), cursor)
        places = places[places.index(place) + 1 :]
    for status, shard in places:
        yield Stretch(shard, listing_prefix(status, game), None)
