"""All that a commit does besides storing the room and its update.

A new effect is a field of `Effects`, a rule in `effects`, and a step in store/lua/effects.lua, which carries
it out in the same atomic call as the commit.
"""

import math
from collections.abc import Container, Iterable
from typing import TypedDict

from astragal.room import events, kits
from astragal.room.config import room_section
from astragal.room.room import Room
from astragal.room.state import encode

# An expiry moves in steps of this share of the room's lifetime, so most commits leave it alone.
_EXPIRY_STEP = 0.001


class LobbyEntry(TypedDict):
    listing: str
    """Its place in the lobby's index."""
    card: str


class ResultEntry(TypedDict):
    card: str
    ttl: int


class Effects(TypedDict, total=False):
    """Times are in milliseconds. Lua never parses what it stores, so that is JSON in a string."""

    config: str
    expiry: int
    look_at: int
    """When a node is to look at the room, if that is before its expiry."""
    timer: int
    """0 removes the room's timer."""
    lobby: LobbyEntry
    result: ResultEntry
    receipt: str
    """Of the request, and so added by the node: no other commit may have it. See requests.lua."""
    events: list[tuple[str, str]]
    """For the outbox."""
    told: dict[str, int]
    """Of their turn: see node/reminders.py."""
    loans: list[str]
    """Those of kept gear that the room takes. It is not stored if one has been voided."""


def effects(before: Room | None, after: Room, present: Container[str] = ()) -> Effects:
    """What storing `after` must also do. `before` is None for a new room. Most moves have no effects.

    `present` are the players who are in the room, and so need not be told that it is their turn.
    """
    found: Effects = {}
    expiry = expiry_of(after)
    if before is None:
        found["config"] = encode(after.config.stored()).decode()
    if before is None or before.reloaded or expiry != expiry_of(before) or before.status != after.status:
        found["expiry"] = milliseconds(expiry)
        if after.status == "finished" and (pause := after.config.limits.archive_after) is not None:
            found["look_at"] = milliseconds(min(after.state.at + pause, expiry))
    if _must_set_timer(before, after, renewed="expiry" in found):
        found["timer"] = milliseconds(after.timer_at(after.state.at) or 0)
    if before is None or after.state.seating is not before.state.seating:
        if after.config.room_options.listed:
            found["lobby"] = _lobby_entry(before, after)
        if taken := kits.taken(None if before is None else before.state, after.state):
            found["loans"] = [loan.id for loan in taken.values()]
        ends = after.status == "finished" and (before is None or before.status != "finished")
        if ends and not after.state.is_merged():
            found["result"] = _result_entry(after)
    if told := events.of_commit(after.config, None if before is None else before.state, after.state, present):
        found["events"] = as_stored(told)
        if turns := events.turns_told(after.state, told):
            found["told"] = turns
    return found


def as_stored(told: Iterable[events.Event]) -> list[tuple[str, str]]:
    return [(event.type, encode(event).decode()) for event in told]


def expiry_of(room: Room) -> float:
    ttl = room.config.limits.ttls[room.state.seating.status]
    step = ttl * _EXPIRY_STEP
    return ((room.state.at + ttl) // step + 1) * step


def listing_prefix(status: str, game: str | None) -> str:
    return f"{status}|{game}|" if game else f"{status}|"


def milliseconds(seconds: float) -> int:
    return round(seconds * 1000)


def _must_set_timer(before: Room | None, after: Room, renewed: bool) -> bool:
    """A timer that fires too soon sets itself again, so one that has only got later can stay as it is."""
    old, new = None if before is None else before.timer_at(before.state.at), after.timer_at(after.state.at)
    if before is None or old is None or new is None:
        return old != new
    return renewed or old <= after.state.at or (after.wakes_at or math.inf) < (before.wakes_at or math.inf)


def _lobby_entry(before: Room | None, after: Room) -> LobbyEntry:
    section = room_section(after.config, after.state.seating)
    card = {name: section[name] for name in ("id", "game", "status", "seats", "options", "reserve")}
    if after.config.quickplay:
        card["quickplay"] = True
    status = "deserted" if before is not None and _deserted(before, after) else after.status
    listing = listing_prefix(status, after.config.game) + after.config.id
    return {"listing": listing, "card": encode(card).decode()}


def _deserted(before: Room, after: Room) -> bool:
    """Whether whoever wanted a game has left. A host who never sat, such as a backend, still wants one."""
    if after.state.is_merged():
        return True
    if after.status != "waiting" or any(seat and not seat.bot for seat in after.state.seating.seats):
        return False
    return after.config.quickplay or before.seat_of(after.config.host) is not None


def _result_entry(room: Room) -> ResultEntry:
    section = room_section(room.config, room.state.seating)
    shown = {name: section[name] for name in ("game", "options", "host", "seats", "result")}
    card = {
        "room": room.config.id,
        **shown,
        "scores": room.state.scores,
        "meta": room.config.meta,
        "at": room.state.at,
    }
    return {"card": encode(card).decode(), "ttl": math.ceil(room.config.limits.results_ttl * 1000)}
