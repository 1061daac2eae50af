"""The route by which a backend asks what has happened."""

from typing import Annotated, Any, Literal, NotRequired, TypedDict

import msgspec

from astragal.api.http.reading import PageQuery, Seat
from astragal.api.http.route import Call, Routes
from astragal.room.state import Status
from astragal_client.shapes import Result

routes = Routes()


class EventsQuery(PageQuery):
    wait: Annotated[float, msgspec.Meta(ge=0, le=30)] = 0


class Event(TypedDict):
    id: str
    type: Literal["created", "started", "turn", "finished", "expired", "deleted"]
    room: str
    game: str
    at: float
    meta: Any
    parent: NotRequired[str]
    player: NotRequired[str]
    seat: NotRequired[int]
    seats: NotRequired[list[Seat | None]]
    result: NotRequired[Result]
    scores: NotRequired[Any]
    status: NotRequired[Status]


class Events(TypedDict):
    events: list[Event]
    cursor: str


@routes.add("GET", "/api/events", "backend", answer=Events)
async def events(call: Call, query: EventsQuery) -> dict[str, Any]:
    """The events that follow the cursor, in order for each room.

    A cursor that is older than `--events-ttl` gets 410.
    """
    gateway = call.gateway
    return await gateway.services.events.page(query.cursor, query.wait, stop=lambda: gateway.draining)
