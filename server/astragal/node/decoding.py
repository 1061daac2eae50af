"""Stored bytes become a room's values here. What cannot be read is reported as damage to that room."""

from collections.abc import Callable, Mapping
from typing import TypeVar, TypeVarTuple

import msgspec

from astragal.redis.errors import Damaged
from astragal.room.config import Config
from astragal.room.definition import GameDefinition
from astragal.room.errors import Unsupported
from astragal.room.room import Room
from astragal.room.state import State, StoredConfig, decode_config, decode_state
from astragal.room.update import Update
from astragal.store.rooms import Entry, Stored
from astragal.store.whole import WholeRoom

T = TypeVar("T")
Parts = TypeVarTuple("Parts")


def read_config(data: bytes) -> StoredConfig:
    return _read("config", decode_config, data)


def load_config(stored: StoredConfig, games: Mapping[str, GameDefinition]) -> Config:
    if stored.game not in games:
        raise Unsupported(f"this node does not have the game {stored.game!r}")
    return Config.load(stored, games[stored.game])


def read_state(hot: bytes, cold: bytes, before: State | None = None) -> State:
    return _read("state", decode_state, hot, cold, before)


def read_stored(stored: Stored | WholeRoom) -> tuple[StoredConfig, State]:
    """All that can be known of a room without its game's code."""
    return read_config(stored.config), read_state(stored.state, stored.cold)


def read_room(config: Config, state: State, before: Room | None) -> Room:
    return _read("state", Room.load, config, state, before)


def read_updates(entries: list[Entry], first: int) -> list[Update]:
    """A stretch of the history, which must run on from the update `first`."""
    if entries and entries[-1].seq - first + 1 != len(entries):
        raise Damaged("the room's history has a gap")
    try:
        return [Update.decode(entry.seq, entry.update) for entry in entries]
    except ValueError as error:
        raise Damaged("the room's history cannot be read") from error


def _read(part: str, decode: Callable[[*Parts], T], *stored: *Parts) -> T:
    try:
        return decode(*stored)
    except msgspec.DecodeError as error:
        raise Damaged(f"the room's {part} cannot be read") from error
