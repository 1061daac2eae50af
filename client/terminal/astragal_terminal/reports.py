"""What `mine`, `gear` and `leaderboard --mine` share: finding out who the user is, and printing for them."""

import asyncio
import contextlib
import sys
from collections.abc import Awaitable, Callable, Sequence

from astragal_client import DEFAULT_URL, Client, Unauthorized, http_url
from astragal_terminal.identity import folder_for, guests_in
from astragal_terminal.screens import printable


def print_for_each(
    urls: Sequence[str], token: str | None, show: Callable[[Client], Awaitable[int]], if_none: str
) -> None:
    """For the token's player, or else each guest that is remembered. `show` counts what it prints."""
    servers = [http_url(url) for url in urls or [DEFAULT_URL]]

    async def for_player(token: str) -> int:
        async with Client(servers, token=token) as client:
            return await show(client)

    async def for_guests() -> int:
        count = 0
        for guest in guests_in(folder_for(servers[0]), _warn).values():
            for remembered in guest.tokens.values():
                with contextlib.suppress(Unauthorized):
                    count += await for_player(remembered)
        return count

    if not asyncio.run(for_player(token) if token else for_guests()):
        _warn(f"{if_none} at {servers[0]}.")


def _warn(text: str) -> None:
    print(printable(text), file=sys.stderr)
