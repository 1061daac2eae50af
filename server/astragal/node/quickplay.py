"""Pairing strangers. The queue only says which room to try; the seat is taken as any other is."""

import contextlib
import hashlib
import secrets
import time
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import orjson

from astragal.game import Seat
from astragal.node import requests
from astragal.node.context import Context
from astragal.node.live_room import LiveRoom
from astragal.node.member import Caller
from astragal.refusal import Refused
from astragal.room import keys
from astragal.room.errors import Duplicate
from astragal.room.founding import Plan, quickplay_seats
from astragal.room.ids import derived_id, random_id
from astragal.room.room import Room
from astragal.room.seating import Sit
from astragal.store.batcher import PATIENCE
from astragal.store.errors import Unavailable
from astragal.store.indexes import Ticket

_DEFAULTS = {"listed": True, "clock": {"per_move": 60}}
_OFFER_PAUSE = 2.0


class Quickplay:
    def __init__(self, context: Context, open_room: Callable[[str], LiveRoom]) -> None:
        self._context = context
        self._open_room = open_room

    async def seat(
        self, caller: Caller, game: str, options: Mapping[str, Any], key: str | None, entropy: str | None
    ) -> None:
        context, member = self._context, caller.member
        book = context.book(game)
        options = book.canonical_options({**_DEFAULTS, **options})
        request = orjson.dumps(["quickplay", member.player, secrets.token_hex() if key is None else key])
        ticket = Ticket(
            id=derived_id(context.heartbeat.secret.encode(), request),
            queue=_queue(game, options),
            player_tag=_tag(member.player),
            seats=quickplay_seats(book.seats(book.stored_options(options)[0])),
            ttl=context.settings.waiting_ttl,
        )
        host = Seat(member.player, member.name)
        plan = Plan(book=book, options=options, host=host, entropy=entropy, key=ticket.id, quickplay=True)
        full, deadline = "", time.monotonic() + PATIENCE
        while True:
            room_id, own = await context.store.indexes.pair(ticket, random_id(), full)
            if time.monotonic() > deadline:  # By now the request may have been answered elsewhere.
                raise Unavailable("no seat was found in time")
            live = self._open_room(room_id)
            try:
                return await live.jobs.ask(partial(_sit, live, caller, plan, own))
            except Refused as refusal:
                if refusal.code != "room_full":
                    raise
            full = room_id

    async def review(self, live: LiveRoom, room: Room) -> None:
        """Keep a waiting room on offer for as long as one of its players is there."""
        charter, lineup = room.terms.charter, room.state.lineup
        if not charter.quickplay or lineup.status != "waiting":
            return
        live.check_at = min(live.check_at, time.monotonic() + _OFFER_PAUSE)
        present = live.everyone().players
        free = lineup.seats.count(None) if present else 0
        queue = _queue(charter.game, charter.options)
        await self._context.store.indexes.offer(queue, charter.id, free, [_tag(player) for player in present])


async def _sit(live: LiveRoom, caller: Caller, plan: Plan, said_to_wait_here: bool) -> None:
    player = plan.host.player

    def decide(room: Room) -> Sit | None:
        lineup = room.state.lineup
        if room.seat_of(player) is not None:
            if said_to_wait_here and lineup.status != "waiting":
                raise Refused("room_full", "the queue was behind: that game has begun")
            return None
        keys.check(room.state, player, plan.key)
        present = live.everyone().players
        if not present:
            raise Refused("room_full", "the queue was behind: whoever waited there has gone")
        return Sit(player, plan.host.name, plan.entropy, plan.key, room.players() - set(present))

    # Whoever gets here first creates the room; failing to leaves the copy and its presence fresh.
    if not await requests.found(live, plan, player):
        with contextlib.suppress(Duplicate):
            await live.play(decide, joining=player)
    requests.welcome(live, caller, None)


def _queue(game: str, options: Mapping[str, Any]) -> str:
    return derived_id(b"queue", orjson.dumps([game, options], option=orjson.OPT_SORT_KEYS))


def _tag(player: str) -> str:
    return hashlib.sha256(player.encode()).hexdigest()[:16]
