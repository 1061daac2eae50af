"""Pages of the listed rooms: the waiting ones, then those in play, each shard by shard."""

import asyncio
import contextlib
import re
from typing import Any

import orjson

from astragal.node.context import Context
from astragal.node.presence import StoredPresence
from astragal.refusal import Refused
from astragal.room.effects import listing_prefix
from astragal.shards import SHARDS
from astragal.store.indexes import Stretch
from astragal.store.rooms import PAGE_BYTES

PAGE = 50
_STATUSES = ("waiting", "playing", "finished")
_CARDS_A_ROUND = 25
# Entries that turn out to be dead are dropped as they are met; this bounds how many one request meets.
_MOST_ROUNDS = 8
_LISTING = re.compile(r"\w+\|[\w.-]+\|([0-9a-z]{2})[0-9a-z]{1,30}", re.ASCII)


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
            wanted = min(_CARDS_A_ROUND, PAGE - len(rooms))
            listings = await self._indexes.listings(_stretches(statuses, game, cursor), wanted + 1)
            rooms += await self._cards(listings[:wanted]) if listings else []
            cursor = listings[wanted - 1] if len(listings) > wanted else None
            # Another round may bring as much again.
            if cursor is None or len(rooms) == PAGE or len(orjson.dumps(rooms)) >= PAGE_BYTES // 2:
                break
        return {"rooms": rooms, "cursor": cursor}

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


def _stretches(statuses: tuple[str, ...], game: str | None, cursor: str | None) -> list[Stretch]:
    whole = [Stretch(SHARDS, listing_prefix(status, game), None) for status in statuses]
    if not cursor:
        return whole
    parts = _LISTING.fullmatch(cursor)
    for number, (_, prefix, _) in enumerate(whole):
        if parts and parts[1] in SHARDS and cursor.startswith(prefix):
            return [Stretch(SHARDS[SHARDS.index(parts[1]) :], prefix, cursor), *whole[number + 1 :]]
    raise Refused("bad_request", "`cursor` is not one that this list gave")
