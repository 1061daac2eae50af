"""`astragal token`, `status` and `rooms`: an operator's commands, which go straight to Redis."""

import asyncio
import contextlib
import dataclasses
import json
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any, TypeVar

import click
import orjson

from astragal.api.tokens import issue
from astragal.cli import options
from astragal.cli.logs import printable, redact, secrets_of
from astragal.cli.values import Number, Text
from astragal.config import Settings, SetupError
from astragal.node.node import Node, open_node
from astragal.refusal import Refused
from astragal.registry import load_games
from astragal.room.definition import MOST_SEATS
from astragal.services.archive import open_archive
from astragal_client import AstragalError, AsyncBackend
from astragal_client.addresses import split_link

T = TypeVar("T")

_KEY = click.option("--key", type=Text("KEY"), help="For a day, a repeat with this key changes nothing.")
_changing = options.with_settings(*options.REDIS, *options.KEEPING, *options.GAMES)
status_option = click.option(
    "--status", type=click.Choice(["waiting", "playing", "finished"], False), help="Only these."
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print a JSON object for each room.")


def _json(text: str) -> Any:
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError as error:
        raise ValueError(f"it is not JSON: {error}") from None


def _seat(text: str) -> Any:
    if text == "-":
        return None
    return _json(text) if text.startswith("{") else text


@options.with_settings(options.SECRET, *options.REDIS)
@click.command()
@click.argument("player", type=Text("PLAYER"))
@click.option("--name", type=Text("NAME"), help="The name that others see. The player cannot change it.")
@click.option("--expires-in", type=Number(float, 1, 10**10, "SECONDS"), help="By default it never expires.")
@click.option("--admin", is_flag=True, help="Let it read /api/results.")
@click.option("--manage", is_flag=True, help="Make it a backend's, which may call every route.")
def token(
    player: str, name: str | None, expires_in: float | None, admin: bool, manage: bool, **fields: Any
) -> None:
    """Print a token for PLAYER, an id of your choice.

    It is signed with the first secret or, if none is set, with the one that the nodes keep in Redis.
    """
    secret = fields["secrets"][0] if fields["secrets"] else _operate(_shared_secret, **fields)
    try:
        click.echo(issue(secret, player, name=name, expires_in=expires_in, admin=admin, manage=manage))
    except ValueError as error:
        raise click.ClickException(str(error)) from None


@options.with_settings(*options.REDIS)
@click.command()
def status(**fields: Any) -> None:
    """Print the nodes and their load, and how far behind each consumer of events is, as JSON."""
    print_json(call(lambda backend: backend.status(), **fields))


@click.group()
def rooms() -> None:
    """Open, look into, change, end and delete rooms. Give the server's --redis-url or --data-dir."""


@options.with_settings(*options.REDIS)
@rooms.command("list")
@status_option
@json_option
@click.option("--game", type=Text("NAME"), help="Only those of this game.")
def list_rooms(status: str | None, game: str | None, as_json: bool, **fields: Any) -> None:
    """List every room, in the lobby or not: id, game, status and players."""
    print_rooms(
        lambda backend, cursor: backend.list(game=game, status=status, cursor=cursor), as_json, **fields
    )


@options.with_settings(*options.REDIS, *options.GAMES)
@rooms.command()
@click.argument("room")
@click.option(
    "--seat", type=Number(int, 0, MOST_SEATS - 1, "SEAT"), help="As this seat saw it, counted from 0."
)
@click.option("--seq", type=Number(int, 1, 10**15), help="As it was after this update.")
def show(room: str, seat: int | None, seq: int | None, **fields: Any) -> None:
    """Print a room as JSON, by default as a spectator sees it now. ROOM is its id or its link."""
    shown = call(lambda backend: backend.get(_room_id(room), seat=seat, seq=seq), **fields)
    print_json({**shown.pop("state"), **shown})


@_changing
@rooms.command()
@click.argument("game_name", metavar="GAME")
@click.option("--options", "chosen", type=_json, metavar="JSON", help="The room's options.")
@click.option(
    "--seat",
    "seats",
    type=_seat,
    multiple=True,
    metavar="SEAT",
    help='For each seat: a player\'s id, {"player", "name", "data"} as JSON, or - for anyone.',
)
@click.option("--meta", type=_json, metavar="JSON", help="For the game and the backend alone.")
@click.option("--start", is_flag=True, help="Seat the players and start at once, clocks and all.")
@_KEY
def create(
    game_name: str,
    chosen: Any,
    seats: tuple[Any, ...],
    meta: Any,
    start: bool,
    key: str | None,
    **fields: Any,
) -> None:
    """Open a room, as a backend does, and print its id."""
    given = {"seats": seats or None, "meta": meta, "start": start, "key": key}
    click.echo(call(lambda backend: backend.create(game_name, chosen, **given), **fields)["id"])


@_changing
@rooms.command()
@click.argument("room")
@click.argument("action", type=_json)
@_KEY
def act(room: str, action: Any, key: str | None, **fields: Any) -> None:
    """Play ACTION, one of the game's server actions as JSON."""
    _print_update(call(lambda backend: backend.act(_room_id(room), action, key=key), **fields))


@_changing
@rooms.command()
@click.argument("room")
@click.argument("winners", type=Number(int, 0, MOST_SEATS - 1, "SEAT"), nargs=-1)
def finish(room: str, winners: tuple[int, ...], **fields: Any) -> None:
    """End a room as adjudicated. WINNERS are seats, counted from 0."""
    _print_update(call(lambda backend: backend.finish(_room_id(room), winners), **fields))


@_changing
@rooms.command()
@click.argument("room")
@click.argument("seat", type=Number(int, 0, MOST_SEATS - 1, "SEAT"))
def kick(room: str, seat: int, **fields: Any) -> None:
    """Free a SEAT of a waiting room, counted from 0. During play, its player resigns."""
    _print_update(call(lambda backend: backend.kick(_room_id(room), seat), **fields))


@_changing
@rooms.command()
@click.argument("room")
@click.argument("text", type=Text("TEXT"))
def announce(room: str, text: str, **fields: Any) -> None:
    """Tell a room's members something."""
    _print_update(call(lambda backend: backend.announce(_room_id(room), text), **fields))


@_changing
@rooms.command()
@click.argument("room")
def close(room: str, **fields: Any) -> None:
    """End a room with no winner, and tell its members. ROOM is its id or its link."""
    _operate(lambda node: node.rooms.close(_room_id(room)), **fields)
    click.echo(f"Closed {_room_id(room)}")


@options.with_settings(*options.REDIS, options.WAIT_REPLICAS)
@rooms.command()
@click.argument("room")
def delete(room: str, **fields: Any) -> None:
    """Remove a room and its record for good, and tell its members. ROOM is its id or its link."""
    _operate(lambda node: node.rooms.delete(_room_id(room)), **fields)
    click.echo(f"Deleted {_room_id(room)}")


def call(request: Callable[[AsyncBackend], Awaitable[T]], **fields: Any) -> T:
    """Call the backend's routes, which this process serves to itself."""
    from astragal.api.app import new_app
    from astragal.api.local import local_backend
    from astragal.node.bots import BotPool
    from astragal.server import new_gateway
    from astragal.services.handlers import Handlers

    async def serve(node: Node) -> T:
        app = new_app(node.context.settings)
        app.state.gateway = new_gateway(node, BotPool({}, {}, 1), Handlers())
        return await request(local_backend(app))

    return _operate(serve, **fields)


def print_rooms(
    page_at: Callable[[AsyncBackend, str], Awaitable[dict[str, Any]]], as_json: bool, **fields: Any
) -> None:
    """Every page of a list, with each room once. `page_at` gives the page at a cursor."""

    async def print_pages(backend: AsyncBackend) -> None:
        seen, cursor = set(), ""
        while cursor is not None:
            page = await page_at(backend, cursor)
            for room in page["rooms"]:
                if room["id"] not in seen:
                    seen.add(room["id"])
                    click.echo(json.dumps(room) if as_json else _room_line(room))
            cursor = page["cursor"]

    call(print_pages, **fields)


def print_json(answer: object) -> None:
    click.echo(json.dumps(answer, indent=2))


def _print_update(answer: dict[str, Any]) -> None:
    click.echo(f"Stored as update {answer['seq']}")


def _operate(job: Callable[[Node], Awaitable[T]], data_dir: Path, **fields: Any) -> T:
    async def run(settings: Settings) -> T:
        async with open_node(settings, load_games(settings.games, settings.gear)) as node, open_archive(node):
            await node.context.heartbeat.listen_only()
            return await job(node)

    settings = options.settings_of(**fields)
    with contextlib.ExitStack() as stack:
        if not settings.redis_url:
            from astragal.redis.private import private_redis

            url = stack.enter_context(private_redis(data_dir, share=True))
            settings = dataclasses.replace(settings, redis_url=url)
        try:
            return asyncio.run(run(settings))
        except (Refused, SetupError, AstragalError) as error:
            raise click.ClickException(printable(redact(str(error), secrets_of(settings)))) from None


async def _shared_secret(node: Node) -> str:
    return node.context.heartbeat.secret


def _room_id(id_or_link: str) -> str:
    try:
        return split_link(id_or_link)[1]
    except ValueError as error:
        raise click.ClickException(str(error)) from None


def _room_line(room: dict[str, Any]) -> str:
    players = ", ".join(seat["name"] if seat else "-" for seat in room["seats"])
    return printable(f"{room['id']}  {room['game']:<10}  {room['status']:<8}  {players}")
