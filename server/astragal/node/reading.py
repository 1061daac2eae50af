"""Stored bytes become a room's values here. What cannot be read is reported as damage to that room."""

import msgspec

from astragal.room.state import Charter, State, decode_charter, decode_state
from astragal.room.update import Update
from astragal.store.errors import Damaged


def read_charter(data: bytes) -> Charter:
    try:
        return decode_charter(data)
    except msgspec.DecodeError as error:
        raise Damaged("the room's charter cannot be read") from error


def read_state(rest: bytes, standing: bytes, before: State | None = None) -> State:
    try:
        return decode_state(rest, standing, before)
    except msgspec.DecodeError as error:
        raise Damaged("the room's state cannot be read") from error


def read_update(seq: int, entry: bytes) -> Update:
    try:
        return Update.decode(seq, entry)
    except ValueError as error:
        raise Damaged(f"the room's update {seq} cannot be read") from error
