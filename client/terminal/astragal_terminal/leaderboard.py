"""A ladder as lines of text."""

import asyncio
from collections.abc import Sequence

from astragal_client import DEFAULT_URL, Client
from astragal_terminal.screens import printable


def run(ladder: str, around: str | None, urls: Sequence[str]) -> None:
    page = asyncio.run(Client(urls or DEFAULT_URL).leaderboard(ladder, around=around))
    for row in page["players"]:
        print(printable("{rank:>6}  {rating:>5}  {games:>5} played  {name}".format_map(row)))
    if not page["players"]:
        print(printable(f"Nobody has a rating on the ladder {ladder}."))
