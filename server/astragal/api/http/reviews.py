"""The route of a finished room's review."""

import orjson

from astragal.api.http.middleware import address_of
from astragal.api.http.route import Call, Routes
from astragal_client.shapes import Review

routes = Routes()


@routes.add("GET", "/api/rooms/{room:path}/review", "anyone", answer=Review)
async def review(call: Call, room: str) -> orjson.Fragment:
    """What each move of a finished game of Ur gave away, and each seat's luck.

    It is open to whoever may read the room's record.
    """
    return orjson.Fragment(await call.gateway.reviews.read(room, call.reader, address_of(call.request)))
