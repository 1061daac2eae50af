"""What members are told of a room, and the JSON of it, put together from parts that are already encoded."""

from typing import NamedTuple

import msgspec
import orjson

from astragal.room.room import Room
from astragal.room.update import Update

_UPDATE = b'{"type":"update","room":"%b","seq":%d,"version":"%b","events":%b,"state":%b}'


class Change(msgspec.Struct, gc=False):
    """A stored update, and the room that it led to."""

    before: Room | None
    """The room as its readers know it. With None they get every section."""
    room: Room
    update: Update
    version: bytes
    messages: dict[int | None, bytes] = {}
    """By seat, so that it is encoded once for all who see the same."""

    def message_for(self, player: str) -> bytes:
        room, update = self.room, self.update
        seat = room.seat_of(player) if update.hidden or room.views.game_by_seat else None
        if seat not in self.messages:
            before, views = self.before, room.views
            state = views.whole(seat) if before is None else views.changes(before.views, seat)
            events = update.events_for(seat)
            self.messages[seat] = _UPDATE % (room.config.id.encode(), update.seq, self.version, events, state)
        return self.messages[seat]

    def for_a_stranger(self) -> "Change":
        return Change(None, self.room, self.update, self.version)


class Missed(NamedTuple):
    """What a resuming member is owed. `updates` is None where its history is not the room's."""

    updates: list[Update] | None
    truncated: bool = False


RESET = Missed(None)


class Joined(NamedTuple):
    """A room as a member finds it."""

    room: Room
    version: bytes
    seat: int | None
    missed: Missed | None = None
    presence: bytes = b""
    """The message that follows."""

    def message(self) -> bytes:
        room, seat, missed = self.room, self.seat, self.missed
        message: dict[str, object] = {
            "type": "joined",
            "room": room.config.id,
            "seq": room.state.seq,
            "version": self.version.decode(),
            "seat": seat,
            "state": orjson.Fragment(room.views.whole(seat)),
        }
        if missed is not None:
            if missed.updates is None:
                message["reset"] = True
            else:
                message["updates"] = [
                    {"seq": each.seq, "events": orjson.Fragment(each.events_for(seat))}
                    for each in missed.updates
                ]
            if missed.truncated:
                message["truncated"] = True
        return orjson.dumps(message)


def gone(room_id: str) -> bytes:
    return orjson.dumps({"type": "gone", "room": room_id})


def presence(room_id: str, online: list[bool], spectators: int) -> bytes:
    return orjson.dumps({"type": "presence", "room": room_id, "online": online, "spectators": spectators})
