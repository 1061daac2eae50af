"""From the command line's arguments to a seat in a room, and back to the shell."""

import asyncio
import contextlib
import os
import shlex
import signal
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from rich.console import Console
from rich.text import Text

from astragal_client import DEFAULT_URL, Client, Room, Unauthorized, UnknownGame, http_url, split_link
from astragal_terminal import events, tournament
from astragal_terminal.fullscreen import FullScreen
from astragal_terminal.identity import Guest, Identity, claim, folder_for
from astragal_terminal.parsing import parse_options
from astragal_terminal.screens import PlainScreen, Screen
from astragal_terminal.session import Session


@dataclass(frozen=True, kw_only=True)
class Arguments:
    urls: Sequence[str] = ()
    room: str | None = None
    """An id, a link or a code. Without one, a room is made or found from the fields below."""
    watch: bool = False
    name: str | None = None
    token: str | None = None
    game: str = "ur"
    options: Sequence[str] = ()
    quickplay: bool = False


def run(arguments: Arguments) -> bool:
    """False if the dice failed their check. Raises `AstragalError`, or ValueError for a bad argument."""
    try:
        return asyncio.run(_run(arguments))
    except (KeyboardInterrupt, asyncio.CancelledError):
        return True


async def _run(arguments: Arguments) -> bool:
    linked, room_id = (None, None) if arguments.room is None else split_link(arguments.room)
    servers = [http_url(url) for url in arguments.urls or [DEFAULT_URL]]
    if linked and linked not in servers:
        if arguments.token and arguments.urls:
            raise ValueError(f"your token is for {servers[0]}, not {linked}: drop the token, or change --url")
        servers = [linked]
    screen = _choose_screen()
    if task := asyncio.current_task():
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, task.cancel)

    def warn(text: str) -> None:
        screen.say(Text(text, "yellow"))

    async with contextlib.AsyncExitStack() as stack:
        if arguments.watch or arguments.token:
            identity = Identity(Guest(name=arguments.name), None, warn)
        else:
            identity = stack.enter_context(claim(folder_for(servers[0]), room_id, arguments.name, warn))
        client = await stack.enter_async_context(
            await _connect(servers, identity.guest, arguments.token, warn)
        )
        identity.remember(client.player, client.token)
        games = await client.games()
        room = await _enter(client, arguments, games)
        session = Session(client, room, games, arguments.quickplay, screen, identity)
        if room.seat is None and not arguments.watch:
            warn("There is no seat for you in this room, so you are watching.")
        try:
            with screen.open():
                await session.run()
        finally:
            _say_goodbye(screen, session, servers)
        return not session.dice_failed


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


async def _enter(client: Client, arguments: Arguments, games: Mapping[str, Any]) -> Room:
    if arguments.room is not None:
        return await client.join(arguments.room, role="spectator" if arguments.watch else None)
    game = arguments.game if arguments.game in games else arguments.game.strip().lower()
    if game not in games:
        raise UnknownGame(f"this server has no game {arguments.game!r}, only {', '.join(games)}")
    options = parse_options(arguments.options, games[game]["options"])
    levels = games.get(tournament.played_in(game, options), {}).get("bot_levels")
    if "bot" in options and "bot" not in games[game]["options"]["properties"] and levels:
        options["fill"] = {"level": options.pop("bot"), "after": 0}
    if arguments.quickplay:
        return await client.quickplay(game, options, follow=True)
    return await client.create(game, options)


def _say_goodbye(screen: Screen, session: Session, servers: list[str]) -> None:
    room = session.tournament or session.room
    if room.result and screen.live:  # the full screen has taken these with it
        screen.say(Text(f"{events.outcome(room.state, room.result)} {room.link}"))
        if session.verdict:
            screen.say(session.verdict)
    elif not room.result and room.seat is not None:
        urls = [word for server in servers for word in ("--url", server)] if len(servers) > 1 else []
        command = shlex.join(["astragal", "play", room.link, *urls])
        screen.say(Text(f"To come back: {command}"))
