"""`astragal token` and `astragal rooms`: an operator's commands, which go straight to Redis."""

import asyncio
import contextlib
import dataclasses
import json
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from astragal.api.tokens import issue
from astragal.cli import options
from astragal.cli.logs import printable, redact, secrets_of
from astragal.cli.values import Number, Text
from astragal.config import Settings, SetupError
from astragal.node.node import Node, open_node
from astragal.refusal import Refused
from astragal.registry import load_games
from astragal_client.addresses import split_link

T = TypeVar("T")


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


@click.group()
def rooms() -> None:
    """Look into rooms, end them and delete them. Give the server's --redis-url or --data-dir."""


@options.with_settings(*options.REDIS)
@rooms.command("list")
@click.option("--status", type=click.Choice(["waiting", "playing", "finished"], False), help="Only these.")
@click.option("--json", "as_json", is_flag=True, help="Print a JSON object for each room.")
def list_rooms(status: str | None, as_json: bool, **fields: Any) -> None:
    """List every room, in the lobby or not: id, game, status and players."""

    async def print_rooms(node: Node) -> None:
        async for room in node.rooms.every_room():
            if status in (None, room["status"]):
                click.echo(json.dumps(room) if as_json else _line(room))

    _operate(print_rooms, **fields)


@options.with_settings(*options.REDIS, *options.GAMES)
@rooms.command()
@click.argument("room")
def show(room: str, **fields: Any) -> None:
    """Print a room as JSON, as a spectator sees it. ROOM is its id or its link."""
    click.echo(json.dumps(_operate(lambda node: node.rooms.show(_room_id(room)), **fields), indent=2))


@options.with_settings(*options.REDIS, *options.KEEPING, *options.GAMES)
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


def _operate(job: Callable[[Node], Awaitable[T]], data_dir: Path, **fields: Any) -> T:
    async def run(settings: Settings) -> T:
        async with open_node(settings, load_games(settings.games, settings.gear)) as node:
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
        except (Refused, SetupError) as error:
            raise click.ClickException(printable(redact(str(error), secrets_of(settings)))) from None


async def _shared_secret(node: Node) -> str:
    return node.context.heartbeat.secret


def _room_id(id_or_link: str) -> str:
    try:
        return split_link(id_or_link)[1]
    except ValueError as error:
        raise click.ClickException(str(error)) from None


def _line(room: dict[str, Any]) -> str:
    players = ", ".join(seat["name"] if seat else "-" for seat in room["seats"])
    return printable(f"{room['id']}  {room['game']:<10}  {room['status']:<8}  {players}")
