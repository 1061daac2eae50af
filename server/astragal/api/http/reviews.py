"""The route of a finished room's review."""

from typing import NotRequired, TypedDict

import orjson

from astragal.api.http.middleware import address_of
from astragal.api.http.route import Call, Routes

routes = Routes()

ReviewedMove = TypedDict(
    "ReviewedMove",
    {
        "seq": int,
        "seat": int,
        "roll": int,
        "from": str,
        "best": str,
        "chance": float,
        "loss": float,
        "taken_back": NotRequired[bool],
    },
)


class ReviewedSeat(TypedDict):
    loss: float
    luck: float


class ReviewedGame(TypedDict):
    seq: int
    opening: float
    closing: float


class Review(TypedDict):
    moves: list[ReviewedMove]
    seats: list[ReviewedSeat]
    games: list[ReviewedGame]


@routes.add("GET", "/api/rooms/{room:path}/review", "anyone", answer=Review)
async def review(call: Call, room: str) -> orjson.Fragment:
    """What each move of a finished game of Ur gave away, and each seat's luck.

    It is open to whoever may read the room's record.
    """
    return orjson.Fragment(await call.gateway.reviews.read(room, call.reader, address_of(call.request)))
