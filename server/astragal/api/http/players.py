"""The routes about a player."""

from typing import Annotated, Any, TypedDict

import msgspec

from astragal.api.http.reading import PageQuery, RoomSection
from astragal.api.http.route import Body, Call, Routes
from astragal.api.tokens import fault_in_player_id
from astragal.refusal import Refused
from astragal.room.state import Status
from astragal.services.ratings import Rating
from astragal.store.players import Restriction, RestrictionKind
from astragal_client.shapes import Result

routes = Routes()


class MyRoomsQuery(PageQuery):
    status: Status | None = None


class Terms(Body, frozen=True):
    """Without `seconds`, it lasts until it is lifted. The player is shown the `reason`."""

    seconds: Annotated[float, msgspec.Meta(gt=0, le=10**10)] | None = None
    reason: Annotated[str, msgspec.Meta(max_length=300)] | None = None


class Profile(TypedDict):
    player: str
    name: str | None
    ratings: dict[str, Rating]


class InForce(TypedDict):
    reason: str
    seconds: float | None


class Restrictions(TypedDict):
    ban: InForce | None
    mute: InForce | None


class MyRoom(RoomSection):
    seat: int
    turn: list[int]
    clock: dict[str, Any] | None
    result: Result | None
    at: float


class MyRooms(TypedDict):
    rooms: list[MyRoom]
    cursor: str | None


@routes.add("GET", "/api/players/{player}", "anyone")
async def get_player(call: Call, player: str) -> Profile:
    """A player's name and ratings.

    The name is null where none is known.
    """
    name = await call.gateway.services.players.name(checked(player))
    return {"player": player, "name": name, "ratings": await call.gateway.services.ratings.of_player(player)}


@routes.add("GET", "/api/players/{player}/rooms", "player", answer=MyRooms)
async def rooms_of_player(call: Call, player: str, query: MyRoomsQuery) -> dict[str, Any]:
    """A page of a player's rooms, the latest first.

    Without a `status`, those that have not finished.
    """
    return await call.gateway.services.players.rooms.page(checked(player), query.status, query.cursor)


@routes.add("GET", "/api/players/{player}/restrictions", "player", answer=Restrictions)
async def restrictions(call: Call, player: str) -> dict[str, Any]:
    """A player's ban and mute, each with the seconds that it still lasts."""
    in_force = await call.gateway.services.players.restrictions.in_force(checked(player))
    return {kind: terms and terms._asdict() for kind, terms in in_force.items()}


@routes.add("PUT", "/api/players/{player}/ban", "backend")
async def ban(call: Call, player: str, body: Terms) -> None:
    """Close a player's sockets, and refuse their token."""
    await _impose(call, player, "ban", body)


@routes.add("DELETE", "/api/players/{player}/ban", "backend")
async def unban(call: Call, player: str) -> None:
    """Lift a player's ban, if they have one."""
    await call.gateway.services.players.restrictions.lift(checked(player), "ban")


@routes.add("PUT", "/api/players/{player}/mute", "backend")
async def mute(call: Call, player: str, body: Terms) -> None:
    """Refuse a player's chat."""
    await _impose(call, player, "mute", body)


@routes.add("DELETE", "/api/players/{player}/mute", "backend")
async def unmute(call: Call, player: str) -> None:
    """Lift a player's mute, if they have one."""
    await call.gateway.services.players.restrictions.lift(checked(player), "mute")


@routes.add("DELETE", "/api/players/{player}", "backend")
async def erase_player(call: Call, player: str) -> None:
    """Erase a player's ratings, gear and list of rooms, and their name and chat in finished rooms.

    If it fails, a repeat completes it.
    """
    await call.gateway.services.players.erasure.erase(checked(player))


def checked(player: str) -> str:
    if fault := fault_in_player_id(player):
        raise Refused("bad_request", f"`player` {fault}")
    return player


async def _impose(call: Call, player: str, kind: RestrictionKind, terms: Terms) -> None:
    restriction = Restriction(terms.reason or "", terms.seconds)
    await call.gateway.services.players.restrictions.impose(checked(player), kind, restriction)
