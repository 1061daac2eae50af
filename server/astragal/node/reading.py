"""Stored bytes become a room's values here. What cannot be read is reported as damage to that room."""

from collections.abc import Callable
from typing import TypeVar, TypeVarTuple

import msgspec

from astragal.room.room import Room
from astragal.room.state import Charter, State, decode_charter, decode_state
from astragal.room.terms import Terms
from astragal.room.update import Update
from astragal.store.errors import Damaged

T = TypeVar("T")
Stored = TypeVarTuple("Stored")


def read_charter(data: bytes) -> Charter:
    return _read("charter", decode_charter, data)


def read_state(rest: bytes, standing: bytes, before: State | None = None) -> State:
    return _read("state", decode_state, rest, standing, before)


def read_room(terms: Terms, state: State, before: Room | None) -> Room:
    return _read("state", Room.load, terms, state, before)


def read_update(seq: int, entry: bytes) -> Update:
    try:
        return Update.decode(seq, entry)
    except ValueError as error:
        raise Damaged(f"the room's update {seq} cannot be read") from error


def _read(part: str, decode: Callable[[*Stored], T], *stored: *Stored) -> T:
    try:
        return decode(*stored)
    except msgspec.DecodeError as error:
        raise Damaged(f"the room's {part} cannot be read") from error
