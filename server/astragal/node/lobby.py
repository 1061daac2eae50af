"""Pages of the listed rooms: those that wait, then those in play, each with the idle ones last."""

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
_IDLE = "idle_"
_PARTS = {
    "waiting": ("waiting", "idle_waiting"),
    "playing": ("playing", "idle_playing"),
    "finished": ("finished",),
}
"""Those of the index that have the rooms of each status: see listing.lua."""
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
        if status is not None and status not in _PARTS:
            raise Refused("bad_request", f"`status` must be one of {', '.join(_PARTS)}")
        if self._context.settings.private_rooms:
            return {"rooms": [], "cursor": None}
        parts = _PARTS["waiting"] + _PARTS["playing"] if status is None else _PARTS[status]
        rooms: list[dict[str, Any]] = []
        for _ in range(_MOST_ROUNDS):
            wanted = min(_CARDS_A_ROUND, PAGE - len(rooms))
            listings = await self._indexes.listings(_stretches(parts, game, cursor), wanted + 1)
            cards, stopped_at = await self._cards(listings[:wanted]) if listings else ([], None)
            rooms += cards
            cursor = stopped_at or (listings[wanted - 1] if len(listings) > wanted else None)
            # Another round may bring as much again.
            if cursor is None or len(rooms) == PAGE or len(orjson.dumps(rooms)) >= PAGE_BYTES // 2:
                break
        return {"rooms": rooms, "cursor": cursor}

    async def _cards(self, listings: list[str]) -> tuple[list[dict[str, Any]], str | None]:
        """Also where to go on from, if rooms have turned out to be idle: later listings lack those."""
        heartbeat, cards, demotions = self._context.heartbeat, [], []
        rooms = [self._context.store.keys.of_room(listing.rpartition("|")[2]) for listing in listings]
        moved, last = False, ""
        for listing, keys, stored in zip(listings, rooms, await self._indexes.cards(rooms), strict=True):
            if moved and listing.partition("|")[0] != last.partition("|")[0]:
                break
            last, listed = listing, (stored.listing or b"").decode(errors="replace")
            if stored.card is None or listed.removeprefix(_IDLE) != listing.removeprefix(_IDLE):
                continue
            with contextlib.suppress(ValueError, TypeError, KeyError, AttributeError):  # A damaged room.
                card, presence = orjson.loads(stored.card), StoredPresence(stored.presence)
                idle = card["status"] != "finished" and not presence.total(heartbeat).players
                hide = card["status"] == "waiting" and any(s and not s.get("bot") for s in card["seats"])
                if idle and (hide or not listing.startswith(_IDLE)):
                    demotions.append(self._indexes.demote(keys, stored, presence.lapsed(heartbeat), hide))
                    moved |= not hide
                else:
                    cards.append(card)
        await asyncio.gather(*demotions, return_exceptions=True)
        return cards, last if moved else None


def _stretches(parts: tuple[str, ...], game: str | None, cursor: str | None) -> list[Stretch]:
    whole = [Stretch(SHARDS, listing_prefix(part, game), None) for part in parts]
    if not cursor:
        return whole
    place = _LISTING.fullmatch(cursor)
    for number, (_, prefix, _) in enumerate(whole):
        if place and place[1] in SHARDS and cursor.startswith(prefix):
            return [Stretch(SHARDS[SHARDS.index(place[1]) :], prefix, cursor), *whole[number + 1 :]]
    raise Refused("bad_request", "`cursor` is not one that this list gave")
