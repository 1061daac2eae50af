"""Ladders and ratings as lines of text."""

import asyncio
import contextlib
from collections.abc import Sequence

from astragal_client import DEFAULT_URL, AstragalError, Client, Room
from astragal_terminal.screens import printable

_PAUSES = (0.1, 0.2, 0.4, 0.8, 1.5)


def run(ladder: str, around: str | None, urls: Sequence[str]) -> None:
    page = asyncio.run(Client(urls or DEFAULT_URL).leaderboard(ladder, around=around))
    for row in page["players"]:
        print(printable("{rank:>6}  {rating:>5}  {games:>5} played  {name}".format_map(row)))
    if not page["players"]:
        print(printable(f"Nobody has a rating on the ladder {ladder}."))


async def new_rating(client: Client, room: Room) -> str | None:
    """What a finished match has done to your rating. That is known a moment later, if the match counts."""
    with contextlib.suppress(AstragalError):
        for pause in _PAUSES:
            await asyncio.sleep(pause)
            for ladder, own in (await client.profile())["ratings"].items():
                if (last := own["last"]) and room.state["room"]["commitment"].startswith(last["commitment"]):
                    return f"Your rating on {ladder} is {own['rating']} ({last['change']:+})."
    return None
