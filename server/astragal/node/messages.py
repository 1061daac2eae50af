"""The messages about a room, put together from parts that are already JSON."""

from typing import NamedTuple

import orjson

from astragal.room.room import Room
from astragal.room.state import encode
from astragal.room.update import Update

OK = b'{"type":"ok"}'


class Missed(NamedTuple):
    """What a resuming member is owed. `updates` is None where its history is not the room's."""

    updates: list[Update] | None
    truncated: bool = False


RESET = Missed(None)


def update_opening(room_id: str) -> bytes:
    return b'{"type":"update","room":"%b","seq":' % room_id.encode()


def update(opening: bytes, seq: int, version: bytes, events: bytes, state: bytes) -> bytes:
    parts = opening, encode(seq), b',"version":"', version, b'","events":', events, b',"state":', state, b"}"
    return b"".join(parts)


def joined(room: Room, version: bytes, seat: int | None, missed: Missed | None) -> bytes:
    message: dict[str, object] = {
        "type": "joined",
        "room": room.terms.charter.id,
        "seq": room.state.seq,
        "version": version.decode(),
        "seat": seat,
        "state": orjson.Fragment(room.views.whole(seat)),
    }
    if missed is not None:
        if missed.updates is None:
            message["reset"] = True
        else:
            message["updates"] = [
                {"seq": each.seq, "events": orjson.Fragment(each.events_for(seat))} for each in missed.updates
            ]
        if missed.truncated:
            message["truncated"] = True
    return orjson.dumps(message)


def duplicate(seq: int) -> bytes:
    return b'{"type":"ok","duplicate":true,"seq":%d}' % seq


def gone(room_id: str) -> bytes:
    return orjson.dumps({"type": "gone", "room": room_id})


def presence(room_id: str, online: list[bool], spectators: int) -> bytes:
    return orjson.dumps({"type": "presence", "room": room_id, "online": online, "spectators": spectators})
