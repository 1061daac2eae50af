"""The Python client of an Astragal server. docs/python-sdk.md is its manual."""

from astragal_client.addresses import DEFAULT_URL, http_url, split_link
from astragal_client.backend import AsyncBackend, Backend
from astragal_client.client import Client
from astragal_client.errors import (
    AstragalError,
    BadRecord,
    BadRequest,
    Closed,
    Forbidden,
    IllegalAction,
    Internal,
    NoRoom,
    NotPlaying,
    NotSeated,
    NotYourTurn,
    RoomFull,
    Stale,
    TooMany,
    Unauthorized,
    Unavailable,
    UnknownGame,
)
from astragal_client.records import DiceCheck
from astragal_client.room import Room
from astragal_client.shapes import Event, State, Update

__all__ = [
    "DEFAULT_URL",
    "AstragalError",
    "AsyncBackend",
    "Backend",
    "BadRecord",
    "BadRequest",
    "Client",
    "Closed",
    "DiceCheck",
    "Event",
    "Forbidden",
    "IllegalAction",
    "Internal",
    "NoRoom",
    "NotPlaying",
    "NotSeated",
    "NotYourTurn",
    "Room",
    "RoomFull",
    "Stale",
    "State",
    "TooMany",
    "Unauthorized",
    "Unavailable",
    "UnknownGame",
    "Update",
    "http_url",
    "split_link",
]
