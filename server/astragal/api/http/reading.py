"""The routes that read rooms without joining them: the lobby, records and results."""

import asyncio
from typing import Annotated, Any, NotRequired, TypedDict

import msgspec

from astragal.api.http.route import Call, Routes
from astragal.room.state import Status
from astragal_client.shapes import Result

routes = Routes()

Seq = Annotated[int, msgspec.Meta(ge=0, le=10**15)]


class PageQuery(msgspec.Struct):
    cursor: str | None = None


class RoomsQuery(PageQuery):
    game: str | None = None
    status: Status | None = None


class RecordQuery(msgspec.Struct):
    since: Seq = 0


class Seat(TypedDict):
    player: NotRequired[str]
    name: NotRequired[str]


class RoomSection(TypedDict):
    """The `room` section of a room's state. The protocol gives its other fields."""

    id: str
    game: str
    status: Status
    seats: list[Seat | None]


class Lobby(TypedDict):
    rooms: list[RoomSection]
    cursor: str | None


class Update(TypedDict):
    seq: int
    at: float
    events: list[dict[str, Any]]


class Record(TypedDict):
    format: int
    room: RoomSection
    catalogue: NotRequired[dict[str, Any]]
    updates: list[Update]
    next: int | None


class FinishedRoom(TypedDict):
    room: str
    game: str
    options: dict[str, Any]
    host: str
    seats: list[Seat | None]
    result: Result
    scores: NotRequired[Any]
    meta: NotRequired[Any]
    at: float


class Results(TypedDict):
    results: list[FinishedRoom]
    cursor: str


@routes.add("GET", "/api/rooms", "anyone", answer=Lobby)
async def lobby(call: Call, query: RoomsQuery) -> dict[str, Any]:
    """A page of the listed rooms."""
    return await call.gateway.rooms.lobby(query.game, query.status, query.cursor)


@routes.add("GET", "/api/rooms/{room:path}/record", "anyone", answer=Record)
async def record(call: Call, room: str, query: RecordQuery) -> dict[str, Any]:
    """A page of a room's record.

    That of a private room needs the token of somebody who has a seat, or a backend's.
    """
    return await call.gateway.rooms.record(room, query.since, call.reader)


@routes.add("GET", "/api/results", "admin", answer=Results)
async def results(call: Call, query: PageQuery) -> dict[str, Any]:
    """Each finished room, once."""
    page = await call.gateway.rooms.results(query.cursor)
    masked = map(call.gateway.services.players.erasure.masked, page["results"])
    return {**page, "results": await asyncio.gather(*masked)}
