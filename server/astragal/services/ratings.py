"""Ratings and leaderboards. A match is settled from its `finished` event, once."""

import asyncio
from typing import TypedDict

import msgspec

from astragal.node.context import Context
from astragal.node.relay import Consumer
from astragal.refusal import Refused
from astragal.room.events import Event
from astragal.room.state import encode
from astragal.services.players.erasure import Erasure
from astragal.services.skill import Skill, after_match
from astragal.store.ratings import Rerating

PAGE = 50


class LastMatch(TypedDict):
    commitment: str
    """The beginning of its room's. The room's id would be an invitation."""
    change: int


class Entry(msgspec.Struct, frozen=True, omit_defaults=True):
    """It is stored."""

    player: str = ""
    name: str = ""
    skill: Skill = Skill()
    games: int = 0
    last: LastMatch | None = None
    erased_at: float = 0
    """Only so that an erasure changes the entry, and a settlement that began before it begins again."""


class Rating(TypedDict):
    rating: int
    mu: float
    sigma: float
    games: int
    rank: int
    last: LastMatch | None


class Row(TypedDict):
    rank: int
    player: str
    name: str
    rating: int
    games: int


class Leaderboard(TypedDict):
    players: list[Row]
    cursor: str | None


class Ratings:
    def __init__(self, context: Context, erasure: Erasure) -> None:
        self._context = context
        self._store = context.store.ratings
        self._erasure = erasure
        self.consumer = Consumer("ratings", ("finished",), self.settle)

    async def rating(self, ladder: str, player: str) -> int:
        (standing,) = await self._store.standings(ladder, [player])
        return _read(standing.entry).skill.rating

    async def of_player(self, player: str) -> dict[str, Rating]:
        ladders = await self._store.ladders()
        standings = await asyncio.gather(*(self._store.standings(ladder, [player]) for ladder in ladders))
        return {
            ladder: _rating(_read(stored), rank)
            for ladder, ((stored, rank),) in zip(ladders, standings, strict=True)
            if rank
        }

    async def leaderboard(self, ladder: str, around: str | None, first: int) -> Leaderboard:
        page = await self._store.page(ladder, first, PAGE, around)
        if page is None:
            raise Refused("not_found", "the player in `around` has no rating on this ladder")
        rows = [_row(_read(stored), rank or 0) for stored, rank in page.standings]
        return {"players": rows, "cursor": str(page.first + PAGE) if page.first + PAGE < page.total else None}

    async def erase(self, player: str) -> None:
        blank = encode(Entry(erased_at=self._context.heartbeat.now()))
        await asyncio.gather(
            *(self._store.remove(ladder, player, blank) for ladder in await self._store.ladders())
        )

    async def settle(self, event: Event) -> None:
        if event.ladder is None or event.result is None:
            return
        seats = list(filter(None, event.seats or ()))
        await self._store.note(event.ladder)  # First, so that an erasure which comes later looks there.
        while True:
            standings = await self._store.standings(event.ladder, (seat.player for seat in seats))
            entries = [_read(standing.entry) for standing in standings]
            erased = await asyncio.gather(
                *(self._erasure.covers(s.player, event.room, event.at) for s in seats)
            )
            skills = after_match([entry.skill for entry in entries], event.result)
            changes = []
            for number, (seat, skill) in enumerate(zip(seats, skills, strict=True)):
                before = entries[number]
                last = LastMatch(commitment=event.commitment, change=skill.rating - before.skill.rating)
                entry = Entry(seat.player, seat.name, skill, before.games + 1, last)
                stored = b"" if erased[number] else encode(entry)
                changes.append(Rerating(seat.player, standings[number].entry or b"", stored, skill.rating))
            if await self._store.settle(event.ladder, event.id, event.at, changes):
                return


def _read(stored: bytes | None) -> Entry:
    return msgspec.json.decode(stored or b"{}", type=Entry)


def _rating(entry: Entry, rank: int) -> Rating:
    mu, sigma = entry.skill
    return Rating(
        rating=entry.skill.rating, mu=mu, sigma=sigma, games=entry.games, rank=rank, last=entry.last
    )


def _row(entry: Entry, rank: int) -> Row:
    return Row(rank=rank, player=entry.player, name=entry.name, rating=entry.skill.rating, games=entry.games)
