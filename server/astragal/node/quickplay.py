"""Pairing strangers. The queue only says which room to try; the seat is taken as any other is."""

import contextlib
import hashlib
import secrets
import time
from collections.abc import Callable, Mapping
from typing import Any

import orjson

from astragal.game import Seat
from astragal.node.context import Context
from astragal.node.live_room import LiveRoom
from astragal.node.members import Member
from astragal.node.merging import Merger
from astragal.node.messages import Joined
from astragal.redis.batcher import TIMEOUT
from astragal.redis.errors import Unavailable
from astragal.refusal import Refused
from astragal.room import keys, merging
from astragal.room.commands import Command
from astragal.room.creating import RoomSpec, quickplay_seats
from astragal.room.errors import Duplicate
from astragal.room.ids import derived_id, random_id
from astragal.room.options import checked, of_game, of_room
from astragal.room.rating import ladder_of, reach
from astragal.room.room import Room
from astragal.room.seats import Sit, renaming
from astragal.store.indexes import Band, Ticket

_DEFAULTS = {"listed": True, "clock": {"per_move": 60}}
# Short, because a waiter who follows finds the others only by their offers.
_OFFER_PAUSE = 0.5


class Quickplay:
    def __init__(self, context: Context, open_room: Callable[[str], LiveRoom]) -> None:
        self._context = context
        self._open_room = open_room
        self._merger = Merger(context, open_room)

    async def seat(
        self,
        member: Member,
        game: str,
        options: Mapping[str, Any],
        key: str | None,
        entropy: str | None,
        follow: bool,
        origin: str,
    ) -> Joined:
        context = self._context
        definition = context.definition(game)
        options = checked(definition, {**_DEFAULTS, **options})
        request = orjson.dumps(["quickplay", member.player, secrets.token_hex() if key is None else key])
        typed, shared = of_game(definition, options), of_room(options, definition.room_options)
        seats = definition.seats(typed)
        ladder = ladder_of(definition, typed, shared, seats)
        rating = None if ladder is None else await context.rating_of(ladder, member.player)
        ticket = Ticket(
            id=derived_id(context.heartbeat.secret.encode(), request),
            queue=_queue(game, options),
            player_tag=_tag(member.player),
            seats=quickplay_seats(seats),
            ttl=context.settings.waiting_ttl,
            band=None if rating is None else Band(rating, reach(0)),
        )
        host = Seat(member.player, member.name)
        spec = RoomSpec(
            definition=definition,
            options=options,
            host=host,
            entropy=entropy,
            key=ticket.id,
            quickplay=True,
            follow=follow,
            rating=rating,
            origin=origin,
        )
        full, deadline = "", time.monotonic() + TIMEOUT
        while True:
            room_id, own = await context.store.indexes.pair(ticket, random_id(), full)
            if time.monotonic() > deadline:  # By now the request may have been answered elsewhere.
                raise Unavailable("no seat was found in time")
            try:
                return await self._enter(room_id, member, spec, own)
            except Refused as refusal:
                if refusal.code not in ("room_full", "no_room"):
                    raise
            full = room_id

    async def _enter(self, room_id: str, member: Member, spec: RoomSpec, said_to_wait_here: bool) -> Joined:
        """A repeat of a request whose waiter has been moved since gets the room where they now sit."""
        live = self._open_room(room_id)
        async with live.queue:
            await _sit(live, spec, said_to_wait_here)
            room = live.cache.room
            if not (room and room.state.is_merged() and member.player in room.players()):
                return live.admit(member)
        return await self._enter(room.state.seating.next or "", member, spec, said_to_wait_here)

    async def renew_offer(self, live: LiveRoom, room: Room) -> None:
        """Keep a waiting room on offer for as long as one of its players is there, and look at the others."""
        config, seating = room.config, room.state.seating
        if not config.quickplay or seating.status != "waiting":
            return
        present = live.everyone().players
        live.check_at = min(live.check_at, time.monotonic() + _OFFER_PAUSE)
        free = seating.seats.count(None) if present else 0
        queue = _queue(config.game, config.options)
        band = None if config.rating is None else Band(config.rating, reach(live.now() - config.opened_at))
        await self._context.store.indexes.offer(queue, config.id, free, [*map(_tag, present)], band)
        if merging.may_move(room, present, live.now()):
            self._merger.search(room, present, queue)


async def _sit(live: LiveRoom, spec: RoomSpec, said_to_wait_here: bool) -> None:
    player = spec.host.player

    def choose(room: Room) -> Command | None:
        seating = room.state.seating
        if room.seat_of(player) is not None:
            if said_to_wait_here and seating.status != "waiting":
                raise Refused("room_full", "the queue was behind: that game has begun")
            return renaming(room.config, room.state, player, spec.host.name, spec.follow)
        keys.check(room.state, player, spec.key)
        waiters = merging.waiters(room, live.everyone().players, live.now())
        if not waiters or seating.moving is not None:
            raise Refused("room_full", "the queue was behind: whoever waited there has gone")
        return Sit(player, spec.host.name, spec.entropy, spec.key, room.players() - waiters, spec.follow)

    # Whoever gets here first creates the room; failing to leaves the copy and its presence fresh.
    if not await live.create(spec, player):
        with contextlib.suppress(Duplicate):
            await live.play(choose, joining=player)


def _queue(game: str, options: Mapping[str, Any]) -> str:
    return derived_id(b"queue", orjson.dumps([game, options], option=orjson.OPT_SORT_KEYS))


def _tag(player: str) -> str:
    return hashlib.sha256(player.encode()).hexdigest()[:16]
