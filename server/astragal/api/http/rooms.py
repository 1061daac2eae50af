"""A backend's routes for one room."""

from typing import Annotated, Any, NotRequired, TypedDict
from urllib.parse import quote

import msgspec

from astragal.api.http.middleware import is_local, peer_of
from astragal.api.http.reading import RoomSection, Seq
from astragal.api.http.route import Body, Call, Routes
from astragal.api.tokens import fault_in_player_id
from astragal.game import Seat
from astragal.refusal import Refused
from astragal.room.commands import Command
from astragal.room.creating import RoomSpec
from astragal.room.managing import Adjudicate, Announce, Expel, ServerAct

routes = Routes()

SeatNumber = Annotated[int, msgspec.Meta(ge=0)]


class NewSeat(Body, frozen=True):
    player: str
    name: str | None = None
    data: Any = None

    def __post_init__(self) -> None:
        if fault := fault_in_player_id(self.player):
            raise ValueError(f"`player` {fault}")


class NewRoom(Body, frozen=True):
    game: str
    options: dict[str, Any] | None = None
    seats: list[NewSeat | None] | None = None
    meta: Any = None
    start: bool = False


class Opened(TypedDict):
    id: str
    link: str


class ViewQuery(msgspec.Struct):
    seat: SeatNumber | None = None
    seq: Seq | None = None


class Sections(TypedDict):
    """A room's state as a client has it. The protocol gives its other sections."""

    room: RoomSection
    game: dict[str, Any] | None
    turn: list[int]


class Difference(TypedDict):
    seq: int
    why: str


class View(TypedDict):
    seq: int
    at: float
    state: Sections
    events: list[dict[str, Any]]
    meta: Any
    seat_data: list[Any]
    differs: NotRequired[Difference]


class ServerAction(Body, frozen=True):
    action: dict[str, Any]


class Verdict(Body, frozen=True):
    winners: tuple[SeatNumber, ...]


class Kick(Body, frozen=True):
    seat: SeatNumber


class Announcement(Body, frozen=True):
    text: str


class Updated(TypedDict):
    seq: int


@routes.add("POST", "/api/rooms", "backend", status=201)
async def create_room(call: Call, body: NewRoom) -> Opened:
    """Open a room, and reserve its seats or start it at once."""
    gateway, seats = call.gateway, body.seats or ()
    gateway.node.memory.check_room_to_spare()
    players = [Seat(s.player, gateway.tokens.first_visible(s.name, s.player)) for s in seats if s]
    spec = RoomSpec(
        definition=gateway.node.context.definition(body.game),
        options=body.options or {},
        host=Seat(call.sender(), ""),
        arranged=True,
        by_backend=True,
        reserve=None if body.seats is None else [seat.player if seat else None for seat in seats],
        seated=players if body.start else None,
        meta=body.meta,
        seat_data=[seat and seat.data for seat in seats],
    )
    room_id = (await gateway.rooms.create(spec, call.key)).room.config.id
    return {"id": room_id, "link": f"{_root(call)}/r/{room_id}"}


@routes.add("GET", "/api/rooms/{room}", "backend", answer=View)
async def get_room(call: Call, room: str, query: ViewQuery) -> dict[str, Any]:
    """A room as a seat saw it after an update; by default as a spectator sees it now.

    An earlier update is played again. `differs` names the first that today's code plays otherwise.
    """
    return await call.gateway.rooms.show(room, query.seat, query.seq)


@routes.add("DELETE", "/api/rooms/{room}", "backend")
async def delete_room(call: Call, room: str) -> None:
    """Remove a room and its record for good."""
    await call.gateway.rooms.delete(room)


@routes.add("POST", "/api/rooms/{room}/actions", "backend")
async def act(call: Call, room: str, body: ServerAction) -> Updated:
    """Play one of the game's `server_actions`."""
    return await _run(call, room, ServerAct(body.action))


@routes.add("POST", "/api/rooms/{room}/finish", "backend")
async def finish(call: Call, room: str, body: Verdict) -> Updated:
    """End a room as `adjudicated`."""
    return await _run(call, room, Adjudicate(body.winners))


@routes.add("POST", "/api/rooms/{room}/kick", "backend")
async def kick(call: Call, room: str, body: Kick) -> Updated:
    """Free a seat of a waiting room. During play, its player resigns."""
    return await _run(call, room, Expel(body.seat))


@routes.add("POST", "/api/rooms/{room}/announce", "backend")
async def announce(call: Call, room: str, body: Announcement) -> Updated:
    """Send a room's members the event `announced`."""
    if not body.text.strip() or len(body.text) > call.gateway.settings.max_chat:
        raise Refused("bad_request", f"`text` must have 1 to {call.gateway.settings.max_chat} characters")
    return await _run(call, room, Announce(body.text))


async def _run(call: Call, room: str, command: Command) -> Updated:
    return {"seq": await call.gateway.rooms.run(room, command, call.key)}


def _root(call: Call) -> str:
    """This server's address, as the request has it."""
    request = call.request
    if is_local(request):
        return ""
    scheme = request.url.scheme
    if call.gateway.addresses.may_be_proxy(peer_of(request)):
        scheme = "https" if request.headers.get("X-Forwarded-Proto", "").startswith("https") else scheme
    return f"{scheme}://{request.url.netloc}{quote(request.scope.get('root_path', ''))}"
