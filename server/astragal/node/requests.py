"""What members ask of a room. Each function here is run as one of its jobs, and answers the caller."""

import secrets
from dataclasses import dataclass

from astragal.node import messages
from astragal.node.live_room import LiveRoom
from astragal.node.member import Caller
from astragal.node.messages import Missed
from astragal.refusal import Refused
from astragal.room.founding import Plan, Role
from astragal.room.room import Room
from astragal.room.seating import Sit, Stand, free_seat


@dataclass(slots=True)
class Join:
    role: Role | None = None
    since: int | None = None
    version: str | None = None
    entropy: str | None = None


async def join(live: LiveRoom, caller: Caller, request: Join) -> None:
    member = caller.member

    def decide(room: Room) -> Sit | None:
        if request.role == "spectator" or member.closed or room.seat_of(member.player) is not None:
            return None
        if request.role is None and free_seat(room.terms.charter, room.state.lineup, member.player) is None:
            return None
        return Sit(member.player, member.name, request.entropy)

    await live.play(decide, joining=member.player)
    missed = None if request.since is None else await live.replica.missed(request.since, request.version)
    welcome(live, caller, missed)


async def create(live: LiveRoom, caller: Caller, plan: Plan) -> None:
    if not await found(live, plan, caller.member.player):
        await live.play(nothing, joining=caller.member.player)
    welcome(live, caller, None)


async def leave(live: LiveRoom, caller: Caller) -> None:
    def decide(room: Room) -> Stand | None:
        seat = room.seat_of(caller.member.player)
        return Stand(seat) if seat is not None and room.state.lineup.status == "waiting" else None

    room = live.replica.room
    if room is None or room.state.lineup.status == "waiting":
        await live.play(decide)
    live.dismiss(caller.member)
    caller.reply(messages.OK)


async def found(live: LiveRoom, plan: Plan, joining: str | None = None) -> bool:
    """Create the room, unless it exists."""
    if live.replica.room is not None:
        try:
            await live.replica.sync()
        except Refused as refusal:
            if refusal.code != "no_room":
                raise
        else:
            return False
    room, update = plan.found(live.keys.id, secrets.token_bytes(32), live.now())
    return await live.replica.commit(room, update, joining=joining)


def welcome(live: LiveRoom, caller: Caller, missed: Missed | None) -> None:
    room, member = live.replica.room, caller.member
    assert room is not None
    caller.reply(messages.joined(room, live.replica.version, room.seat_of(member.player), missed))
    if member.closed:
        live.doubt()  # Its presence was stored with its seat.
    else:
        live.admit(member)


def nothing(room: Room) -> None:
    """For `LiveRoom.play`, when all that is wanted is a copy that is up to date."""
