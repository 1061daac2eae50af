"""From the command line's wishes to a seat in a room, and back to the shell."""

import asyncio
import contextlib
import os
import shlex
import signal
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from rich.console import Console
from rich.text import Text

from astragal_client.addresses import DEFAULT_URL, http_url, room_link, split_link
from astragal_client.client import Client
from astragal_client.errors import Unauthorized, UnknownGame
from astragal_client.room import Room
from astragal_client.shapes import GameInfo
from astragal_client.terminal import story
from astragal_client.terminal.fullscreen import FullScreen
from astragal_client.terminal.identity import Guest, Identity, claim, folder_for
from astragal_client.terminal.screens import PlainScreen, Screen
from astragal_client.terminal.typed import Actions, parse_options
from astragal_client.terminal.visit import Visit


@dataclass(frozen=True, kw_only=True)
class Wishes:
    urls: Sequence[str] = ()
    room: str | None = None
    """An id or a link. Without one, a room is made or found from the fields below."""
    watch: bool = False
    name: str | None = None
    token: str | None = None
    game: str = "ur"
    options: Sequence[str] = ()
    quickplay: bool = False


def run(wishes: Wishes) -> bool:
    """False if the dice failed their check. Raises `AstragalError`, or ValueError for a bad wish."""
    try:
        return asyncio.run(_run(wishes))
    except (KeyboardInterrupt, asyncio.CancelledError):
        return True


async def _run(wishes: Wishes) -> bool:
    linked, room_id = (None, None) if wishes.room is None else split_link(wishes.room)
    servers = [http_url(url) for url in wishes.urls or [DEFAULT_URL]]
    if linked and linked not in servers:
        if wishes.token and wishes.urls:
            raise ValueError(f"your token is for {servers[0]}, not {linked}: drop the token, or change --url")
        servers = [linked]
    screen = _choose_screen()
    if task := asyncio.current_task():
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, task.cancel)

    def warn(text: str) -> None:
        screen.say(Text(text, "yellow"))

    async with contextlib.AsyncExitStack() as stack:
        if wishes.watch or wishes.token:
            identity = Identity(Guest(name=wishes.name), None, warn)
        else:
            identity = stack.enter_context(claim(folder_for(servers[0]), room_id, wishes.name, warn))
        client = await stack.enter_async_context(await _connect(servers, identity.guest, wishes.token, warn))
        identity.remember(client.player, client.token)
        games = await client.games()
        room = await _enter(client, wishes, games)
        visit = Visit(client, room, Actions(games[room.state["room"]["game"]]["actions"]), screen, identity)
        if room.seat is None and not wishes.watch:
            warn("There is no seat for you in this room, so you are watching.")
        try:
            with screen.open():
                await visit.run()
        finally:
            _say_goodbye(screen, visit, servers)
        return not visit.dice_failed


def _choose_screen() -> Screen:
    console = Console(highlight=False)
    is_a_person = os.isatty(0) and sys.stdout.isatty() and not console.is_dumb_terminal
    return FullScreen(console) if is_a_person else PlainScreen(console)


async def _connect(
    servers: list[str], guest: Guest, token: str | None, warn: Callable[[str], None]
) -> Client:
    for remembered in reversed(guest.tokens.values()):
        with contextlib.suppress(Unauthorized):
            return await Client(servers, name=guest.name, token=remembered).connect()
    client = await Client(servers, name=guest.name, token=token).connect()
    if guest.tokens:
        warn("The server no longer knows your remembered token, so you are a new guest.")
    return client


async def _enter(client: Client, wishes: Wishes, games: dict[str, GameInfo]) -> Room:
    if wishes.room is not None:
        return await client.join(wishes.room, role="spectator" if wishes.watch else None)
    game = wishes.game if wishes.game in games else wishes.game.strip().lower()
    if game not in games:
        raise UnknownGame(f"this server has no game {wishes.game!r}, only {', '.join(games)}")
    options = parse_options(wishes.options, games[game]["options"])
    return await (client.quickplay(game, options) if wishes.quickplay else client.create(game, options))


def _say_goodbye(screen: Screen, visit: Visit, servers: list[str]) -> None:
    room = visit.room
    if room.result and screen.live:  # the full screen has taken these with it
        screen.say(Text(f"{story.outcome(room.state, room.result)} {room.link}"))
        if visit.verdict:
            screen.say(visit.verdict)
    elif not room.result and room.seat is not None:
        urls = [word for server in servers for word in ("--url", server)] if len(servers) > 1 else []
        command = shlex.join(["astragal", "play", room_link(servers[0], room.id), *urls])
        screen.say(Text(f"To come back: {command}"))
