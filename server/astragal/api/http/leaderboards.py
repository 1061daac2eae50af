"""The route that gives a ladder's players in order."""

from typing import Annotated

import msgspec

from astragal.api.http.route import Call, Routes
from astragal.services.ratings import Leaderboard

routes = Routes()


class LeaderboardQuery(msgspec.Struct):
    around: str | None = None
    cursor: Annotated[str, msgspec.Meta(pattern=r"^[0-9]{1,12}$")] | None = None


@routes.add("GET", "/api/leaderboards/{ladder}", "anyone")
async def leaderboard(call: Call, ladder: str, query: LeaderboardQuery) -> Leaderboard:
    """A page of a ladder: from the top, `around` a player, or from the cursor on."""
    around = None if query.cursor else query.around
    return await call.gateway.services.ratings.leaderboard(ladder, around, int(query.cursor or 0))
