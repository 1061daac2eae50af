"""Ladders and ratings as lines of text."""

import asyncio
import contextlib
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from astragal_client import DEFAULT_URL, AstragalError, Client, Room
from astragal_terminal.reports import print_for_each
from astragal_terminal.screens import printable

_PAUSES = (0.1, 0.2, 0.4, 0.8, 1.5)


def run(ladder: str, around: str | None, urls: Sequence[str]) -> None:
    page = asyncio.run(Client(urls or DEFAULT_URL).leaderboard(ladder, around=around))
    if not _print_rows(page["players"]):
        print(printable(f"Nobody has a rating on the ladder {ladder}."))


def run_mine(ladder: str, urls: Sequence[str], token: str | None) -> None:
    """Print the players around the token's, or around every guest that is remembered for this server."""
    print_for_each(
        urls, token, partial(_print_own_page, ladder), f"You have no rating on the ladder {ladder}"
    )


async def _print_own_page(ladder: str, client: Client) -> int:
    if ladder not in (await client.profile())["ratings"]:
        return 0
    return _print_rows((await client.leaderboard(ladder, around=client.player))["players"], client.player)


def _print_rows(rows: Sequence[Mapping[str, Any]], you: str | None = None) -> int:
    for row in rows:
        line = "{rank:>6}  {rating:>5}  {games:>5} played  {name}".format_map(row)
        print(printable(line + " (you)" * (row["player"] == you)))
    return len(rows)


async def new_rating(client: Client, room: Room) -> str | None:
    """What a finished match has done to your rating. That is known a moment later, if the match counts."""
    with contextlib.suppress(AstragalError):
        for pause in _PAUSES:
            await asyncio.sleep(pause)
            for ladder, own in (await client.profile())["ratings"].items():
                if (last := own["last"]) and room.state["room"]["commitment"].startswith(last["commitment"]):
                    return f"Your rating on {ladder} is {own['rating']} ({last['change']:+})."
    return None
