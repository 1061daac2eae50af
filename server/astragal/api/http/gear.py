"""The routes of a player's kept gear."""

from typing import Annotated, Any, NotRequired, TypedDict

import msgspec

from astragal.api.http.players import checked
from astragal.api.http.route import Body, Call, Routes

routes = Routes()

Amount = Annotated[int, msgspec.Meta(ge=0, le=1_000_000_000)]


class Grant(Body, frozen=True):
    money: Amount = 0
    rep: Amount = 0


class Pending(TypedDict):
    money: int
    rep: int


class KeptGear(TypedDict):
    kit: dict[str, Any]
    lent_to: str | None
    pending: NotRequired[Pending]


@routes.add("GET", "/api/players/{player}/gear/{game}", "player", answer=KeptGear)
async def get_gear(call: Call, player: str, game: str) -> dict[str, Any]:
    """A player's kit for a game, and the room that has it.

    While it is out, it is shown as it was lent, and `pending` has the grants that wait for it.
    """
    return await call.gateway.services.gear.show(checked(player), game)


@routes.add("POST", "/api/players/{player}/gear/{game}/grants", "backend")
async def grant(call: Call, player: str, game: str, body: Grant) -> None:
    """Add money and reputation to a player's kit: now, or else when it comes back."""
    await call.gateway.services.gear.grant(checked(player), game, msgspec.structs.asdict(body), call.key)
